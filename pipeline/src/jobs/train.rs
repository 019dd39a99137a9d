//! Trains a model, and no more.

use std::path::PathBuf;

use gainsmith_report::Limits;

use crate::outputs::MODEL_FILE;
use crate::training::TrainedModel;
use crate::{Config, Data, Kind, Progress, Result, outputs, training};

/// What [`train`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// Every setting.
    pub config: Config,
    /// The data to train on. Without files, the config's tracks are generated.
    pub data: Data,
    /// The folder for `model.safetensors`.
    pub folder: PathBuf,
}

impl Options {
    /// With every other option at its default.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { config: Config::default(), data: Data::default(), folder: folder.into() }
    }
}

/// A stored model.
pub struct Trained {
    /// The model.
    pub model: Box<dyn Kind>,
    /// The model's file.
    pub path: PathBuf,
    /// The model's accuracy on the test data, in a few sentences.
    pub headline: Vec<String>,
}

/// Trains and stores a model, and removes the header, the metrics and the report of the model that it replaces. After
/// an interruption, the same call goes on from its checkpoint.
pub fn train(
    Options { config, data, folder }: &Options,
    progress: &dyn Progress,
) -> Result<Trained> {
    let config = &config.completed()?;
    let examples = &*training::load(config, data, progress)?;
    let out = outputs::model_folder(folder, [data.files.clone(), config.files()].concat())?;
    out.reserve([MODEL_FILE])?;
    let TrainedModel { model, evaluation, checkpoint } =
        TrainedModel::reported(examples, config, &Limits::default(), folder, progress)?;
    out.write(MODEL_FILE, model.bytes())?;
    outputs::commit_model(out, progress)?;
    checkpoint.remove();
    Ok(Trained { model, path: folder.join(MODEL_FILE), headline: evaluation.headline })
}
