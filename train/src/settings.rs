//! The shape of the network and the course of its training.

use gainsmith_files::{Invalid, Validate};
use gainsmith_quantize::{MAX_LAYERS, MAX_WIDTH};
use serde::{Deserialize, Serialize};

/// The `[train]` table of a config.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The seed of the first weights and of the batches.
    pub seed: u64,
    /// The neurons of each hidden layer.
    pub widths: Vec<usize>,
    /// The number of rows in each step.
    pub batch: usize,
    /// The number of steps in float.
    pub float_steps: u64,
    /// The number of steps of quantisation-aware training. With none, the result is the calibrated network.
    pub qat_steps: u64,
    /// The peak learning rate in float.
    pub learning_rate: f64,
    /// The peak learning rate in quantisation-aware training.
    pub qat_learning_rate: f64,
    /// How the rate falls from its peak within each stage.
    pub schedule: Schedule,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 1,
            widths: vec![32; 3],
            batch: 512,
            float_steps: 30_000,
            qat_steps: 60_000,
            learning_rate: 5e-3,
            qat_learning_rate: 3e-3,
            schedule: Schedule::Linear,
        }
    }
}

impl Validate for Settings {
    fn validate(&self) -> Result<(), Invalid> {
        if !(1..MAX_LAYERS).contains(&self.widths.len()) {
            let cause = format!("must list 1 to {} hidden layers", MAX_LAYERS - 1);
            return Err(Invalid::new("widths", cause));
        }
        for &width in &self.widths {
            Invalid::unless_in("widths", width, 1..=MAX_WIDTH)?;
        }
        Invalid::unless_in("batch", self.batch, 1..=65_536)?;
        Invalid::unless_in("float_steps", self.float_steps, 1..=1_000_000_000)?;
        Invalid::unless_in("qat_steps", self.qat_steps, 0..=1_000_000_000)?;
        Invalid::unless_in("learning_rate", self.learning_rate, 1e-9..=1e3)?;
        Invalid::unless_in("qat_learning_rate", self.qat_learning_rate, 1e-9..=1e3)
    }
}

/// The fall of the learning rate. Each stage begins with a short linear warm-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Schedule {
    /// The rate falls in a straight line to zero.
    Linear,
    /// The rate falls along half a cosine to zero.
    Cosine,
    /// The rate stays at its peak.
    Constant,
}

impl Schedule {
    /// The share of the peak rate at `step` of `steps`.
    pub(crate) fn factor(self, step: u64, steps: u64) -> f64 {
        let done = step as f64 / steps as f64;
        let warm_up = ((step + 1) as f64 / (0.02 * steps as f64)).min(1.0);
        warm_up
            * match self {
                Self::Linear => 1.0 - done,
                Self::Cosine => 0.5 + 0.5 * (std::f64::consts::PI * done).cos(),
                Self::Constant => 1.0,
            }
    }
}
