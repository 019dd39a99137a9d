//! How the columns of a table become a network's codes, and its outputs become columns again.

use gainsmith_files::Invalid;
use gainsmith_quantize::{CODES_PER_UNIT, DMatrix, FloatNetwork, MAX_WIDTH};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::Status;
use super::elementary::{exp2, log2};
use crate::ramp::Ramp;

/// The trained range reaches past the data by this share, since a sample stops just short of the
/// ends of the interval that it was drawn from.
const MARGIN: f64 = 0.002;
/// The rows from which the ramps are placed.
const KNOT_SAMPLE: usize = 4096;

/// An input or a target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Column {
    /// As the table has it.
    pub name: String,
    /// Whether the network works with its logarithm.
    pub logarithmic: bool,
    /// An input's trained range, or a target's smallest and largest value.
    pub range: [f32; 2],
}

/// The columns of a model, and the arithmetic between them and its network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    inputs: Vec<Column>,
    targets: Vec<Column>,
    ramps: Vec<Ramp>,
    /// A scale and an offset for each target, which take an output of ±1 to the ends of its range.
    outputs: Vec<[f32; 2]>,
}

/// What another library's network reads or writes for a column x: (x − `mean`)/`deviation`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standardisation {
    /// Subtracted first.
    pub mean: f64,
    /// Divided by then.
    pub deviation: f64,
}

impl Column {
    /// A column whose range [`Scaling::fit`] will find.
    pub fn new(name: impl Into<String>, logarithmic: bool) -> Self {
        Self { name: name.into(), logarithmic, range: [0.0; 2] }
    }

    /// The value, or its base-2 logarithm.
    pub fn scaled(&self, value: f64) -> f64 {
        if self.logarithmic { value.log2() } else { value }
    }

    /// The value that lies this share of the way through its range, on its own scale.
    pub fn at(&self, share: f64) -> f64 {
        let [low, high] = self.scaled_range();
        let scaled = low + (high - low) * share;
        if self.logarithmic { scaled.exp2() } else { scaled }
    }

    fn fit(&mut self, values: impl Iterator<Item = f64>, margin: f64) {
        let ends = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
        let [low, high] = values.fold([f64::INFINITY, f64::NEG_INFINITY], ends);
        let reach = margin * (self.scaled(high) - self.scaled(low));
        let (range, least) = if self.logarithmic {
            ([low / reach.exp2(), high * reach.exp2()], f32::MIN_POSITIVE)
        } else {
            ([low - reach, high + reach], f32::MIN)
        };
        self.range = range.map(|end| (end as f32).clamp(least, f32::MAX));
    }

    fn scaled_range(&self) -> [f64; 2] {
        self.range.map(|end| self.scaled(end.into()))
    }

    fn is_valid(&self) -> bool {
        let [low, high] = self.range;
        let least = if self.logarithmic { f32::MIN_POSITIVE } else { f32::MIN };
        least <= low && low <= high && high.is_finite()
    }
}

impl Scaling {
    /// Fits to rows of the inputs followed by the targets. Each input is spread over `ramps`
    /// codes, or over fewer if the network could not read so many.
    pub fn fit(
        mut inputs: Vec<Column>,
        mut targets: Vec<Column>,
        rows: &[f64],
        ramps: usize,
    ) -> Result<Self, Invalid> {
        for (key, columns) in [("inputs", &inputs), ("targets", &targets)] {
            if !(1..=MAX_WIDTH).contains(&columns.len()) {
                let cause = format!("must be 1 to {MAX_WIDTH} columns, not {}", columns.len());
                return Err(Invalid::new(key, cause));
            }
        }
        let (count, width) = (inputs.len(), inputs.len() + targets.len());
        let values = |column: usize| rows.chunks_exact(width).map(move |row| row[column]);
        for (index, column) in inputs.iter_mut().chain(&mut targets).enumerate() {
            column.fit(values(index), if index < count { MARGIN } else { 0.0 });
            if !column.is_valid() {
                return Err(Invalid::new(&column.name, "has no range that a float can hold"));
            }
        }
        let each = ramps.clamp(1, MAX_WIDTH / count);
        let ramps = inputs.iter().enumerate().flat_map(|(index, column)| {
            let knots = knots(column, values(index), each);
            (0..each).map(move |k| Ramp::new(index, knots[k], knots[k + 1]))
        });
        let output = |column: &Column| {
            let [low, high] = column.scaled_range();
            [0.5 * (high - low), 0.5 * (high + low)].map(|number| number as f32)
        };
        Ok(Self {
            ramps: ramps.collect(),
            outputs: targets.iter().map(output).collect(),
            inputs,
            targets,
        })
    }

