//! What an import is asked to do.

use std::path::PathBuf;

use gainsmith_files::{Invalid, Validate};
use gainsmith_import::Activations;

use super::live::Live;
use crate::{Config, Data, Destination, Error, Precision, Result, cuts};

/// What [`quantize`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// ONNX, a file of `torch.save`, safetensors, or a forest of XGBoost or LightGBM. With `live`, it is only what messages call the network.
    pub network: PathBuf,
    /// A network that runs in this process, in place of a file.
    pub live: Option<Live>,
    /// The state dict or the graph's output to take, if the file holds several.
    pub key: Option<String>,
    /// For a file that does not record its own.
    pub activations: Option<Activations>,
    /// The table to calibrate on.
    pub data: Data,
    /// The columns and the thresholds. Without targets or a label, the network's own outputs stand for them.
    /// Without inputs, the table must hold the inputs alone, or the inputs and then the targets.
    pub config: Config,
    /// The precision. Left out, it is `Auto`, or INT8 if any training is stated.
    pub precision: Option<Precision>,
    /// The hidden layers of a new network, into which this one is distilled.
    pub widths: Option<Vec<usize>>,
    /// The steps in float of a distillation.
    pub float_steps: Option<u64>,
    /// Steps of quantisation-aware training. Left out, it runs if rounding costs too much.
    pub qat_steps: Option<u64>,
    /// Its peak learning rate. Left out, it is 1e-3, or 3e-4 for a classifier.
    pub qat_learning_rate: Option<f64>,
    /// Where the model goes.
    pub destination: Destination,
}

impl Options {
    /// With every other option at its default.
    pub fn new(network: impl Into<PathBuf>, data: Data, folder: impl Into<PathBuf>) -> Self {
        Self {
            network: network.into(),
            live: None,
            key: None,
            activations: None,
            data,
            config: Config::default(),
            precision: None,
            widths: None,
            float_steps: None,
            qat_steps: None,
            qat_learning_rate: None,
            destination: Destination::new(folder.into()),
        }
    }

    /// With the training that is stated here, and checked.
    pub(crate) fn config(&self) -> Result<Config> {
        let mut config = self.config.clone();
        cuts::load(&mut config.classifier)?;
        let train = &mut config.train;
        (train.float_steps, train.qat_steps) =
            (self.float_steps.unwrap_or(1), self.qat_steps.unwrap_or(0));
        train.qat_learning_rate = self.qat_learning_rate.unwrap_or(1e-3);
        self.widths.iter().for_each(|widths| train.widths.clone_from(widths));
        config.validate()?;
        if config.table.bypass == Some(true) {
            return Err(Error::options("a network that is imported takes no bypass"));
        }
        if config.table.uncertainty {
            let cause = "is learned in training: a network that is imported keeps its own outputs";
            return Err(Invalid::new("table.uncertainty", cause).into());
        }
        if !config.table.log.is_empty() {
            let cause =
                "would change what the network reads: give it the columns that it was trained on";
            return Err(Invalid::new("table.log", cause).into());
        }
        Ok(config)
    }
}
