//! The errors of a table's model on rows of inputs and targets.

use gainsmith_datasets::Split;
use gainsmith_datasets::table::{Fingerprint, Summary, split};
use gainsmith_quantize::IntNetwork;
use gainsmith_surrogate::table::{Column, Status, TableFile};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::statistics::largest;
use crate::tally::{Distribution, Mean};
use crate::{Quantiles, Stages};

const INPUT_BINS: usize = 20;

/// A model's figures on the rows that it never trained on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// The rows that were judged.
    pub rows: usize,
    /// Those that were left out because the model trained or was validated on them.
    pub seen_rows: usize,
    /// The bad rows that the readers were told to skip.
    pub skipped_rows: usize,
    /// The share of judged rows outside the trained range. Their errors count like any other.
    pub outside: f64,
    /// The mean squared error over all outputs, in the table's units.
    pub mse: f64,
    /// The worst [`Output::rms`].
    pub rms: f64,
    /// For each target.
    pub outputs: Vec<Output>,
    /// The largest error among a row's outputs, as a share of the range, after each stage.
    pub largest_error: Stages<Quantiles>,
    /// Against each input.
    pub by_input: Vec<InputProfile>,
}

/// The errors of one output.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Output {
    /// The target's column.
    pub name: String,
    /// From its smallest to its largest value in the model's own data; for a constant, its size.
    pub range: f64,
    /// The rms error as a share of the range.
    pub rms: f64,
    /// The same after each stage of training.
    pub rms_by_stage: Stages<f64>,
    /// For a logarithmic target, the rms error of its logarithm as a share of that one's range.
    pub log_rms: Option<f64>,
    /// The largest error as a share of the range.
    pub error: f64,
}

/// The error along one input.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InputProfile {
    /// The input's column.
    pub name: String,
    /// Whether the bins are even in its logarithm.
    pub logarithmic: bool,
    /// Over the trained range. Rows outside it join the ends.
    pub bins: Vec<InputBin>,
}

/// The rows in one bin of an input.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InputBin {
    /// The bin's edges.
    pub range: [f64; 2],
    /// Their number.
    pub rows: usize,
    /// Over all outputs, each as a share of its range.
    pub rms: f64,
}

impl Metrics {
    /// The headline figures, which a model's card carries.
    pub fn summary(&self) -> Value {
        json!({ "rows": self.rows, "rms": Vec::from_iter(self.outputs.iter().map(|output| output.rms)) })
    }
}

/// Measures models of the same columns on the same rows, those that none of them has trained on.
pub struct Judge<'a> {
    models: Vec<&'a TableFile>,
    /// For each model: the tally if this table is new to all of them, and that if it is not.
    tallies: Vec<[Tally; 2]>,
    rows: usize,
    skipped_rows: usize,
}

#[derive(Clone)]
struct Tally {
    outside: Mean,
    outputs: Vec<OutputTally>,
    largest: [Distribution; 3],
    by_input: Vec<[Mean; INPUT_BINS]>,
}

/// Of errors as shares of the range.
#[derive(Clone, Default)]
struct OutputTally {
    squares: [Mean; 3],
    log_squares: Mean,
    worst: f64,
}

