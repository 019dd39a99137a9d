//! Trains a model, and no more.

use std::path::PathBuf;

use gainsmith_files::{FolderLock, Outputs};
use gainsmith_report::Limits;

use crate::training::{self, MODEL_FILE, TrainedModel};
use crate::{Config, Data, Kind, Progress, Result};

/// What [`train`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Every setting.
    pub config: Config,
    /// What to train on. Without files, the config's tracks are generated.
    pub data: Data,
    /// Gets `model.safetensors`.
    pub folder: PathBuf,
}

impl Options {
    /// With every other option at its default.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { config: Config::default(), data: Data::default(), folder: folder.into() }
    }
}

/// A stored model.
#[non_exhaustive]
pub struct Trained {
    /// The model.
    pub model: Box<dyn Kind>,
    /// Its file.
    pub path: PathBuf,
    /// Its accuracy on the test data, in a few sentences.
    pub headline: Vec<String>,
}

/// After an interruption, the same call goes on from its checkpoint.
pub fn train(
    Options { config, data, folder }: &Options,
    progress: &dyn Progress,
) -> Result<Trained> {
    let config = &config.completed()?;
    let loaded = training::load(config, data, progress)?;
    let (_lock, path) = (FolderLock::new(folder)?, folder.join(MODEL_FILE));
    let outputs = Outputs::new([path.clone()], [data.files.clone(), config.files()].concat())?;
    let TrainedModel { model, evaluation, checkpoint } =
        TrainedModel::reported(&*loaded, config, &Limits::default(), folder, progress)?;
    outputs.write([model.bytes()])?;
    checkpoint.remove();
    Ok(Trained { model, path, headline: evaluation.headline })
}