    /// What the model reads.
    pub fn inputs(&self) -> &[Column] {
        &self.inputs
    }

    /// What it gives.
    pub fn targets(&self) -> &[Column] {
        &self.targets
    }

    /// So many rows, spread at random over the trained ranges, and the same every time.
    pub fn random_inputs(&self, rows: usize) -> Vec<f32> {
        random_rows(&self.inputs, rows)
    }

    /// Appends the codes of one row of inputs.
    ///
    /// # Panics
    /// If the row is not as long as [`Self::inputs`].
    pub fn encode(&self, inputs: &[f32], codes: &mut Vec<u8>) -> Status {
        assert_eq!(inputs.len(), self.inputs.len());
        let (mut features, mut inside) = (Vec::with_capacity(inputs.len()), true);
        for (&x, &Column { logarithmic, range: [low, high], .. }) in inputs.iter().zip(&self.inputs)
        {
            let held = x.max(low).min(high);
            inside &= held == x;
            features.push(if logarithmic { log2(held) } else { held });
        }
        codes.extend(self.ramps.iter().map(|ramp| ramp.code(&features)));
        match inputs.iter().all(|x| x.is_finite()) {
            true if inside => Status::Inside,
            true => Status::Outside,
            false => Status::Invalid,
        }
    }

    /// Turns whole rows of a network's outputs into the targets.
    pub fn decode(&self, outputs: &mut [f32]) {
        let columns = self.outputs.iter().zip(&self.targets).cycle();
        for (y, (&[scale, offset], column)) in outputs.iter_mut().zip(columns) {
            let value = y.mul_add(scale, offset);
            *y = if column.logarithmic { exp2(value) } else { value };
        }
    }

    /// The same function as `network`, which reads and writes standardised columns, as one from
    /// codes to the outputs that [`Self::decode`] takes. An input's ramps lie end to end, so the
    /// input is linear in its codes. `None` if the shapes differ or a column is logarithmic.
    pub fn adopt(
        &self,
        network: &FloatNetwork,
        [reads, writes]: [&[Standardisation]; 2],
    ) -> Option<FloatNetwork> {
        let shape = [self.inputs.len(), self.targets.len()];
        if [network.inputs(), network.outputs()] != shape
            || [reads.len(), writes.len()] != shape
            || self.inputs.iter().chain(&self.targets).any(|column| column.logarithmic)
        {
            return None;
        }
        // Each input and a constant 1, as sums of the codes and a constant 1.
        let mut sums = DMatrix::<f64>::zeros(self.ramps.len() + 1, shape[0] + 1);
        sums[(self.ramps.len(), shape[0])] = 1.0;
        for (index, (column, read)) in self.inputs.iter().zip(reads).enumerate() {
            sums[(self.ramps.len(), index)] =
                (f64::from(column.range[0]) - read.mean) / read.deviation;
        }
        for (index, ramp) in self.ramps.iter().enumerate().filter(|(_, ramp)| ramp.scale > 0.0) {
            sums[(index, ramp.feature)] =
                f64::from(CODES_PER_UNIT / ramp.scale) / reads[ramp.feature].deviation;
        }
        let mut layers: Vec<DMatrix<f64>> =
            network.layers().iter().map(|l| l.clone().cast()).collect();
        layers[0] = sums * &layers[0];
        let targets = self.outputs.iter().zip(writes);
        for (mut neuron, (&[scale, offset], write)) in
            layers.last_mut()?.column_iter_mut().zip(targets)
        {
            let bias = neuron.len() - 1;
            neuron *= write.deviation;
            neuron[bias] += write.mean - f64::from(offset);
            neuron *= if scale > 0.0 { f64::from(scale).recip() } else { 0.0 };
        }
        FloatNetwork::new(layers.into_iter().map(DMatrix::cast).collect()).ok()
    }

    pub(super) fn codes(&self) -> usize {
        self.ramps.len()
    }

    /// The outputs that would decode to these targets.
    pub(super) fn wanted<'a>(&'a self, targets: &'a [f64]) -> impl Iterator<Item = f32> + 'a {
        let columns = self.outputs.iter().zip(&self.targets);
        targets.iter().zip(columns).map(|(&value, (&[scale, offset], column))| {
            let output = (column.scaled(value) - f64::from(offset)) / f64::from(scale);
            if scale > 0.0 { output as f32 } else { 0.0 }
        })
    }

