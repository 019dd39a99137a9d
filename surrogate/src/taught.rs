//! The rows that taught a model, kept so that it knows each again in any file.
//!
//! A hash would not do, since a file that is saved again with fewer digits holds other numbers. So
//! some columns of each row are kept, and compared to the digits that both rows have.

use std::cmp::{Ordering, Reverse};
use std::fmt::Write;
use std::sync::Arc;

use gainsmith_files::Result;
use gainsmith_files::tensors::{TensorFile, TensorWriter};
use gainsmith_tracking::index::{LOC0, LOC1, PHI};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Update;

const TENSOR: &str = "taught";
/// Of a wide table, the inputs with the most different values are kept.
const MOST_INPUTS: usize = 7;
/// 128 MiB, which is half of what a model file may hold.
const MOST_VALUES: usize = 1 << 25;
/// The rows from which a column's variety and digits are judged.
const SAMPLE: usize = 4096;

/// Some columns of the rows that a model trained or was validated on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Taught {
    /// The kept inputs, and last one target.
    columns: Vec<Kept>,
    /// Row after row, in lexicographic order.
    #[serde(skip)]
    values: Arc<[f32]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Kept {
    /// In a row of the inputs and then the targets.
    position: usize,
    /// The most that any of its values had.
    digits: Digits,
}

/// How finely a number is written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Digits {
    significant: i32,
    decimals: i32,
}

impl Taught {
    /// Of rows whose first `inputs` numbers are the inputs. `None` if there are too many to keep.
    pub fn of_rows(rows: &[&[f64]], inputs: usize) -> Option<Self> {
        let sample = |position: usize| {
            rows.iter().step_by(rows.len().div_ceil(SAMPLE)).map(move |row| row[position])
        };
        let most_varied = |positions: std::ops::Range<usize>, count: usize| {
            let mut positions = Vec::from_iter(positions);
            positions.sort_by_cached_key(|&position| {
                Reverse(
                    std::collections::HashSet::<u64>::from_iter(sample(position).map(f64::to_bits))
                        .len(),
                )
            });
            positions.into_iter().take(count)
        };
        let width = rows.first()?.len();
        let positions = most_varied(0..inputs, MOST_INPUTS).chain(most_varied(inputs..width, 1));
        let kept = |position| {
            let digits = sample(position).map(Digits::of).reduce(Digits::finer)?;
            Some(Kept { position, digits })
        };
        let columns: Vec<Kept> = positions.map(kept).collect::<Option<_>>()?;
        if rows.len() * columns.len() > MOST_VALUES {
            return None;
        }
        let key =
            |row: &&[f64]| Vec::from_iter(columns.iter().map(|kept| single(row[kept.position])));
        let mut keys = Vec::from_iter(rows.iter().map(key));
        keys.par_sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
        keys.dedup();
        Some(Self { columns, values: keys.concat().into() })
    }

    /// Of Kalman updates.
    pub fn of_updates(updates: &[Update]) -> Option<Self> {
        let rows = Vec::from_iter(updates.iter().copied().map(as_row));
        Self::of_rows(&Vec::from_iter(rows.iter().map(|row| &row[..])), 4)
    }

    /// Whether a row has the very inputs of one of these, or is one of them but for rounding.
    pub fn has_row(&self, row: &[f64]) -> bool {
        let wanted = |kept: &Kept| {
            let value = *row.get(kept.position)?;
            let rounding = Digits::of(value).rounding(value).max(kept.digits.rounding(value));
            Some(Wanted { value, slack: 1.01 * rounding + value.abs() * f64::from(f32::EPSILON) })
        };
        let wanted: Option<Vec<_>> = self.columns.iter().map(wanted).collect();
        wanted.is_some_and(|wanted| search(&self.values, &wanted, 0, true))
    }

    /// The same for an update.
    pub fn has_update(&self, update: Update) -> bool {
        self.has_row(&as_row(update))
    }

    pub(crate) fn write(&self, file: &mut TensorWriter) -> Result<()> {
        file.append(TENSOR, &[self.columns.len()], &self.values)
    }

    /// Adds the values to what a file's description holds.
    pub(crate) fn read(self, file: &TensorFile) -> Result<Self> {
        let ([rows, _], width) = (file.shape(TENSOR)?, self.columns.len());
        let values = file.tensor::<f32>(TENSOR, &[rows, width])?;
        if !(2..=MOST_INPUTS + 1).contains(&width) || !values.chunks(width).is_sorted() {
            return Err(file.error_in(TENSOR, "must be sorted rows of two to eight numbers"));
        }
        Ok(Self { values: values.into(), ..self })
    }
}

/// Numbers that every layout of updates has, and that differ between any two.
fn as_row((state, _): Update) -> [f64; 5] {
    let (x, p) = (&state.parameters, &state.covariance);
    [x[LOC0], x[PHI], p[(LOC0, LOC0)], p[(LOC1, LOC1)], p[(PHI, PHI)]]
}

