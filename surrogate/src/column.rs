//! A column of a table, as a model knows it.

use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The trained range reaches past the data by this share, since a sample stops just short of the
/// ends of the interval that it was drawn from.
const MARGIN: f64 = 0.002;
const PROBE_ROWS: usize = 200_000;

/// An input or a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// The column's name in the table.
    pub name: String,
    /// Whether the network works with its logarithm.
    pub logarithmic: bool,
    /// An input's trained range, or a target's smallest and largest value.
    pub range: [f32; 2],
}

impl Column {
    /// A column whose range training will find.
    pub fn new(name: impl Into<String>, logarithmic: bool) -> Self {
        Self { name: name.into(), logarithmic, range: [0.0; 2] }
    }

    /// The name of this target's σ.
    pub fn sigma_name(&self) -> String {
        format!("sigma_{}", self.name)
    }

    /// The value, or its base-2 logarithm.
    pub fn scaled(&self, value: f64) -> f64 {
        // Inlined, the logarithm would be computed for every column.
        #[inline(never)]
        fn logarithm(value: f64) -> f64 {
            value.log2()
        }
        if self.logarithmic { logarithm(value) } else { value }
    }

    /// The value that lies this share of the way through the range, on the column's linear or logarithmic scale.
    pub fn at(&self, share: f64) -> f64 {
        let [low, high] = self.scaled_range();
        let scaled = low + (high - low) * share;
        if self.logarithmic { scaled.exp2() } else { scaled }
    }

    pub(crate) fn fit(&mut self, values: impl Iterator<Item = f64>, margin: f64) {
        let ends = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
        let [low, high] = values.fold([f64::INFINITY, f64::NEG_INFINITY], ends);
        // A column may be missing in every row.
        let [low, high] = if low <= high { [low, high] } else { [0.0; 2] };
        let reach = margin * (self.scaled(high) - self.scaled(low));
        let (range, least) = if self.logarithmic {
            ([low / reach.exp2(), high * reach.exp2()], f32::MIN_POSITIVE)
        } else {
            ([low - reach, high + reach], f32::MIN)
        };
        self.range = range.map(|end| (end as f32).clamp(least, f32::MAX));
    }

    pub(crate) fn scaled_range(&self) -> [f64; 2] {
        self.range.map(|end| self.scaled(end.into()))
    }

    pub(crate) fn is_valid(&self) -> bool {
        let [low, high] = self.range;
        let least = if self.logarithmic { f32::MIN_POSITIVE } else { f32::MIN };
        least <= low && low <= high && high.is_finite()
    }

    /// The nearest value in its range.
    pub(crate) fn hold(&self, x: f32) -> f32 {
        x.max(self.range[0]).min(self.range[1])
    }

    /// A value in the trained range or, in about one row of four, on its edge, just past it, or no number.
    fn probe(&self, width: usize, rng: &mut impl Rng) -> f32 {
        let [low, high] = self.range;
        if rng.random_ratio(1, 4 * width as u32) {
            let odd = [low, high, low.next_down(), high.next_up(), 0.0, -0.0, 1e-40, -1e-40];
            let wild = [f32::MAX, f32::MIN, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
            return [&odd[..], &wild].concat()[rng.random_range(0..odd.len() + wild.len())];
        }
        self.at(rng.random()) as f32
    }
}

/// Fits the range of each input and then each target to the `values` at its position.
pub(crate) fn fit_ranges<V: Iterator<Item = f64>>(
    inputs: &mut [Column],
    targets: &mut [Column],
    values: impl Fn(usize) -> V + Sync,
) {
    let count = inputs.len();
    let columns = inputs.par_iter_mut().chain(targets).enumerate();
    columns.for_each(|(at, column)| column.fit(values(at), if at < count { MARGIN } else { 0.0 }));
}

/// The rows of [probes](Column::probe) on which a header is held against its model.
pub(crate) fn probe_rows(columns: &[Column], rng: &mut impl Rng) -> Vec<f32> {
    (0..PROBE_ROWS).flat_map(|_| columns).map(|column| column.probe(columns.len(), rng)).collect()
}

/// This many rows, spread at random over the ranges of these columns, and the same every time.
pub fn random_rows(columns: &[Column], rows: usize) -> Vec<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    (0..rows).flat_map(|_| columns).map(|column| column.at(rng.random()) as f32).collect()
}

/// Where a row of inputs lies. The numbers are those of the header's `status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Every input is inside the trained range.
    Inside = 0,
    /// An input is outside the trained range. An INT8 network then reads the nearest point that is not.
    Outside = 1,
    /// An input is NaN or infinite, and the outputs are zero.
    Invalid = 2,
}

impl Status {
    pub(crate) fn of(columns: &[Column], inputs: &[f32]) -> Self {
        if inputs.iter().fold(true, |all, x| all & x.is_finite()) {
            Self::of_range(columns, inputs)
        } else {
            Self::Invalid
        }
    }

    /// Takes NaN for a missing value, which lies inside.
    pub(crate) fn of_range(columns: &[Column], inputs: &[f32]) -> Self {
        let is_outside =
            |(Column { range: [low, high], .. }, x): (&Column, &f32)| (x < low) | (x > high);
        let is_inside = !columns.iter().zip(inputs).fold(false, |any, pair| any | is_outside(pair));
        if is_inside { Self::Inside } else { Self::Outside }
    }

    /// Sets the outputs of each invalid row to zero.
    pub(crate) fn clear_invalid<T: Clone + Default>(statuses: &[Self], outputs: &mut [T]) {
        let width = (outputs.len() / statuses.len().max(1)).max(1);
        for (row, _) in
            outputs.chunks_mut(width).zip(statuses).filter(|(_, of)| **of == Self::Invalid)
        {
            row.fill(T::default());
        }
    }

    /// The status as the header spells it.
    pub(crate) fn name(self) -> &'static str {
        ["inside", "outside", "invalid"][self as usize]
    }
}

/// What another library's network reads or writes for a column x: (x − `mean`)/`deviation`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standardisation {
    /// The mean, which is subtracted first.
    pub mean: f64,
    /// The standard deviation, by which the difference is divided.
    pub deviation: f64,
}
