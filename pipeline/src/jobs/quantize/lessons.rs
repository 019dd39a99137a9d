//! The rows on which a network is imitated. It can be asked anywhere, so a small table is filled up with points near
//! its rows, and the imitation cannot learn them by heart.

use gainsmith_datasets::Split;
use gainsmith_datasets::table::split;
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::teacher::Teacher;
use crate::Result;
use crate::training::{ClassData, Lessons};

/// So many rows train and validate, unless the table has more.
const ROWS: [usize; 2] = [131_072, 4096];
/// The farthest that a point's input lies from its row's, as a share of the rows between them.
const FARTHEST: f64 = 0.25;
/// The most by which a classifier's range reaches past the table's at either end.
const WIDEST_MARGIN: f64 = 0.1;

/// From the network's `outputs` for each row of the table.
pub(super) fn prepare(
    teacher: &Teacher,
    data: &ClassData,
    outputs: &[f64],
    seed: u64,
) -> Result<Lessons> {
    let (ClassData { table, read, .. }, mut real) = (data, <[Vec<f64>; 3]>::default());
    let width = outputs.len() / table.rows().len();
    for (row, own) in table.rows().zip(outputs.chunks(width)) {
        let parts = [Split::Training, Split::Validation];
        let part = parts.iter().position(|&part| part == split(&row[..table.inputs.len()]));
        real[part.unwrap_or(2)].extend(row[..*read].iter().chain(own));
    }
    let rows = |part: usize| Vec::from_iter(real[part].chunks(read + width));
    let (mut made_up, rng) = (<[Vec<f64>; 2]>::default(), &mut ChaCha8Rng::seed_from_u64(seed));
    let known = [rows(0), rows(1)].concat();
    let scales = Vec::from_iter(
        (0..*read).map(|at| Ranks::new(known.iter().map(|row| row[at]), teacher.is_classifier())),
    );
    for (part, made_up) in made_up.iter_mut().enumerate() {
        let (rows, mut points) = (rows(part), Vec::new());
        for row in rows.iter().cycle().take(ROWS[part].saturating_sub(rows.len())) {
            let reach = FARTHEST * rng.random::<f64>().powi(2);
            points.extend(scales.iter().zip(*row).map(|(ranks, &x)| ranks.near(x, reach, rng)));
        }
        let outputs = teacher.infer(&points, *read)?;
        let lessons = points.chunks(*read).zip(outputs.chunks(width));
        let sound = lessons.filter(|(_, own)| own.iter().all(|&y| (y as f32).is_finite()));
        made_up.extend(sound.flat_map(|(point, own)| point.iter().chain(own)));
    }

    let unit = |k: usize| {
        let [low, high] = ends(outputs.iter().copied().skip(k).step_by(width));
        if teacher.is_classifier() || low as f32 == high as f32 {
            high.abs().max(1.0)
        } else {
            high - low
        }
    };
    Ok(Lessons { inputs: *read, units: (0..width).map(unit).collect(), real, made_up })
}

/// The least and the greatest.
pub(super) fn ends(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| [low.min(x), high.max(x)])
}

/// An input's values in order. A step among them is small where they are dense, and leaves a flag a flag.
struct Ranks(Vec<f64>);

impl Ranks {
    /// New rows pass the ends of a thin tail. With `margins`, each end is followed by a value as far beyond it as the
    /// third before it lies within.
    fn new(values: impl Iterator<Item = f64>, margins: bool) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_unstable_by(f64::total_cmp);
        if let ([low, _, _, above, ..], [.., below, _, _, high], true) =
            (&values[..], &values[..], margins)
        {
            let most = WIDEST_MARGIN * (high - low);
            let outer = [low - (above - low).min(most), high + (high - below).min(most)];
            values.insert(0, outer[0]);
            values.push(outer[1]);
        }
        Self(values)
    }

    /// A value at most this share of the ranks from one of them. A step past an end is reflected.
    fn near(&self, x: f64, reach: f64, rng: &mut impl Rng) -> f64 {
        let (values, last) = (&self.0, (self.0.len() - 1) as f64);
        let equal = values.partition_point(|&own| own < x)..values.partition_point(|&own| own <= x);
        let rank = rng.random_range(equal) as f64 + rng.random_range(-reach..=reach) * last;
        let rank = last - (last - rank.abs()).abs();
        let [below, above] = [rank.floor(), rank.ceil()].map(|at| values[at as usize]);
        below + (above - below) * rank.fract()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(values: impl Iterator<Item = f64> + Clone, margins: bool) -> Vec<f64> {
        let (ranks, rng) = (Ranks::new(values.clone(), margins), &mut ChaCha8Rng::seed_from_u64(1));
        values.cycle().take(50_000).map(|x| ranks.near(x, FARTHEST, rng)).collect()
    }

    #[test]
    fn points_are_spread_like_the_rows_and_pass_only_the_end_of_a_thin_tail() {
        let exponential = (1..500).map(|k| -(f64::from(k) / 500.0).ln());
        let ([low, high], wide) = (ends(exponential.clone()), points(exponential.clone(), true));
        let [least, most] = ends(wide.iter().copied());
        assert!(least > low - 0.01 && most > 1.05 * high && most <= 1.1 * high);
        assert!((wide.iter().sum::<f64>() / wide.len() as f64 - 1.0).abs() < 0.03);
        assert!(points(exponential, false).iter().all(|x| (low..=high).contains(x)));
    }

    #[test]
    fn a_flag_stays_a_flag() {
        let flags = points((0..1000).map(|k| f64::from(k % 5 == 0)), true);
        let share =
            |value: f64| flags.iter().filter(|&&x| x == value).count() as f64 / flags.len() as f64;
        assert!(share(0.0) + share(1.0) > 0.995 && (share(1.0) - 0.2).abs() < 0.01);
    }
}
