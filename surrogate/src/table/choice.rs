//! Chooses between one Gaussian and a mixture for each target.
//!
//! One network learns both for every target. The two share all hidden layers, so their likelihoods differ by their
//! shape, and not by the luck of two trainings.

use gainsmith_files::Invalid;
use gainsmith_quantize::{Examples, FloatNetwork, mixture_loss, mixture_outputs};

use super::Scaling;
use crate::batches::EncodedRows;

/// The components of the mixture that is tried.
const COMPONENTS: usize = 3;
/// The mixture must gain this much log-likelihood on a row, beyond two standard errors.
const LEAST_GAIN: f64 = 0.002;

/// The examples of a network that gives both one Gaussian and a mixture for each target.
pub struct ComponentChoice(EncodedRows);

impl ComponentChoice {
    /// Takes the scaling of a model with uncertainties, and the rows that train and validate.
    pub fn new(scaling: &Scaling, rows: [&[&[f64]]; 2]) -> Result<Self, Invalid> {
        let components = [1, COMPONENTS].repeat(scaling.targets().len());
        let outputs = super::scaling::outputs_of(&components)?;
        let mut rows = EncodedRows { outputs, components, ..scaling.examples(rows) };
        for batch in [&mut rows.training, &mut rows.validation] {
            for numbers in [&mut batch.targets, &mut batch.weights] {
                *numbers = numbers.iter().flat_map(|&number| [number; 2]).collect();
            }
        }
        Ok(Self(rows))
    }

    /// What that network must learn.
    pub fn examples(&self) -> &dyn Examples {
        &self.0
    }

    /// The number of components for each target, from a network that has learned the examples.
    pub fn components(&self, network: &FloatNetwork) -> Vec<usize> {
        let (rows, targets) = (&self.0.validation, self.0.components.len() / 2);
        let (single, both) = (mixture_outputs(1), self.0.outputs / targets);
        let (outputs, mut gradient) = (network.infer(&rows.codes), vec![0.0; both]);
        let choose = |target: usize| {
            let gain = |at: usize| {
                let (gaussian, mixture) = outputs[at * both..][..both].split_at(single);
                let [gaussian, mixture] = [gaussian, mixture].map(|outputs| {
                    mixture_loss(outputs, rows.targets[2 * at], &mut gradient[..outputs.len()])
                });
                // The few outliers that a Gaussian misses entirely would make the standard error as large as the gain.
                f64::from(gaussian - mixture).min(10.0)
            };
            let gains = Vec::from_iter((target..outputs.len() / both).step_by(targets).map(gain));
            let count = gains.len() as f64;
            let mean = gains.iter().sum::<f64>() / count;
            let error = gains.iter().map(|gain| (gain - mean).powi(2)).sum::<f64>().sqrt() / count;
            let varies = rows.weights[2 * target] > 0.0;
            if varies && mean - 2.0 * error > LEAST_GAIN { COMPONENTS } else { 1 }
        };
        (0..targets).map(choose).collect()
    }
}