/// Adding zero makes −0 and 0 the same.
fn single(value: f64) -> f32 {
    (value as f32).clamp(f32::MIN, f32::MAX) + 0.0
}

#[derive(Clone, Copy)]
struct Wanted {
    value: f64,
    slack: f64,
}

/// Among rows that are equal before `column`. `exact` says whether they equal the wanted one there.
fn search(rows: &[f32], wanted: &[Wanted], column: usize, exact: bool) -> bool {
    let (width, Wanted { value, slack }) = (wanted.len(), wanted[column]);
    let is_target = column + 1 == width;
    if is_target && exact {
        return true;
    }
    let mut rest = &rows[leading(rows, width, column, |kept| f64::from(kept) < value - slack)..];
    while let Some(&near) = rest.get(column).filter(|&&kept| f64::from(kept) <= value + slack) {
        let run;
        (run, rest) = rest.split_at(leading(rest, width, column, |kept| kept <= near));
        if is_target || search(run, wanted, column + 1, exact && near == single(value)) {
            return true;
        }
    }
    false
}

/// The length of the first rows, whose number in a sorted column `holds`. It gallops, since most
/// runs of equal numbers are short.
fn leading(rows: &[f32], width: usize, column: usize, holds: impl Fn(f32) -> bool) -> usize {
    let reaches = |count: usize| rows.get((count - 1) * width + column).is_some_and(|&x| holds(x));
    let mut step = 1;
    while reaches(step) {
        step *= 2;
    }
    let mut count = 0;
    while step > 1 {
        step /= 2;
        count += if reaches(count + step) { step } else { 0 };
    }
    count * width
}

impl Digits {
    /// Of the shortest text that reads back as this number, or as the float that it came from.
    fn of(value: f64) -> Self {
        let mut text = String::with_capacity(24);
        let _ = match value.abs() {
            size if f64::from(size as f32) == size => write!(text, "{:e}", size as f32),
            size => write!(text, "{size:e}"),
        };
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let significant = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
        Self { significant, decimals: significant - 1 - exponent.parse().unwrap_or(0) }
    }

    fn finer(self, other: Self) -> Self {
        let significant = self.significant.max(other.significant);
        Self { significant, decimals: self.decimals.max(other.decimals) }
    }

    /// How far writing a number with these digits can have moved it. A round number such as 0.5
    /// is taken to have lost no more than three digits or two decimals would.
    fn rounding(self, value: f64) -> f64 {
        let decade = value.abs().log10().floor().max(-99.0);
        let last_place = |significant: i32, decimals: i32| {
            (decade + 1.0 - f64::from(significant)).max(-f64::from(decimals))
        };
        0.5 * 10_f64.powf(last_place(self.significant, self.decimals).min(last_place(3, 2)))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn rows(seed: u64) -> Vec<[f64; 4]> {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let mut row = || {
            let [a, b] = [rng.random_range(-2.0..2.0_f64), rng.random_range(1.0..5000.0)];
            [f64::from(rng.random_range(0..2)), a, b, a.sin() * b]
        };
        (0..20_000).map(|_| row()).collect()
    }

    fn known(taught: &[[f64; 4]], asked: &[[f64; 4]]) -> usize {
        let taught =
            Taught::of_rows(&Vec::from_iter(taught.iter().map(|row| &row[..])), 3).unwrap();
        asked.iter().filter(|row| taught.has_row(&row[..])).count()
    }

    #[test]
    fn a_row_is_known_with_fewer_digits_on_either_side_and_a_new_one_is_not() {
        let formats: [fn(f64) -> String; 4] = [
            |x| format!("{x:.4e}"),
            |x| format!("{x:.3}"),
            |x| format!("{:.18e}", x as f32),
            |x| format!("{x:.3e}"),
        ];
        let (old, new) = (rows(1), rows(2));
        for format in formats {
            let saved = |rows: &[[f64; 4]]| {
                Vec::from_iter(rows.iter().map(|row| row.map(|x| format(x).parse().unwrap())))
            };
            assert_eq!([known(&old, &saved(&old)), known(&saved(&old), &old)], [old.len(); 2]);
            assert!(known(&old, &saved(&new)) < 20 && known(&saved(&old), &new) < 20);
        }
    }

    #[test]
    fn the_same_inputs_are_known_under_another_target_and_their_neighbours_on_a_grid_are_not() {
        let grid = |step: usize, from: usize, scale: f64| {
            let row = |k: usize| {
                [(k / 100) as f64, (k % 100) as f64 / 100.0, 7.0, scale * (k as f64).sqrt()]
            };
            Vec::from_iter((from..10_000).step_by(step).map(row))
        };
        assert_eq!(known(&grid(2, 0, 1.0), &grid(2, 0, -3.0)), 5000);
        assert_eq!(known(&grid(2, 0, 1.0), &grid(2, 1, 1.0)), 0);
    }
}
