//! The optimiser and the running losses of the float or the quantisation-aware stage.

use gainsmith_quantize::{DMatrix, FloatNetwork};
use serde::{Deserialize, Serialize};

use crate::soap::Soap;

pub(crate) struct Stage {
    /// The number of steps so far.
    pub done: u64,
    pub losses: Losses,
    optimisers: Vec<Soap>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Losses {
    /// A moving mean, for the progress bar.
    pub recent: f64,
    /// The sum and the number of the losses since the last point on the curve.
    sum: f64,
    count: u64,
}

impl Stage {
    pub fn new(network: &FloatNetwork) -> Self {
        let optimisers = network.layers().iter().map(|layer| Soap::new(layer.shape())).collect();
        Self { done: 0, losses: Losses::default(), optimisers }
    }

    /// Counts a step with this loss, and gives each layer's direction.
    pub fn step(&mut self, loss: f64, gradients: &[DMatrix<f32>]) -> Vec<DMatrix<f32>> {
        let before = self.done;
        self.done += 1;
        self.losses.recent += (loss - self.losses.recent) / self.done.min(200) as f64;
        (self.losses.sum, self.losses.count) = (self.losses.sum + loss, self.losses.count + 1);
        let layers = self.optimisers.iter_mut().zip(gradients);
        layers.map(|(soap, gradient)| soap.direction(gradient, before)).collect()
    }

    /// The mean loss since the last call.
    pub fn take_mean_loss(&mut self) -> f64 {
        std::mem::take(&mut self.losses.sum) / std::mem::take(&mut self.losses.count) as f64
    }

    /// The optimiser's state, with the names that it has in a checkpoint.
    pub fn matrices(&mut self) -> impl Iterator<Item = (String, &mut DMatrix<f32>)> {
        self.optimisers.iter_mut().enumerate().flat_map(|(layer, soap)| {
            soap.matrices().map(|(name, matrix)| (format!("soap.{layer}.{name}"), matrix))
        })
    }
}
