//! The rows on which a network is imitated. It can be asked anywhere, so a small table is filled up with points like
//! its rows, and the imitation cannot learn them by heart.

use std::f64::consts::FRAC_1_SQRT_2;

use gainsmith_datasets::Split;
use gainsmith_datasets::table::split;
use gainsmith_report::error_unit;
use gainsmith_surrogate::Spread;
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::fits::ends;
use super::teacher::Teacher;
use crate::Result;
use crate::training::{ClassData, DistillationSet};

/// So many rows validate, unless the table has more.
const VALIDATION_ROWS: usize = 8192;
/// The most numbers of the points that are made up: 128 MiB.
const MOST_VALUES: usize = 1 << 24;
/// The most by which a classifier's range reaches past the table's at either end.
const WIDEST_MARGIN: f64 = 0.15;
/// Otherwise it reaches as far as the table's last so many values lie apart.
const TAIL_ROWS: usize = 8;

/// From the network's `outputs` for each row of the table. No point is made up yet.
pub(super) fn prepare(teacher: &Teacher, data: &ClassData, outputs: &[f64]) -> DistillationSet {
    let (ClassData { table, read, .. }, mut real) = (data, <[Vec<f64>; 3]>::default());
    let width = outputs.len() / table.rows().len();
    for (row, own) in table.rows().zip(outputs.chunks(width)) {
        let parts = [Split::Training, Split::Validation];
        let part = parts.iter().position(|&part| part == split(&row[..table.inputs.len()]));
        real[part.unwrap_or(2)].extend(row[..*read].iter().chain(own));
    }
    let unit = |k: usize| {
        let values = outputs.iter().copied().skip(k).step_by(width);
        let [low, high] = ends(values.clone());
        let varies = !teacher.is_classifier() && low as f32 != high as f32;
        let spread = varies.then(|| Spread::of(values.collect())).flatten();
        spread.map_or(high.abs().max(1.0), error_unit)
    };
    DistillationSet {
        inputs: *read,
        units: (0..width).map(unit).collect(),
        real,
        made_up: Default::default(),
    }
}

/// Makes up points until so many rows train, and enough validate.
///
/// A point is a row that is moved, by any amount, towards a mixture of two others. That is done among the normal scores
/// of their ranks, so the points have the distribution of each input, and the correlations between them.
pub(super) fn fill(
    distillation_set: &mut DistillationSet,
    teacher: &Teacher,
    training_rows: usize,
    seed: u64,
) -> Result<()> {
    let DistillationSet { inputs, units, real, made_up } = distillation_set;
    let (inputs, width, length) = (*inputs, units.len(), *inputs + units.len());
    let wanted = [training_rows.min(MOST_VALUES / length), VALIDATION_ROWS];
    let missing = [0, 1]
        .map(|part| wanted[part].saturating_sub((real[part].len() + made_up[part].len()) / length));
    if missing == [0; 2] {
        return Ok(());
    }
    let known = || real[..2].iter().flat_map(|part| part.chunks(length)).take(MOST_VALUES / length);
    let ranks = Vec::from_iter(
        (0..inputs).map(|at| Ranks::new(known().map(|row| row[at]), teacher.is_classifier())),
    );
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(made_up[0].len() as u64);
    for part in (0..2).filter(|&part| missing[part] > 0) {
        let rows = real[part].chunks(length).flat_map(|row| ranks.iter().zip(row));
        let scores = Vec::from_iter(rows.map(|(ranks, &x)| ranks.score(x, rng)));
        let points = points(&Vec::from_iter(scores.chunks(inputs)), &ranks, missing[part], rng);
        let outputs = teacher.infer(&points, inputs)?;
        let rows = points.chunks(inputs).zip(outputs.chunks(width));
        let sound = rows.filter(|(_, own)| own.iter().all(|&y| (y as f32).is_finite()));
        made_up[part].extend(sound.flat_map(|(point, own)| point.iter().chain(own)));
    }
    Ok(())
}

