//! The whole job: generate or read data, train, export, verify, report and gate.

use std::path::PathBuf;

use crate::training::TrainedModel;
use crate::{Config, Data, Destination, Progress, Result, RunResult, training};

/// What [`run`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// Every setting.
    pub config: Config,
    /// The data to train on. Without files, the config's tracks are generated.
    pub data: Data,
    /// Where the model goes.
    pub destination: Destination,
}

impl Options {
    /// With every other option at its default.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let destination = Destination::new(folder.into());
        Self { config: Config::default(), data: Data::default(), destination }
    }
}

/// Makes a model, and writes it with its header, metrics and report, also if it fails the gate.
/// After an interruption, the same call goes on from its checkpoint.
pub fn run(
    Options { config, data, destination }: &Options,
    progress: &dyn Progress,
) -> Result<RunResult> {
    // Whatever can fail is tried before the minutes of training.
    let config = &config.completed()?;
    let target = destination.target(progress)?;
    let examples = &*training::load_to_gate(config, data, progress)?;
    let reservation =
        destination.reserve(config.subject(), [data.files.clone(), config.files()].concat())?;
    let model =
        TrainedModel::reported(examples, config, &config.limits(), &destination.folder, progress)?;
    reservation.finish(model, examples, target, progress)
}
