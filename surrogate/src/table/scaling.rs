//! How the columns of a table become a network's codes, and its outputs become columns again.

use std::f64::consts::{LN_2, LOG2_E};

use gainsmith_files::Invalid;
use gainsmith_graph::{Builder, Function, Graph};
use gainsmith_quantize::{DMatrix, FloatNetwork, MAX_COMPONENTS, MAX_WIDTH, mixture_outputs};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Column;
use super::bypass::Bypass;
use super::distribution::values_and_sigmas;
use crate::column::{Standardisation, Status, fit_ranges};
use crate::elementary::{exp2, log2};
use crate::ramp::Ramp;
use crate::{Networks, Stage, end_to_end};

/// The bypass helps a target if it leaves less than this share of its range.
const WORTH_A_BYPASS: f64 = 0.4;
/// The least squares of a bypass take at most this many rows.
const FITTED_ROWS: usize = 20_000;

/// The columns of a model, and the arithmetic between them and its network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    inputs: Vec<Column>,
    targets: Vec<Column>,
    ramps: Vec<Ramp>,
    /// A scale and an offset for each target, which take an output of ±1 to the ends of its range.
    /// With a bypass, that is the range of what the bypass leaves. With uncertainties they are its width and its median.
    pub(super) outputs: Vec<[f32; 2]>,
    /// The linear bypass, from version 2 on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bypass: Option<Bypass>,
    /// The number of Gaussians for each target of a model with uncertainties, from version 3 on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    components: Vec<usize>,
}