    pub(super) fn is_valid_for(&self, codes: usize, outputs: usize) -> bool {
        (1..=MAX_WIDTH).contains(&self.inputs.len())
            && self.inputs.iter().chain(&self.targets).all(Column::is_valid)
            && self.ramps.iter().all(|ramp| ramp.is_valid(self.inputs.len()))
            && self.outputs.as_flattened().iter().all(|number| number.is_finite())
            && [self.ramps.len(), self.outputs.len(), self.targets.len()]
                == [codes, outputs, outputs]
    }
}

/// So many rows, spread at random over the ranges of these columns, and the same every time.
pub fn random_rows(columns: &[Column], rows: usize) -> Vec<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    (0..rows).flat_map(|_| columns).map(|column| column.at(rng.random()) as f32).collect()
}

/// The ends of `count` ramps, at the quantiles of an even mixture of the data and their range:
/// codes are dense where the rows are, and no part of the range goes without.
fn knots(column: &Column, values: impl ExactSizeIterator<Item = f64>, count: usize) -> Vec<f64> {
    let ([low, high], stride) = (column.scaled_range(), values.len().div_ceil(KNOT_SAMPLE));
    let mut points: Vec<f64> =
        values.step_by(stride).map(|value| column.scaled(value).clamp(low, high)).collect();
    let even = points.len();
    points.extend((0..even).map(|k| low + (high - low) * k as f64 / even as f64));
    points.sort_by(f64::total_cmp);
    (0..count).map(|k| points[k * points.len() / count]).chain([high]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Columns a (skewed), b (constant) and c (six decades), and the target y = 3a − 1.
    fn scaling(logarithmic: bool) -> Scaling {
        let row = |k: i32| {
            let (a, c) = (f64::from(k * k) / 1e4, 10_f64.powf(f64::from(k) * 0.06));
            [a, 7.0, c, 3.0 * a - 1.0]
        };
        let inputs =
            vec![Column::new("a", false), Column::new("b", false), Column::new("c", logarithmic)];
        let rows: Vec<f64> = (0..=100).flat_map(row).collect();
        Scaling::fit(inputs, vec![Column::new("y", false)], &rows, 4).unwrap()
    }

    #[test]
    fn the_status_tells_inside_from_outside_and_invalid() {
        let status = |inputs: [f32; 3]| scaling(true).encode(&inputs, &mut Vec::new());
        assert_eq!([status([0.0, 7.0, 1.0]), status([1.0, 7.0, 1e6])], [Status::Inside; 2]);
        for outside in [[1.01, 7.0, 9.0], [0.5, 7.1, 9.0], [0.5, 7.0, 0.9], [0.5, 7.0, -1.0]] {
            assert_eq!(status(outside), Status::Outside);
        }
        assert_eq!(status([f32::NAN, 7.0, 9.0]), Status::Invalid);
        assert_eq!(status([0.5, 7.0, f32::INFINITY]), Status::Invalid);
    }

    #[test]
    fn a_logarithmic_input_is_resolved_in_its_lowest_decade() {
        let codes = |logarithmic, c| {
            let mut codes = Vec::new();
            scaling(logarithmic).encode(&[0.5, 7.0, c], &mut codes);
            codes
        };
        assert!(codes(true, 1.1) != codes(true, 1.13) && codes(false, 1.1) == codes(false, 1.13));
    }

    #[test]
    fn an_adopted_network_keeps_its_function() {
        // With a' = (a − 2)/4 and y = 6y' + 5, the network y' = 2 relu(a' + 1) − 2 gives 3a − 1.
        let layers = [vec![1.0, 0.0, 0.0, 1.0], vec![2.0, -2.0]];
        let network = FloatNetwork::new(layers.map(|l| DMatrix::from_vec(l.len(), 1, l)).into());
        let reads = [Standardisation { mean: 2.0, deviation: 4.0 }; 3];
        let (scaling, writes) = (scaling(false), [Standardisation { mean: 5.0, deviation: 6.0 }]);
        let adopted = scaling.adopt(&network.unwrap(), [&reads, &writes]).unwrap();
        for a in [0.0, 0.03, 0.4, 1.0] {
            let mut codes = Vec::new();
            scaling.encode(&[a, 7.0, 5.0], &mut codes);
            let mut y = adopted.infer(&codes);
            scaling.decode(&mut y);
            assert!((y[0] - (3.0 * a - 1.0)).abs() < 3e-3, "{a}: {y:?}");
        }
    }
}
