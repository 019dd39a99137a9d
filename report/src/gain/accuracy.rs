//! The error of the gains, update by update, in native units and with no row trimmed.

use gainsmith_datasets::{Track, Update};
use gainsmith_surrogate::{Model, OUTPUTS};
use serde::Serialize;

use crate::statistics::{Quantiles, Stages, largest};
use crate::tally::{Binning, Bins, Distribution, Mean};

/// The errors of the updates that the network takes. The other updates count as fallback.
#[derive(Serialize)]
pub(super) struct Accuracy {
    /// The number of two-dimensional updates.
    pub updates: usize,
    /// The share of the updates that the closed form takes.
    pub fallback: f64,
    /// The mean squared error of the integer model over all 12 elements.
    pub mse: f64,
    /// The MSE with the network's outputs set to zero: what the encoding achieves alone.
    pub mse_zeroed: f64,
    /// The MSE of each element of K, row by row.
    pub mse_by_element: [f64; OUTPUTS],
    pub mse_by_stage: Stages<f64>,
    /// The largest absolute error among an update's 12 elements.
    pub largest_error: Stages<Quantiles>,
    pub by_eta: Vec<Profile>,
    /// The errors against the momentum in GeV.
    pub by_momentum: Vec<Profile>,
    /// The errors against |ρ|, the correlation of the innovation.
    pub by_rho: Vec<Profile>,
}

/// The updates in one bin of a variable.
#[derive(Serialize)]
pub(super) struct Profile {
    pub range: [f64; 2],
    pub updates: usize,
    /// The share of the updates that the closed form takes.
    pub fallback: f64,
    /// The MSE of the updates that the network takes.
    pub mse: f64,
}

pub(super) struct Row {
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

/// Measures the model on every two-dimensional update of a track.
pub(super) fn measure(model: &Model, track: &Track) -> Vec<Row> {
    track.updates().map(|update| Row::new(model, &update)).collect()
}

#[derive(Clone)]
pub(super) struct Tally {
    fallback: Mean,
    zeroed: Mean,
    elements: [Mean; OUTPUTS],
    stages: [Mean; 3],
    largest: [Distribution; 3],
    /// The fallback and the MSE, by η, momentum and ρ.
    profiles: [Bins<[Mean; 2]>; 3],
}

impl Default for Tally {
    fn default() -> Self {
        let none = Mean::default();
        Self {
            fallback: none,
            zeroed: none,
            elements: [none; OUTPUTS],
            stages: [none; 3],
            largest: Default::default(),
            profiles: [Binning::Linear(0.5), Binning::Logarithmic(3.0), Binning::Linear(0.05)]
                .map(Bins::new),
        }
    }
}

impl Tally {
    pub fn add(&mut self, row: &Row) {
        self.fallback.add(f64::from(row.errors.is_none()));
        for (bins, variable) in self.profiles.iter_mut().zip([row.eta, row.momentum, row.rho]) {
            let [fallback, mse] = bins.at(variable);
            fallback.add(f64::from(row.errors.is_none()));
            row.errors.iter().for_each(|errors| mse.add(errors.stages[2][0]));
        }
        let Some(Errors { squares, zeroed, stages }) = row.errors else { return };
        self.zeroed.add(zeroed);
        self.elements.iter_mut().zip(squares).for_each(|(mean, square)| mean.add(square));
        for (stage, [square, largest]) in stages.into_iter().enumerate() {
            self.stages[stage].add(square);
            self.largest[stage].add(largest);
        }
    }

    pub fn finish(self) -> Accuracy {
        let profile = |range, [fallback, mse]: [Mean; 2]| Profile {
            range,
            updates: fallback.count,
            fallback: fallback.get(),
            mse: mse.get(),
        };
        let [by_eta, by_momentum, by_rho] = self.profiles.map(|bins| bins.finish(profile));
        Accuracy {
            updates: self.fallback.count,
            fallback: self.fallback.get(),
            mse: self.stages[2].get(),
            mse_zeroed: self.zeroed.get(),
            mse_by_element: self.elements.map(Mean::get),
            mse_by_stage: Stages::of(self.stages.map(Mean::get)),
            largest_error: Stages::of(self.largest.map(Quantiles::new)),
            by_eta,
            by_momentum,
            by_rho,
        }
    }
}

impl Row {
    fn new(model: &Model, update: &Update) -> Self {
        let Update { predicted, measurement, gain, .. } = *update;
        let errors = model.surrogate.infer(predicted, measurement).map(|(encoded, outputs)| {
            let error = |outputs: &[f32; OUTPUTS]| (encoded.gain(outputs) - gain).transpose();
            let mut stages = [[0.0; OUTPUTS], [0.0; OUTPUTS], outputs];
            let count = model.float.outputs();
            stages[0][..count].copy_from_slice(&model.float.infer(encoded.codes()));
            model.calibrated.infer(encoded.codes(), &mut stages[1][..count]);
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