impl Scaling {
    /// Fits to rows of the inputs followed by the targets. Each input is spread over `ramps`
    /// codes, or over fewer if the network could not read that many.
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
        fit_ranges(&mut inputs, &mut targets, values);
        if let Some(column) = inputs.iter().chain(&targets).find(|column| !column.is_valid()) {
            return Err(Invalid::new(&column.name, "has no range that a float can hold"));
        }
        let each = ramps.clamp(1, MAX_WIDTH / count);
        let ramps = inputs.iter().enumerate();
        let ramps = ramps.flat_map(|(at, column)| end_to_end::ramps(at, column, values(at), each));
        let outputs =
            targets.iter().map(|column| scale_and_offset(column.scaled_range())).collect();
        Ok(Self {
            ramps: ramps.collect(),
            outputs,
            inputs,
            targets,
            bypass: None,
            components: Vec::new(),
        })
    }

    /// Makes the model one with uncertainties, with so many Gaussians for each target. The outputs are scaled to the
    /// bulk of these rows, which outliers do not stretch. Any bypass must come after.
    pub fn with_uncertainty(
        mut self,
        components: Vec<usize>,
        rows: &[&[f64]],
    ) -> Result<Self, Invalid> {
        outputs_of(&components)?;
        for (k, column) in self.targets.iter().enumerate() {
            let name = column.sigma_name();
            if self.targets.iter().any(|other| other.name.eq_ignore_ascii_case(&name)) {
                let cause = format!(
                    "is a target, and also the name of the σ of `{}`: rename it",
                    column.name
                );
                return Err(Invalid::new(name, cause));
            }
            let values = rows.iter().map(|row| column.scaled(row[self.inputs.len() + k]));
            self.outputs[k] = width_and_median(values.collect());
        }
        Ok(Self { components, ..self })
    }

    /// The number of Gaussians for each target. It is empty for a model without uncertainties.
    pub fn components(&self) -> &[usize] {
        &self.components
    }

    /// Whether the model gives a σ with each value.
    pub fn has_uncertainty(&self) -> bool {
        !self.components.is_empty()
    }

    /// The names of what the model gives: the targets, and then any σ of each.
    pub fn output_names(&self) -> Vec<String> {
        let sigmas = self.targets[..self.components.len()].iter().map(Column::sigma_name);
        self.targets.iter().map(|column| column.name.clone()).chain(sigmas).collect()
    }

    /// Adds a linear bypass, fitted to these rows, for each target that it helps or else for `all`.
    pub fn with_bypass(mut self, rows: &[&[f64]], all: bool) -> Self {
        let columns = || self.inputs.iter().chain(&self.targets);
        let scaled = |row: &&[f64]| columns().zip(*row).map(|(of, &x)| of.scaled(x)).collect();
        let some = rows.iter().step_by(rows.len().div_ceil(FITTED_ROWS).max(1));
        let some: Vec<Vec<f64>> = some.map(scaled).collect();
        let ranges = Vec::from_iter(self.inputs.iter().map(Column::scaled_range));
        let fitted = Bypass::fit(&ranges, self.targets.len(), &some);
        let fitted = fitted.filter(|bypass| bypass.is_valid_for(ranges.len(), self.targets.len()));
        let Some(mut bypass) = fitted else { return self };
        for (target, output) in self.outputs.iter_mut().enumerate() {
            let left = rows
                .par_iter()
                .map(scaled)
                .map(|row: Vec<f64>| row[ranges.len() + target] - bypass.part(target, &row));
            let left: Vec<f64> = left.collect();
            let narrowed = if self.components.is_empty() {
                scale_and_offset(
                    [f64::min, f64::max].map(|pick| left.iter().copied().fold(f64::NAN, pick)),
                )
            } else {
                width_and_median(left)
            };
            let helps = f64::from(narrowed[0]) < WORTH_A_BYPASS * f64::from(output[0]);
            if (all || helps) && narrowed.iter().all(|number| number.is_finite()) {
                *output = narrowed;
            } else {
                bypass.leave_out(target);
            }
        }
        self.bypass = (0..self.targets.len()).any(|k| bypass.serves(k)).then_some(bypass);
        self
    }

    /// Whether any target has a linear bypass.
    pub(crate) fn has_bypass(&self) -> bool {
        self.bypass.is_some()
    }

    /// Whether the target at this position has a linear bypass.
    pub fn bypasses(&self, target: usize) -> bool {
        self.bypass.as_ref().is_some_and(|bypass| bypass.serves(target))
    }

    /// The columns that the model reads.
    pub fn inputs(&self) -> &[Column] {
        &self.inputs
    }

    /// The columns that the model gives.
    pub fn targets(&self) -> &[Column] {
        &self.targets
    }

    /// The codes and the status of each whole row of inputs.
    pub fn encode_rows(&self, rows: &[f32]) -> (Vec<u8>, Vec<Status>) {
        let rows = rows.chunks_exact(self.inputs.len());
        let (mut codes, mut features) = (Vec::with_capacity(rows.len() * self.codes()), Vec::new());
        let encode = |row| {
            self.write_features(row, &mut features);
            codes.extend(self.ramps.iter().map(|ramp| ramp.code(&features)));
            Status::of(&self.inputs, row)
        };
        let statuses = rows.map(encode).collect();
        (codes, statuses)
    }

    /// Turns a network's outputs for these whole rows of inputs into [the model's](Self::output_names).
    pub fn decode_rows(&self, inputs: &[f32], mut outputs: Vec<f32>) -> Vec<f32> {
        if self.has_uncertainty() {
            return values_and_sigmas(self, inputs, &outputs);
        }
        let mut features = Vec::new();
        for (row, outputs) in
            inputs.chunks(self.inputs.len()).zip(outputs.chunks_mut(self.targets.len()))
        {
            if self.has_bypass() {
                self.write_features(row, &mut features);
            }
            self.decode_row(&features, outputs);
        }
        outputs
    }

    /// What the codes of a row of inputs would be without their rounding.
    pub fn levels(&self, inputs: &[f32]) -> impl Iterator<Item = f64> {
        let mut features = Vec::new();
        self.write_features(inputs, &mut features);
        self.ramps.iter().map(move |ramp| ramp.level(&features))
    }

    /// What an output of 1 is worth for each target, on the scale on which the network works.
    pub fn units(&self) -> impl Iterator<Item = f64> {
        self.outputs.iter().map(|&[scale, _]| scale.into())
    }

    /// The same function as `network`, which reads and writes standardised columns, as one from
    /// codes to the outputs that [`Self::decode_rows`] takes. An input's ramps lie end to end, so the
    /// input is linear in its codes. `None` if the shapes differ, a column is logarithmic or there is a bypass.
    pub fn adopt(
        &self,
        network: &FloatNetwork,
        [reads, writes]: [&[Standardisation]; 2],
    ) -> Option<FloatNetwork> {
        let shape = [self.inputs.len(), self.targets.len()];
        if [network.inputs(), network.outputs()] != shape
            || [reads.len(), writes.len()] != shape
            || self.has_bypass()
            || self.inputs.iter().chain(&self.targets).any(|column| column.logarithmic)
        {
            return None;
        }
        let mut layers = end_to_end::layers(network, &self.inputs, &self.ramps, reads);
        let neurons = layers.last_mut()?.column_iter_mut();
        for ((mut neuron, &[scale, offset]), write) in neurons.zip(&self.outputs).zip(writes) {
            let bias = neuron.len() - 1;
            neuron *= write.deviation;
            neuron[bias] += write.mean - f64::from(offset);
            neuron *= if scale > 0.0 { f64::from(scale).recip() } else { 0.0 };
        }
        FloatNetwork::new(layers.into_iter().map(DMatrix::cast).collect()).ok()
    }

    /// The whole function as a graph. A model with uncertainties has none.
    pub(super) fn graph(&self, networks: Networks, stage: Stage) -> Option<Graph> {
        if self.has_uncertainty() {
            return None;
        }
        let builder = Builder::new(self.inputs.len());
        let features = builder.join(self.inputs.iter().enumerate().map(|(at, column)| {
            let x = builder.inputs().pick([at]);
            let needs_holding = column.logarithmic || self.has_bypass();
            let x = if needs_holding {
                x.clamp(f64::from(column.range[0]), f64::from(column.range[1]))
            } else {
                x
            };
            if column.logarithmic { x.map(Function::Log) * LOG2_E } else { x }
        }));
        let [scales, offsets] =
            [0, 1].map(|at| builder.constants(self.outputs.iter().map(|pair| pair[at])));
        let values = networks.in_graph(&features, &self.ramps, stage).multiply_add(scales, offsets);
        let values =
            self.bypass.iter().fold(values, |values, bypass| values + bypass.in_graph(&features));
        let target = |(at, column): (usize, &Column)| {
            if column.logarithmic {
                (values.pick([at]) * LN_2).map(Function::Exp)
            } else {
                values.pick([at])
            }
        };
        builder.finish(&builder.join(self.targets.iter().enumerate().map(target))).ok()
    }

    pub(super) fn codes(&self) -> usize {
        self.ramps.len()
    }

    pub(super) fn network_outputs(&self) -> usize {
        self.mixture_places().last().map_or(self.targets.len(), |place| place.end)
    }

    /// The outputs that would decode to the targets of a row, which follow its inputs.
    pub fn wanted(&self, row: &[f64]) -> impl Iterator<Item = f32> {
        let (inputs, targets) = row.split_at(self.inputs.len());
        let held = |(column, &x): (&Column, &f64)| {
            column.scaled(x.clamp(column.range[0].into(), column.range[1].into()))
        };
        let features = Vec::from_iter(self.inputs.iter().zip(inputs).map(held));
        self.outputs.iter().enumerate().map(move |(k, &[scale, offset])| {
            let linear = self.bypass.as_ref().map_or(0.0, |bypass| bypass.part(k, &features));
            let left = self.targets[k].scaled(targets[k]) - linear;
            if scale > 0.0 { ((left - f64::from(offset)) / f64::from(scale)) as f32 } else { 0.0 }
        })
    }

    pub(super) fn write_features(&self, inputs: &[f32], features: &mut Vec<f32>) {
        let feature = |(column, &x): (&Column, &f32)| {
            if column.logarithmic { log2(column.hold(x)) } else { column.hold(x) }
        };
        features.clear();
        features.extend(self.inputs.iter().zip(inputs).map(feature));
    }

    #[inline(always)]
    pub(super) fn add_bypass(&self, target: usize, features: &[f32], value: f32) -> f32 {
        let Some(bypass) = &self.bypass else { return value };
        bypass.add(target, features, value)
    }

    fn decode_row(&self, features: &[f32], outputs: &mut [f32]) {
        for (k, (y, &[scale, offset])) in outputs.iter_mut().zip(&self.outputs).enumerate() {
            let value = self.add_bypass(k, features, y.mul_add(scale, offset));
            *y = if self.targets[k].logarithmic { exp2(value) } else { value };
        }
    }

    pub(super) fn is_valid_for(&self, codes: usize, outputs: usize) -> bool {
        let targets = self.targets.len();
        (1..=MAX_WIDTH).contains(&self.inputs.len())
            && [0, targets].contains(&self.components.len())
            && outputs_of(&self.components).is_ok()
            && self.inputs.iter().chain(&self.targets).all(Column::is_valid)
            && self.ramps.iter().all(|ramp| ramp.is_valid(self.inputs.len()))
            && self.bypass.iter().all(|bypass| bypass.is_valid_for(self.inputs.len(), targets))
            && self.outputs.as_flattened().iter().all(|number| number.is_finite())
            && [self.ramps.len(), self.outputs.len(), self.network_outputs()]
                == [codes, targets, outputs]
    }
}

