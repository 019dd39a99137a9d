//! The error of the gains, update by update, in native units and with no row trimmed.

use gainsmith_datasets::{Track, Update};
use gainsmith_surrogate::{Model, OUTPUTS};
use rayon::prelude::*;
use serde::Serialize;

use crate::Quantiles;
use crate::statistics::{Binning, largest, mean};

/// Errors are those of the updates that the network takes. The rest count as fallback.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Accuracy {
    /// The two-dimensional updates.
    pub updates: usize,
    /// The share of them that the closed form takes.
    pub fallback: f64,
    /// The mean squared error of the integer model over all 12 elements.
    pub mse: f64,
    /// The same with the network's outputs set to zero: what the encoding achieves alone.
    pub mse_zeroed: f64,
    /// The MSE of each element of K, row by row.
    pub mse_by_element: [f64; OUTPUTS],
    /// The MSE after each stage of training.
    pub mse_by_stage: Stages<f64>,
    /// The largest absolute error among an update's 12 elements, after each stage.
    pub largest_error: Stages<Quantiles>,
    /// Against the pseudorapidity.
    pub by_eta: Vec<Profile>,
    /// Against the momentum in GeV.
    pub by_momentum: Vec<Profile>,
    /// Against |ρ|, the correlation of the innovation.
    pub by_rho: Vec<Profile>,
}

/// One figure for each stage of training.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stages<T> {
    /// The float network. It reads the same 8-bit inputs as the others.
    pub float: T,
    /// That network after post-training quantisation.
    pub ptq: T,
    /// After quantisation-aware training: the model.
    pub qat: T,
}

impl<T> Stages<T> {
    fn new(of_stage: impl Fn(usize) -> T) -> Self {
        Self { float: of_stage(0), ptq: of_stage(1), qat: of_stage(2) }
    }
}

/// The updates in one bin of a variable.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// The bin's edges.
    pub range: [f64; 2],
    /// Their number.
    pub updates: usize,
    /// The share of them that the closed form takes.
    pub fallback: f64,
    /// The MSE of the others.
    pub mse: f64,
}

struct Row {
    eta: f64,
    momentum: f64,
    rho: f64,
    errors: Option<Errors>,
}

struct Errors {
    squares: [f64; OUTPUTS],
    zeroed: f64,
    /// The mean square and the largest magnitude, by stage.
    stages: [[f64; 2]; 3],
}

impl Accuracy {
    /// Measures the model on every two-dimensional update of these tracks.
    pub fn new(model: &Model, tracks: &[&Track]) -> Self {
        let rows: Vec<Row> = tracks
            .par_iter()
            .flat_map_iter(|track| track.updates().map(|update| Row::new(model, &update)))
            .collect();
        let errors = || rows.iter().filter_map(|row| row.errors.as_ref());
        let profile = |binning: Binning, variable: fn(&Row) -> f64| {
            binning
                .group(&rows, variable)
                .into_iter()
                .map(|(range, rows)| Profile::new(range, &rows))
                .collect()
        };
        let Profile { updates, fallback, mse, .. } = Profile::new([0.0; 2], &Vec::from_iter(&rows));
        Self {
            updates,
            fallback,
            mse,
            mse_zeroed: mean(errors().map(|errors| errors.zeroed)),
            mse_by_element: std::array::from_fn(|k| mean(errors().map(|errors| errors.squares[k]))),
            mse_by_stage: Stages::new(|stage| mean(errors().map(|errors| errors.stages[stage][0]))),
            largest_error: Stages::new(|stage| {
                Quantiles::new(errors().map(|errors| errors.stages[stage][1]))
            }),
            by_eta: profile(Binning::Linear(0.5), |row| row.eta),
            by_momentum: profile(Binning::Logarithmic(3.0), |row| row.momentum),
            by_rho: profile(Binning::Linear(0.05), |row| row.rho),
        }
    }
}

impl Profile {
    fn new(range: [f64; 2], rows: &[&Row]) -> Self {
        let fallback = mean(rows.iter().map(|row| f64::from(row.errors.is_none())));
        let mse = mean(rows.iter().filter_map(|row| Some(row.errors.as_ref()?.stages[2][0])));
        Self { range, updates: rows.len(), fallback, mse }
    }
}

impl Row {
    fn new(model: &Model, update: &Update) -> Self {
        let Update { predicted, measurement, gain, .. } = *update;
        let errors = model.surrogate.infer(predicted, measurement).map(|(encoded, outputs)| {
            let error = |outputs: &[f32; OUTPUTS]| (encoded.gain(outputs) - gain).transpose();
            let mut stages = [[0.0; OUTPUTS], [0.0; OUTPUTS], outputs];
            stages[0].copy_from_slice(&model.float.infer(encoded.codes()));
            model.calibrated.infer(encoded.codes(), &mut stages[1]);
            let stages = stages.each_ref().map(error);
            Errors {
                squares: std::array::from_fn(|k| stages[2][k].powi(2)),
                zeroed: error(&[0.0; OUTPUTS]).norm_squared() / OUTPUTS as f64,
                stages: stages.map(|error| {
                    [error.norm_squared() / OUTPUTS as f64, largest(error.abs().iter().copied())]
                }),
            }
        });
        let s = measurement.innovation_covariance(&predicted.covariance);
        let rho = s[(1, 0)].abs() / (s[(0, 0)].sqrt() * s[(1, 1)].sqrt());
        Self { eta: predicted.eta(), momentum: predicted.momentum(), rho, errors }
    }
}
