//! Fingerprints of the rows that a model was trained on, by which it knows each again in any file.
//!
//! A file that is saved again with fewer digits holds other numbers, so a hash of the numbers would not do. The
//! inputs are cut into cells instead, just so fine that a new row seldom falls into a training row's, and a row leaves
//! a short hash of its cell. A rounded row is looked for in every cell that it can have come from. No target, label
//! or weight is hashed.

mod axis;
mod digits;
mod event;
mod hash;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use gainsmith_files::Result;
use gainsmith_files::tensors::{TensorFile, TensorWriter};
use gainsmith_physics::index::{LOC0, LOC1, PHI};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::axis::{Axis, Cells, MOST_BITS, single};
use self::digits::Digits;
pub use self::event::EventFingerprint;
use self::hash::{hash, mix};
use crate::Update;

const TENSOR: &str = "fingerprints";
/// The tensor in which older files hold the rows themselves.
const ROWS_TENSOR: &str = "taught";
/// The most rows that are kept. Their fingerprints take 128 MiB, which is half of what a model file may hold.
const MOST_ROWS: usize = 1 << 24;
/// The rows from which the cells are chosen.
const SAMPLE: usize = 1 << 15;
/// Of a wide table, the inputs with the most different values are hashed, until they have this many bits of variety.
const ENOUGH_VARIETY: f64 = 64.0;
/// The chance that a new row falls into the cell of a training row.
const OCCUPANCY: f64 = 1e-6;
/// Coarser cells would be crowded where the sample is too small to show it.
const FEWEST_BITS: u32 = 4;
/// Fewer pairs of rows in one cell give no rate.
const FEWEST_PAIRS: f64 = 16.0;
/// A fingerprint has this many bits more than it takes to number the rows.
const SPARE_BITS: u32 = 24;
/// The index goes without the last bits of a fingerprint, which leaves it a place for each row.
const INDEX_SHIFT: u32 = SPARE_BITS;
/// The most cells in which one row is looked for.
const MOST_CELLS: usize = 1 << 16;

/// Fingerprints of the rows that a model trained or was validated on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainingFingerprints {
    axes: Vec<Axis>,
    /// The length of a fingerprint in bits.
    bits: u32,
    /// The fingerprints, in rising order.
    #[serde(skip)]
    fingerprints: Arc<[u64]>,
    /// For each value of a fingerprint's first bits, where those that have it begin. The last is their end.
    #[serde(skip)]
    starts: Arc<[u32]>,
}

/// How older files describe the rows that they hold: some inputs, and last a target.
#[derive(Deserialize)]
pub(crate) struct StoredRows {
    columns: Vec<StoredColumn>,
}

#[derive(Deserialize)]
struct StoredColumn {
    position: usize,
}

impl TrainingFingerprints {
    /// Fingerprints rows whose first `inputs` numbers are the inputs. Gives `None` for no rows, or too many to keep.
    pub fn of_rows(rows: &[&[f64]], inputs: usize) -> Option<Self> {
        if rows.par_iter().any(|row| has_gaps(row)) {
            let filled = Vec::from_iter(rows.iter().map(|row| filled(row)));
            return Self::of_rows(&Vec::from_iter(filled.iter().map(Vec::as_slice)), inputs);
        }
        let floats = |row: &[f64]| hash(row[..inputs].iter().map(|&x| single(x).to_bits().into()));
        let mut different: Vec<_> = rows.par_iter().map(|&row| (floats(row), row)).collect();
        different.par_sort_by_key(|(hash, _)| *hash);
        different.dedup_by_key(|(hash, _)| *hash);
        let count = Some(different.len()).filter(|count| (1..=MOST_ROWS).contains(count))?;
        let sample = Vec::from_iter(different.iter().take(SAMPLE).map(|(_, row)| *row));

        let axis = |position: usize| {
            let digits = Digits::of_column(rows.iter().map(|row| row[position]));
            Axis::new(position, sample.iter().map(|row| row[position]).collect(), digits)
        };
        let axes: Vec<Axis> = most_varied(&sample, inputs).into_par_iter().map(axis).collect();
        let axes = refined(&axes, &sample, count);
        let bits = count.next_power_of_two().ilog2() + SPARE_BITS;
        let mut fingerprints: Vec<u64> =
            different.par_iter().map(|(_, row)| cell_hash(&axes, row) >> (64 - bits)).collect();
        fingerprints.par_sort_unstable();
        fingerprints.dedup();
        Some(Self::new(axes, bits, fingerprints))
    }