/// The number of outputs that these mixtures take. Fails if a network cannot have them.
pub(super) fn outputs_of(components: &[usize]) -> Result<usize, Invalid> {
    for &count in components {
        Invalid::unless_in("components", count, 1..=MAX_COMPONENTS)?;
    }
    let outputs = components.iter().map(|&count| mixture_outputs(count)).sum();
    if outputs > MAX_WIDTH {
        let cause = format!(
            "need {outputs} outputs for their uncertainties, and a network has at most {MAX_WIDTH}: name fewer, or set `components` lower"
        );
        return Err(Invalid::new("targets", cause));
    }
    Ok(outputs)
}

/// Half the central interval that holds 68% of these values, and their median. If most values are equal, their mean
/// distance from it is the width. What a float cannot resolve has none.
fn width_and_median(mut values: Vec<f64>) -> [f32; 2] {
    values.sort_by(f64::total_cmp);
    let at = |share: f64| values.get((share * values.len() as f64) as usize).copied();
    let [low, median, high] = [0.16, 0.5, 0.84].map(|share| at(share).unwrap_or(0.0));
    let distance = values.iter().map(|x| (x - median).abs() / values.len() as f64).sum();
    let is_resolved = |width: &f64| *width > f64::from(f32::EPSILON) * median.abs();
    [[0.5 * (high - low), distance].into_iter().find(is_resolved).unwrap_or(0.0), median]
        .map(|number| number as f32)
}

