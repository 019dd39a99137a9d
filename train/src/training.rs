//! A training as its caller describes it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gainsmith_files::{Sha256, Validate};
use gainsmith_quantize::{Batch, Examples, FloatNetwork, IntNetwork, LossPoint};

use crate::checkpoint::Checkpoint;
use crate::trainer::Trainer;
use crate::{Error, Settings};

/// The rows on which activations are measured and final candidates compared.
const SAMPLE_ROWS: usize = 32_768;
/// The index of that sample among the batches, which no step has.
const SAMPLE_INDEX: u64 = u64::MAX;

/// The network at each stage.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trained {
    /// After float training.
    pub float: FloatNetwork,
    /// That network calibrated and rounded: post-training quantisation.
    pub calibrated: IntNetwork,
    /// After quantisation-aware training: the result.
    pub integer: IntNetwork,
    /// The loss curves.
    pub history: Vec<LossPoint>,
    /// Where its checkpoints went. The caller removes that file once the result is stored.
    pub checkpoint: Option<PathBuf>,
}

/// Where training stands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The steps done, over both stages.
    pub step: u64,
    /// Whether this is quantisation-aware training.
    pub quantized: bool,
    /// The mean loss of the latest batches.
    pub loss: f64,
}

/// Trains a network, and calls `report` after each step.
pub fn train(
    examples: &dyn Examples,
    settings: &Settings,
    report: impl FnMut(Progress),
) -> Result<Trained, Error> {
    Training::new(examples, settings).run(report)
}

/// [`train`] with options.
pub struct Training<'a> {
    examples: &'a dyn Examples,
    settings: &'a Settings,
    start: Option<&'a FloatNetwork>,
    checkpoints: Option<(&'a Path, &'a str, Duration)>,
}

impl<'a> Training<'a> {
    /// From random weights, without checkpoints.
    pub fn new(examples: &'a dyn Examples, settings: &'a Settings) -> Self {
        Self { examples, settings, start: None, checkpoints: None }
    }

    /// Takes `network` as the result of the float stage, whatever widths the settings name.
    pub fn starting_from(self, network: &'a FloatNetwork) -> Self {
        Self { start: Some(network), ..self }
    }

    /// Keeps a checkpoint in `folder`, at most once in `interval`, and goes on from one that is
    /// there. `data` is a digest of the examples: a checkpoint serves only the same training.
    pub fn with_checkpoints(self, folder: &'a Path, data: &'a str, interval: Duration) -> Self {
        Self { checkpoints: Some((folder, data, interval)), ..self }
    }

    /// Trains, and calls `report` after each step.
    pub fn run(self, mut report: impl FnMut(Progress)) -> Result<Trained, Error> {
        self.settings.validate()?;
        let ends = (self.examples.inputs(), self.examples.loss_terms().nrows());
        if self.start.is_some_and(|network| (network.inputs(), network.outputs()) != ends) {
            return Err(gainsmith_quantize::Error::Shape(0).into());
        }
        let sample = self.examples.draw(self.settings.seed, SAMPLE_INDEX, SAMPLE_ROWS);
        let checkpoint = self.checkpoints.map(|(folder, data, interval)| {
            Checkpoint::new(folder, self.digest(data, &sample), interval)
        });
        let path = checkpoint.as_ref().map(|checkpoint| checkpoint.path.clone());
        let trained = Trainer::new(self.examples, self.settings, &sample, checkpoint, &mut report)
            .run(self.start);
        if let (Err(Error::Diverged(_)), Some(path)) = (&trained, &path) {
            // It would only lead there again.
            gainsmith_files::remove(path);
        }
        trained.map(|trained| Trained { checkpoint: path, ..trained })
    }

    /// Stored checkpoints depend on it, so a new setting enters only where it is not at its default.
    fn digest(&self, data: &str, sample: &Batch) -> String {
        let Settings {
            seed,
            widths,
            batch,
            float_steps,
            qat_steps,
            learning_rate,
            qat_learning_rate,
            schedule,
        } = self.settings;
        let mut hash = Sha256::default();
        hash.update(format!(
            "{data} {seed} {widths:?} {batch} {float_steps} {qat_steps} {learning_rate} {qat_learning_rate} {schedule:?}"
        ));
        hash.update(&sample.codes);
        let start = self.start.iter().flat_map(|network| network.layers()).flatten();
        sample
            .targets
            .iter()
            .chain(&sample.weights)
            .chain(start)
            .for_each(|x| hash.update(x.to_le_bytes()));
        hash.finish()
    }
}