impl<'a> Judge<'a> {
    /// For a model, and perhaps a baseline to compare it with. `None` unless all have as many
    /// inputs and targets as the first, whose ranges are the measure of each.
    pub fn new(models: &[&'a TableFile]) -> Option<Self> {
        let shape = |file: &&TableFile| {
            let scaling = file.function().scaling();
            (scaling.inputs().len(), scaling.targets().len())
        };
        let (inputs, targets) = shape(models.first()?);
        let tally = Tally {
            outside: Mean::default(),
            outputs: vec![OutputTally::default(); targets],
            largest: Default::default(),
            by_input: vec![Default::default(); inputs],
        };
        let tallies = vec![[tally.clone(), tally]; models.len()];
        let alike = models.iter().all(|model| shape(model) == (inputs, targets));
        alike.then(|| Self { models: models.to_vec(), tallies, rows: 0, skipped_rows: 0 })
    }

    /// Takes in whole rows of the inputs and then the targets.
    pub fn add(&mut self, rows: &[f64]) {
        let measure = self.models[0].function().scaling();
        let (inputs, targets) = (measure.inputs(), measure.targets());
        let rows =
            rows.chunks_exact(inputs.len() + targets.len()).map(|row| row.split_at(inputs.len()));
        self.rows += rows.len();
        for (model, tallies) in self.models.iter().zip(&mut self.tallies) {
            let (scaling, networks, mut codes) =
                (model.function().scaling(), model.networks(), Vec::new());
            let mut encode = |row: &[f64]| {
                scaling.encode(&Vec::from_iter(row.iter().map(|&x| x as f32)), &mut codes)
            };
            let statuses: Vec<Status> = rows.clone().map(|(row, _)| encode(row)).collect();
            let mut stages = [
                networks.float.infer(&codes),
                infer(networks.calibrated, &codes),
                infer(networks.integer, &codes),
            ];
            stages.iter_mut().for_each(|outputs| scaling.decode(outputs));
            for (index, (row, status)) in rows.clone().zip(statuses).enumerate() {
                let outputs =
                    stages.each_ref().map(|all| &all[index * targets.len()..][..targets.len()]);
                let in_both = split(row.0) == Split::Test;
                for tally in &mut tallies[..1 + usize::from(in_both)] {
                    tally.add([inputs, targets], row, outputs, status);
                }
            }
        }
    }

    /// Ends a table. If a model was made from it, only its test rows count.
    pub fn end_table(&mut self, summary: &Summary) {
        let origins = |model: &&TableFile| {
            Vec::<Fingerprint>::deserialize(&model.card().data).unwrap_or_default()
        };
        let seen = self.models.iter().flat_map(origins).any(|known| known == summary.fingerprint);
        for tallies in &mut self.tallies {
            tallies[usize::from(!seen)] = tallies[usize::from(seen)].clone();
        }
        self.skipped_rows += summary.skipped_rows;
    }

    /// The figures of each model.
    pub fn finish(self) -> Vec<Metrics> {
        let measure = self.models[0].function().scaling();
        let metrics = |[tally, _]: [Tally; 2]| {
            let outputs: Vec<Output> =
                measure.targets().iter().zip(&tally.outputs).map(Output::new).collect();
            let squares = outputs.iter().map(|output| (output.rms * output.range).powi(2));
            Metrics {
                rows: tally.outside.count,
                seen_rows: self.rows - tally.outside.count,
                skipped_rows: self.skipped_rows,
                outside: tally.outside.get(),
                mse: squares.sum::<f64>() / outputs.len() as f64,
                rms: largest(outputs.iter().map(|output| output.rms)),
                outputs,
                largest_error: Stages::of(tally.largest.map(Quantiles::new)),
                by_input: measure
                    .inputs()
                    .iter()
                    .zip(&tally.by_input)
                    .map(InputProfile::new)
                    .collect(),
            }
        };
        self.tallies.into_iter().map(metrics).collect()
    }
}

impl Tally {
    fn add(
        &mut self,
        [inputs, targets]: [&[Column]; 2],
        (row, wanted): (&[f64], &[f64]),
        outputs: [&[f32]; 3],
        status: Status,
    ) {
        self.outside.add(f64::from(status != Status::Inside));
        let (mut worst, mut square) = ([0.0; 3], Mean::default());
        for (k, (tally, column)) in self.outputs.iter_mut().zip(targets).enumerate() {
            let errors = outputs.map(|stage| {
                (f64::from(stage[k]) - wanted[k]).abs() / span(column.range.map(f64::from))
            });
            for stage in 0..3 {
                tally.squares[stage].add(errors[stage].powi(2));
                worst[stage] = largest([worst[stage], errors[stage]]);
            }
            if column.logarithmic {
                let range = span(column.range.map(|end| column.scaled(end.into())));
                tally
                    .log_squares
                    .add((column.scaled(f64::from(outputs[2][k]) / wanted[k]) / range).powi(2));
            }
            tally.worst = largest([tally.worst, errors[2]]);
            square.add(errors[2].powi(2));
        }
        self.largest
            .iter_mut()
            .zip(worst)
            .for_each(|(distribution, error)| distribution.add(error));
        for ((bins, column), &x) in self.by_input.iter_mut().zip(inputs).zip(row) {
            let [low, high] = column.range.map(|end| column.scaled(end.into()));
            let position = (column.scaled(x) - low) / (high - low) * INPUT_BINS as f64;
            bins[(position as usize).min(INPUT_BINS - 1)].add(square.get());
        }
    }
}

impl Output {
    fn new((column, tally): (&Column, &OutputTally)) -> Self {
        let rms = tally.squares.map(|squares| squares.get().sqrt());
        Self {
            name: column.name.clone(),
            range: span(column.range.map(f64::from)),
            rms: rms[2],
            rms_by_stage: Stages::of(rms),
            log_rms: column.logarithmic.then(|| tally.log_squares.get().sqrt()),
            error: if tally.squares[2].count == 0 { f64::NAN } else { tally.worst },
        }
    }
}

impl InputProfile {
    fn new((column, bins): (&Column, &[Mean; INPUT_BINS])) -> Self {
        let edge = |index: usize| column.at(index as f64 / INPUT_BINS as f64);
        let bin = |(index, squares): (usize, &Mean)| InputBin {
            range: [edge(index), edge(index + 1)],
            rows: squares.count,
            rms: squares.get().sqrt(),
        };
        let bins = bins.iter().enumerate().map(bin).filter(|bin| bin.rows > 0).collect();
        Self { name: column.name.clone(), logarithmic: column.logarithmic, bins }
    }
}

/// The length of a range. A constant has its size in place of one, and zero has 1.
fn span([low, high]: [f64; 2]) -> f64 {
    [high - low, high.abs()].into_iter().find(|&span| span > 0.0).unwrap_or(1.0)
}

fn infer(network: &IntNetwork, codes: &[u8]) -> Vec<f32> {
    let mut outputs = vec![0.0; codes.len() / network.inputs() * network.outputs()];
    network.infer_batch(codes, &mut outputs);
    outputs
}
