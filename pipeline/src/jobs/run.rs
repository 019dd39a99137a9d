//! The whole job: generate or read data, train, export, verify, report and gate.

use std::path::PathBuf;

use crate::config::Subject;
use crate::precision::in_precision;
use crate::training::{GAIN_IS_INT8, TrainedModel};
use crate::{Config, Data, Destination, Error, Precision, Progress, Result, RunResult, training};

/// What [`run`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// Every setting.
    pub config: Config,
    /// The data to train on. Without files, the config's tracks are generated.
    pub data: Data,
    /// The precision of a table's model. With `Auto` that is INT8, unless INT8 fails the gate.
    pub precision: Precision,
    /// Where the model goes.
    pub destination: Destination,
}

impl Options {
    /// With every other option at its default.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let destination = Destination::new(folder.into());
        Self {
            config: Config::default(),
            data: Data::default(),
            precision: Precision::Int8,
            destination,
        }
    }
}

/// Makes a model, and writes it with its header, metrics and report, also if it fails the gate.
/// After an interruption, the same call goes on from its checkpoint.
pub fn run(
    Options { config, data, precision, destination }: &Options,
    progress: &dyn Progress,
) -> Result<RunResult> {
    // Whatever can fail is tried before the minutes of training.
    let (mut config, is_float) =
        (config.completed()?, matches!(precision, Precision::Fp16 | Precision::Fp32));
    if is_float && config.subject() == Subject::Gain {
        return Err(Error::options(GAIN_IS_INT8));
    }
    if config.table.uncertainty && *precision != Precision::Int8 {
        return Err(Error::options(
            "a model with uncertainties is always in INT8: its σ is learned for that network, and includes its rounding",
        ));
    }
    config.train.qat_steps = if is_float { 0 } else { config.train.qat_steps };
    let config = &config;
    let target = destination.target(progress)?;
    let examples = &*training::load_to_gate(config, data, progress)?;
    let reservation =
        destination.reserve(config.subject(), [data.files.clone(), config.files()].concat())?;
    let mut model =
        TrainedModel::reported(examples, config, &config.limits(), &destination.folder, progress)?;
    let needs_more = *precision == Precision::Auto
        && config.subject() != Subject::Gain
        && !model.evaluation.passed();
    if is_float || needs_more {
        model = in_precision(model, *precision, examples, config)?;
    }
    reservation.finish(model, examples, target, progress)
}
