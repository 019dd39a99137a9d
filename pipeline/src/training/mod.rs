//! What a model is made from, tracks or a table, and the way from there to its file.

mod classes;
mod data;
mod imitation;
mod table;
mod tracks;

use std::path::{Path, PathBuf};
use std::time::Duration;

use gainsmith_files::Hint;
use gainsmith_report::{Evaluation, Limits};
use gainsmith_surrogate::{FLOAT_PREFIX, Kind, Networks};
use gainsmith_train::{Trained, Training, cross_check, has_checkpoints};

pub(crate) use self::classes::ClassData;
use self::classes::NO_CLASSIFIER;
pub(crate) use self::data::{GAIN_IS_INT8, TrainingData};
pub(crate) use self::imitation::{Calibration, DistillationSet, Imitation};
pub(crate) use self::table::TableData;
use self::tracks::TrackData;
use crate::config::Subject;
use crate::progress::Steps;
use crate::{Config, Data, Error, Progress, Result};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(1);

/// Loads the table whose columns the config names, or else the tracks of the files, or else generated tracks.
pub(crate) fn load(
    config: &Config,
    data: &Data,
    progress: &dyn Progress,
) -> Result<Box<dyn TrainingData>> {
    let is_named = !config.table.inputs.is_empty() && !config.table.targets.is_empty();
    let fault = match config.subject() {
        Subject::Gain => return Ok(Box::new(TrackData::load(config, data, progress)?)),
        _ if data.files.is_empty() => {
            Hint::GiveData.after("a table's columns are named, but no table")
        }
        Subject::Classifier if config.classifier.label.is_none() => {
            Hint::NameInputsAndLabel.after(NO_CLASSIFIER)
        }
        Subject::Classifier => {
            return Ok(Box::new(ClassData::read(config, data, false, progress)?));
        }
        Subject::Table if is_named => {
            return Ok(Box::new(TableData::read(config, data, progress)?));
        }
        Subject::Table => Hint::NameBothSides.after("only some of the table's columns are named"),
    };
    Err(Error::options(fault))
}

/// Loads the data of a job that ends in the gate, and tries its thresholds before the minutes of training.
pub(crate) fn load_to_gate(
    config: &Config,
    data: &Data,
    progress: &dyn Progress,
) -> Result<Box<dyn TrainingData>> {
    let limits = config.limits();
    limits.check_table(config.subject().gate()).map_err(|invalid| config.locate(invalid))?;
    limits.check_uncertainty(config.table.uncertainty)?;
    let loaded = load(config, data, progress)?;
    loaded.check(&limits).map_err(|invalid| config.locate(invalid))?;
    Ok(loaded)
}

/// A model that has not been stored yet.
pub(crate) struct TrainedModel {
    pub model: Box<dyn Kind>,
    /// The evaluation on the test part of the data.
    pub evaluation: Evaluation,
    pub checkpoint: Checkpoint,
}

/// The file from which a training would go on.
#[derive(Default)]
pub(crate) struct Checkpoint(Option<PathBuf>);

impl Checkpoint {
    /// Removes the file. Call it once the model is stored.
    pub fn remove(self) {
        self.0.iter().for_each(|path| gainsmith_files::remove(path));
    }
}

impl TrainedModel {
    /// Trains with checkpoints in `folder`, and confirms the saved float network without burn. A trial before the
    /// training is reported as step 0.
    pub fn new(
        data: &dyn TrainingData,
        config: &Config,
        limits: &Limits,
        folder: &Path,
        mut report: impl FnMut(gainsmith_train::Progress),
    ) -> Result<Self> {
        let trial = gainsmith_train::Progress { step: 0, quantized: false, loss: f64::NAN };
        let (task, start) = data.task_after_trial(config, &mut || report(trial))?;
        let mut card = data.card(config);
        let origin = card.data.to_string();
        let training_for = |examples| {
            let training = Training::new(examples, &config.train);
            training.with_checkpoints(folder, &origin, CHECKPOINT_INTERVAL)
        };
        // A training that an earlier release began goes on as it was.
        let earlier = has_checkpoints(folder).then(|| data.earlier_task(config)).flatten();
        let begun = earlier.as_deref().filter(|task| training_for(task.examples()).has_begun());
        let task = begun.unwrap_or(&*task);
        let mut training = training_for(task.examples());
        if let Some(network) = &start {
            training = if data.starts_from_a_guess() {
                training.refining(network)
            } else {
                training.starting_from(network)
            };
        }
        let Trained { float, calibrated, integer, history, checkpoint, .. } =
            training.run(report)?;
        card.history = history;

        let networks = Networks { float: &float, calibrated: &calibrated, integer: &integer };
        let (model, evaluation) = data.model(&|card| task.model(networks, card), card, limits)?;
        cross_check(model.bytes(), FLOAT_PREFIX, &float, &task.examples().validation().codes)?;
        Ok(Self { model, evaluation, checkpoint: Checkpoint(checkpoint) })
    }

    /// Trains a job's only model, and reports every hundredth step to `progress`.
    pub fn reported(
        data: &dyn TrainingData,
        config: &Config,
        limits: &Limits,
        folder: &Path,
        progress: &dyn Progress,
    ) -> Result<Self> {
        progress.note(&data.describe());
        let (_steps, mut begun) = (Steps::begin(progress, config.steps()), false);
        let report = |gainsmith_train::Progress { step, quantized, loss, .. }| {
            if step > 0 && !std::mem::replace(&mut begun, true) && step > 1 {
                progress.note(&format!("resuming from the checkpoint at step {}", step - 1));
            }
            progress.tick();
            if step % 100 == 1 {
                let stage = if quantized { "QAT" } else { "float" };
                progress.reach(step, &format!("{stage} loss {loss:.2e}"));
            }
        };
        Self::new(data, config, limits, folder, report)
    }
}