fn points(scores: &[&[f64]], ranks: &[Ranks], count: usize, rng: &mut impl Rng) -> Vec<f64> {
    let mut points = Vec::with_capacity(count * ranks.len());
    for own in scores.iter().cycle().take(count) {
        let [one, other] = [(); 2].map(|()| scores[rng.random_range(0..scores.len())]);
        let step = rng.random_range(0.0..0.9_f64);
        let [kept, moved] = [(1.0 - step * step).sqrt(), step * FRAC_1_SQRT_2];
        points.extend(
            ranks
                .iter()
                .enumerate()
                .map(|(at, ranks)| ranks.value(kept * own[at] + moved * (one[at] - other[at]))),
        );
    }
    points
}

/// An input's values in order, and the normal score of each rank.
struct Ranks {
    values: Vec<f64>,
    scores: Vec<f64>,
}

impl Ranks {
    /// New rows pass the ends of a thin tail, so with `margins` a further value follows each end.
    fn new(values: impl Iterator<Item = f64>, margins: bool) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_unstable_by(f64::total_cmp);
        if margins && let Some(inner) = values.len().checked_sub(TAIL_ROWS) {
            let (low, high) = (values[0], values[values.len() - 1]);
            let gaps = [values[TAIL_ROWS - 1] - low, high - values[inner]];
            let [below, above] = gaps.map(|gap| gap.min(WIDEST_MARGIN * (high - low)));
            values.insert(0, low - below);
            values.push(high + above);
        }
        // Tukey's lambda distribution, whose quantiles are within 1% of the normal one's.
        let shares = (0..values.len()).map(|rank| (rank as f64 + 0.5) / values.len() as f64);
        Self { scores: shares.map(|p| p.powf(0.14) - (1.0 - p).powf(0.14)).collect(), values }
    }

    /// Equal values take any of their ranks.
    fn score(&self, x: f64, rng: &mut impl Rng) -> f64 {
        let first = self.values.partition_point(|&own| own < x);
        let last = self.values.partition_point(|&own| own <= x).saturating_sub(1).max(first);
        self.scores[rng.random_range(first..=last).min(self.scores.len() - 1)]
    }

    fn value(&self, score: f64) -> f64 {
        let above = self.scores.partition_point(|&own| own < score).clamp(1, self.scores.len() - 1);
        let [(low, least), (high, most)] =
            [above - 1, above].map(|at| (self.values[at], self.scores[at]));
        low + (high - low) * ((score - least) / (most - least)).clamp(0.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of an exponential input, one that follows it closely, and a flag.
    fn made_up(margins: bool) -> ([Vec<f64>; 3], f64) {
        let rng = &mut ChaCha8Rng::seed_from_u64(1);
        let rows = Vec::from_iter((1..1000).map(|k| {
            let x = -(f64::from(k) / 1000.0).ln();
            [x, x * rng.random_range(0.99..1.01), f64::from(k % 5 == 0)]
        }));
        let ranks = [0, 1, 2].map(|at| Ranks::new(rows.iter().map(|row| row[at]), margins));
        let scores = Vec::from_iter(
            rows.iter().map(|row| [0, 1, 2].map(|at| ranks[at].score(row[at], rng))),
        );
        let all = points(&Vec::from_iter(scores.iter().map(|row| &row[..])), &ranks, 50_000, rng);
        ([0, 1, 2].map(|at| all.iter().copied().skip(at).step_by(3).collect()), rows[0][0])
    }

    #[test]
    fn points_keep_each_distribution_and_the_correlations() {
        let ([x, twin, flag], _) = made_up(false);
        let share = |count: usize| count as f64 / x.len() as f64;
        assert!((x.iter().sum::<f64>() / x.len() as f64 - 1.0).abs() < 0.03);
        assert!(
            share(x.iter().zip(&twin).filter(|(x, twin)| (*twin / *x - 1.0).abs() > 0.05).count())
                < 0.01
        );
        let [zeros, ones] =
            [0.0, 1.0].map(|value| share(flag.iter().filter(|&&own| own == value).count()));
        assert!(zeros + ones > 0.995 && (ones - 0.2).abs() < 0.01);
    }

    #[test]
    fn only_with_margins_do_they_pass_the_end_of_a_thin_tail() {
        let [(plain, last), (wide, _)] = [false, true].map(made_up);
        let [[_, plain], [least, wide]] = [plain, wide].map(|[x, ..]| ends(x.into_iter()));
        assert!(plain <= last && wide > 1.05 * last && wide <= 1.15 * last && least > -0.01);
    }
}