/// The scale and the offset that take ±1 to the ends of a range.
fn scale_and_offset([low, high]: [f64; 2]) -> [f32; 2] {
    [0.5 * (high - low), 0.5 * (high + low)].map(|number| number as f32)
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
        let status = |inputs: [f32; 3]| scaling(true).encode_rows(&inputs).1[0];
        assert_eq!([status([0.0, 7.0, 1.0]), status([1.0, 7.0, 1e6])], [Status::Inside; 2]);
        for outside in [[1.01, 7.0, 9.0], [0.5, 7.1, 9.0], [0.5, 7.0, 0.9], [0.5, 7.0, -1.0]] {
            assert_eq!(status(outside), Status::Outside);
        }
        assert_eq!(status([f32::NAN, 7.0, 9.0]), Status::Invalid);
        assert_eq!(status([0.5, 7.0, f32::INFINITY]), Status::Invalid);
    }

    #[test]
    fn a_logarithmic_input_is_resolved_in_its_lowest_decade() {
        let codes = |logarithmic, c| scaling(logarithmic).encode_rows(&[0.5, 7.0, c]).0;
        assert!(codes(true, 1.1) != codes(true, 1.13) && codes(false, 1.1) == codes(false, 1.13));
    }

    #[test]
    fn a_bypass_takes_the_linear_part_of_the_targets_that_it_helps() {
        // The second input repeats the first, and the third has an offset that a float barely holds.
        let row = |k: i32| {
            let (a, c) = (f64::from(k) / 100.0, f64::from(k * 37 % 101));
            [a, 2.0 * a, 1e6 + c, 50.0 * a - c + 0.01 * a * a, (9.0 * a).cos()]
        };
        let rows = Vec::from_iter((0..=100).map(row));
        let [inputs, targets] = [&["a", "b", "c"][..], &["y", "z"]]
            .map(|names| names.iter().map(|&name| Column::new(name, false)).collect());
        let scaling = Scaling::fit(inputs, targets, rows.as_flattened(), 1).unwrap();
        let scaling = scaling.with_bypass(&Vec::from_iter(rows.iter().map(|row| &row[..])), false);
        assert!(
            scaling.bypasses(0) && !scaling.bypasses(1) && scaling.units().next() < Some(0.002)
        );
        for row in rows {
            let outputs =
                scaling.decode_rows(&row.map(|x| x as f32)[..3], scaling.wanted(&row).collect());
            assert!(outputs.iter().zip(&row[3..]).all(|(&y, x)| (f64::from(y) - x).abs() < 2e-5));
        }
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
            let row = [a, 7.0, 5.0];
            let y = scaling.decode_rows(&row, adopted.infer(&scaling.encode_rows(&row).0));
            assert!((y[0] - (3.0 * a - 1.0)).abs() < 3e-3, "{a}: {y:?}");
        }
    }
}