    /// Fingerprints Kalman updates.
    pub fn of_updates(updates: &[Update]) -> Option<Self> {
        let rows = Vec::from_iter(updates.iter().copied().map(as_row));
        Self::of_rows(&Vec::from_iter(rows.iter().map(|row| &row[..])), rows.first()?.len())
    }

    fn new(axes: Vec<Axis>, bits: u32, fingerprints: Vec<u64>) -> Self {
        let mut starts = vec![0; (1 << (bits - INDEX_SHIFT)) + 1];
        fingerprints.iter().for_each(|whole| starts[(whole >> INDEX_SHIFT) as usize + 1] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        Self { axes, bits, fingerprints: fingerprints.into(), starts: starts.into() }
    }

    /// Whether a row has the inputs of a training row but for rounding, or has too few digits to rule that out.
    pub fn has_row(&self, row: &[f64]) -> bool {
        if self.axes.iter().any(|axis| axis.position >= row.len()) {
            return false;
        }
        if has_gaps(row) {
            return self.has_row(&filled(row));
        }
        if self.count(cell_hash(&self.axes, row), &[], 1) == 1 {
            return true;
        }
        match self.matches(row, Digits::of, 2) {
            Some(0) => false,
            Some(1) => true,
            // Round numbers, as on a grid, are near many rows. The row's other numbers show if they were rounded.
            _ => {
                let digits = Digits::of_row(row);
                self.matches(row, |_| digits, 1) != Some(0)
            }
        }
    }

    /// Whether the model was trained on an update, as [`Self::has_row`] tells of a row.
    pub fn has_update(&self, update: Update) -> bool {
        self.has_row(&as_row(update))
    }

    /// Counts, up to `enough`, the cells of training rows that a row with these digits can have come from. `None` if
    /// there are too many cells to try.
    fn matches(&self, row: &[f64], digits: impl Fn(f64) -> Digits, enough: usize) -> Option<usize> {
        let mut most = MOST_CELLS;
        let near = |axis: &Axis| {
            let value = row[axis.position];
            let cells = axis.cells_near(value, digits(value), most)?;
            most /= cells.iter().len().max(1);
            Some(cells)
        };
        let mut cells = Vec::with_capacity(self.axes.len());
        self.axes.iter().map(near).try_for_each(|own| own.map(|own| cells.push(own)))?;
        Some(self.count(0, &cells, enough))
    }

    /// Counts the matches over all choices of a cell on each axis that is left, after the `hash` of those before.
    fn count(&self, hash: u64, cells: &[Cells], enough: usize) -> usize {
        let Some((choices, rest)) = cells.split_first() else {
            let fingerprint = hash >> (64 - self.bits);
            let [first, end] =
                [0, 1].map(|k| self.starts[(fingerprint >> INDEX_SHIFT) as usize + k] as usize);
            return usize::from(self.fingerprints[first..end].binary_search(&fingerprint).is_ok());
        };
        let mut found = 0;
        for cell in choices.iter() {
            found += self.count(mix(hash, cell), rest, enough - found);
            if found == enough {
                break;
            }
        }
        found
    }

    pub(crate) fn write(&self, file: &mut TensorWriter) -> Result<()> {
        file.append(TENSOR, &[], &self.fingerprints)
    }

    /// Adds the fingerprints to what a file's description holds.
    pub(crate) fn read(self, file: &TensorFile) -> Result<Self> {
        let Self { axes, bits, .. } = self;
        let fingerprints = file.tensor::<u64>(TENSOR, &file.shape::<1>(TENSOR)?)?;
        let is_valid = (SPARE_BITS..=SPARE_BITS + MOST_ROWS.ilog2()).contains(&bits)
            && (1..=gainsmith_quantize::MAX_WIDTH).contains(&axes.len())
            && axes.iter().all(Axis::is_valid)
            && fingerprints.is_sorted()
            && fingerprints.last().is_some_and(|last| last >> bits == 0);
        if !is_valid {
            return Err(file.error_in(TENSOR, "must be sorted, and fit their description"));
        }
        Ok(Self::new(axes, bits, fingerprints.into_owned()))
    }
}

fn has_gaps(row: &[f64]) -> bool {
    row.iter().any(|x| x.is_nan())
}

/// A missing value counts as zero.
fn filled(row: &[f64]) -> Vec<f64> {
    row.iter().map(|&x| if x.is_nan() { 0.0 } else { x }).collect()
}

impl StoredRows {
    /// Makes fingerprints of the rows, so that nothing keeps them.
    pub fn read(self, file: &TensorFile) -> Result<Option<TrainingFingerprints>> {
        let ([rows, _], width) = (file.shape(ROWS_TENSOR)?, self.columns.len());
        if !(2..=8).contains(&width) {
            return Err(file.error_in(ROWS_TENSOR, "must be rows of two to eight numbers"));
        }
        let values = file.tensor::<f32>(ROWS_TENSOR, &[rows, width])?;
        let values = Vec::from_iter(values.iter().copied().map(f64::from));
        let mut fingerprints =
            TrainingFingerprints::of_rows(&Vec::from_iter(values.chunks(width)), width - 1);
        for axis in fingerprints.iter_mut().flat_map(|fingerprints| &mut fingerprints.axes) {
            axis.position = self.columns[axis.position].position;
        }
        Ok(fingerprints)
    }
}

/// The positions of the inputs to hash.
fn most_varied(sample: &[&[f64]], inputs: usize) -> Vec<usize> {
    let values = |position: usize| {
        HashSet::<u32>::from_iter(sample.iter().map(|row| single(row[position]).to_bits())).len()
    };
    let mut all: Vec<_> = (0..inputs).into_par_iter().map(|at| (Reverse(values(at)), at)).collect();
    all.sort_unstable();
    let mut variety = 0.0;
    let is_needed = |(Reverse(values), _): &(Reverse<usize>, usize)| {
        let before = variety;
        variety += (*values as f64).log2();
        before < ENOUGH_VARIETY && (*values > 1 || before == 0.0)
    };
    all.into_iter().take_while(is_needed).map(|(_, position)| position).collect()
}

/// Halves the cells until this many `rows` would seldom occupy that of a new one. The pairs of the sample that share a
/// cell give that chance, and where they are too few it goes on falling as it last did.
fn refined(axes: &[Axis], sample: &[&[f64]], rows: usize) -> Vec<Axis> {
    let with_bits = |bits: u32| Vec::from_iter(axes.iter().map(|axis| axis.with_bits(bits)));
    let all_pairs = (sample.len() * (sample.len() - 1) / 2) as f64;
    let steepest = 0.5_f64.powi(axes.len() as i32);
    let (mut chance, mut fall, mut pairs) = (1.0, steepest, all_pairs);
    let is_fine = |&bits: &u32| {
        if pairs >= FEWEST_PAIRS {
            let axes = with_bits(bits);
            let mut cells = Vec::from_iter(sample.iter().map(|row| cell_hash(&axes, row)));
            cells.sort_unstable();
            let runs = cells.chunk_by(|a, b| a == b).map(|run| run.len() * (run.len() - 1) / 2);
            pairs = runs.sum::<usize>() as f64;
        }
        if pairs >= FEWEST_PAIRS {
            fall = (pairs / all_pairs / chance).clamp(steepest, 0.5);
            chance = pairs / all_pairs;
        } else {
            chance *= fall;
        }
        bits >= FEWEST_BITS && chance * rows as f64 <= OCCUPANCY
    };
    with_bits((0..MOST_BITS).find(is_fine).unwrap_or(MOST_BITS))
}

fn cell_hash(axes: &[Axis], row: &[f64]) -> u64 {
    hash(axes.iter().map(|axis| axis.cell(row[axis.position])))
}

/// Numbers that every layout of updates has, and that differ between any two.
fn as_row((state, _): Update) -> [f64; 5] {
    let (x, p) = (&state.parameters, &state.covariance);
    [x[LOC0], x[PHI], p[(LOC0, LOC0)], p[(LOC1, LOC1)], p[(PHI, PHI)]]
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    type Rows = Vec<Vec<f64>>;

    fn rows(seed: u64, count: usize, row: impl Fn(&mut ChaCha8Rng) -> Vec<f64>) -> Rows {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        (0..count).map(|_| row(&mut rng)).collect()
    }

    /// A flag, two inputs and their target.
    fn narrow(rng: &mut ChaCha8Rng) -> Vec<f64> {
        let [a, b] = [rng.random_range(-2.0..2.0_f64), rng.random_range(1.0..5000.0)];
        vec![f64::from(rng.random_range(0..2)), a, b, a.sin() * b]
    }

    /// Twenty inputs, of which every other spans six decades, and a label.
    fn wide(rng: &mut ChaCha8Rng) -> Vec<f64> {
        let input =
            |k: usize| [|u: f64| u, |u| 1e3_f64.powf(u)][k % 2](rng.random_range(-1.0..1.0));
        (0..20).map(input).chain([1.0]).collect()
    }

    /// Fingerprints rows that end in one target.
    fn fingerprints(rows: &Rows) -> TrainingFingerprints {
        let slices = Vec::from_iter(rows.iter().map(Vec::as_slice));
        TrainingFingerprints::of_rows(&slices, rows[0].len() - 1).unwrap()
    }

    fn known(training: &Rows, asked: &Rows) -> usize {
        let fingerprints = fingerprints(training);
        asked.iter().filter(|row| fingerprints.has_row(row)).count()
    }

    fn saved(rows: &Rows, format: fn(f64) -> String) -> Rows {
        rows.iter().map(|row| row.iter().map(|&x| format(x).parse().unwrap()).collect()).collect()
    }

    #[test]
    fn a_row_is_known_with_fewer_digits_on_either_side_and_a_new_one_is_not() {
        let formats: [fn(f64) -> String; 4] = [
            |x| format!("{x:.4e}"),
            |x| format!("{x:.3}"),
            |x| format!("{:.18e}", x as f32),
            |x| format!("{x:.3e}"),
        ];
        for row in [narrow, wide] {
            let [old, new] = [1, 2].map(|seed| rows(seed, 20_000, row));
            assert_eq!(known(&old, &new), 0);
            for format in formats {
                let [short_old, short_new] = [&old, &new].map(|rows| saved(rows, format));
                assert_eq!([known(&old, &short_old), known(&short_old, &old)], [old.len(); 2]);
                assert!(known(&old, &short_new) < 20 && known(&short_old, &new) < 20);
            }
        }
    }

    #[test]
    fn inputs_that_depend_on_each_other_get_finer_cells() {
        let row = |rng: &mut ChaCha8Rng| {
            let [a, b] = [rng.random::<f64>(), rng.random()];
            vec![a, b, a + b, a * b, 0.0]
        };
        assert_eq!(known(&rows(1, 20_000, row), &rows(2, 20_000, row)), 0);
    }

    #[test]
    fn rows_that_are_too_short_to_tell_count_as_known_unless_they_show_that_they_are_exact() {
        let old = rows(1, 20_000, |rng| vec![rng.random(), 0.0]);
        assert_eq!(known(&old, &saved(&old, |x| format!("{x:.2}"))), old.len());
        let scan = (0..1000).map(|k| f64::from(k) / 1e3).map(|x| vec![x, (x + 1.0).sin()]);
        assert!(known(&old, &scan.collect()) < 20);
    }

    #[test]
    fn the_same_inputs_are_known_under_another_target_and_their_neighbours_on_a_grid_are_not() {
        let grid = |step: usize, from: usize, scale: f64| {
            let row = |k: usize| {
                vec![(k / 100) as f64, (k % 100) as f64 / 100.0, 7.0, scale * (k as f64).sqrt()]
            };
            Vec::from_iter((from..10_000).step_by(step).map(row))
        };
        assert_eq!(known(&grid(2, 0, 1.0), &grid(2, 0, -3.0)), 5000);
        assert_eq!(known(&grid(2, 0, 1.0), &grid(2, 1, 1.0)), 0);
        assert!(fingerprints(&grid(2, 0, 1.0)) == fingerprints(&grid(2, 0, -3.0)));
    }
}
