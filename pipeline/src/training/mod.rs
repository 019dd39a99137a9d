//! What a model is made from, tracks or a table, and the way from there to its file.

mod classes;
mod imitation;
mod table;
mod tracks;

use std::path::{Path, PathBuf};
use std::time::Duration;

use gainsmith_files::{Hint, Invalid};
use gainsmith_quantize::FloatNetwork;
use gainsmith_report::{Evaluation, Evaluator, Limits, Part};
use gainsmith_surrogate::kind::Task;
use gainsmith_surrogate::{Card, FLOAT_PREFIX, Fidelity, Kind, Networks};
use gainsmith_train::{Trained, Training, cross_check};

pub(crate) use self::classes::ClassData;
pub(crate) use self::imitation::{Calibration, Imitation, Lessons};
pub(crate) use self::table::TableData;
use self::tracks::TrackData;
use crate::config::Subject;
use crate::data::Sample;
use crate::progress::Steps;
use crate::{Config, Data, Error, Progress, Result};

pub(crate) const MODEL_FILE: &str = "model.safetensors";
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(1);

/// Data that are in memory, to train on.
pub(crate) trait TrainingData: Sync {
    /// What a report calls them.
    fn names(&self) -> Vec<String>;

    /// How they are split.
    fn describe(&self) -> String;

    /// What a model of this config records of its making.
    fn card(&self, config: &Config) -> Card;

    /// Fails if a threshold could not be checked on them.
    fn check(&self, limits: &Limits) -> std::result::Result<(), Invalid>;

    /// What this config asks a network to learn from them, and perhaps one to start from.
    fn task(&self, config: &Config) -> Result<(Box<dyn Task>, Option<FloatNetwork>)>;

    /// Whether the network to start from is a guess, which the float stage is still to train.
    fn starts_from_a_guess(&self) -> bool {
        false
    }

    /// The task that release 0.1 made of this config, if that is another.
    fn earlier_task(&self, _: &Config) -> Option<Box<dyn Task>> {
        None
    }

    /// How closely a model follows the network that these data imitate, if they do.
    fn fidelity(&self, _: &dyn Kind) -> Option<Fidelity> {
        None
    }

    /// All of them. A model knows which taught it.
    fn parts(&self) -> Box<dyn Iterator<Item = Part<'_>> + '_>;

    /// The inputs of the test part.
    fn test_sample(&self) -> Sample;
}

impl dyn TrainingData + '_ {
    /// Judges a model that was made from these data.
    pub fn evaluate(&self, model: &dyn Kind, limits: &Limits) -> Result<Evaluation> {
        let mut evaluator = Evaluator::new(model, None, limits)?;
        self.parts().for_each(|part| evaluator.add(&part));
        Ok(evaluator.finish(self.names())?)
    }

    /// The model of these networks, with its figures on its card, and its evaluation.
    pub fn model(
        &self,
        task: &dyn Task,
        networks: Networks,
        mut card: Card,
        limits: &Limits,
    ) -> Result<(Box<dyn Kind>, Evaluation)> {
        let mut draft = task.model(networks, card.clone())?;
        if let Some(fidelity) = self.fidelity(&*draft) {
            card.fidelity = Some(fidelity);
            draft = task.model(networks, card.clone())?;
        }
        let mut evaluation = self.evaluate(&*draft, limits)?;
        card.metrics = evaluation.card.clone();
        let model = task.model(networks, card)?;
        evaluation.transfer_to(&*model);
        Ok((model, evaluation))
    }
}

/// The table that the config's columns speak of, or else the tracks of the files, or else generated ones.
pub(crate) fn load(
    config: &Config,
    data: &Data,
    progress: &dyn Progress,
) -> Result<Box<dyn TrainingData>> {
    if config.subject() == Subject::Gain {
        return Ok(Box::new(TrackData::load(config, data, progress)?));
    }
    if data.files.is_empty() {
        return Err(Error::options(
            Hint::GiveData.after("a table's columns are named, but no table"),
        ));
    }
    if config.subject() == Subject::Classifier {
        return Ok(Box::new(ClassData::read(config, data, progress)?));
    }
    if config.table.inputs.is_empty() || config.table.targets.is_empty() {
        return Err(Error::options(
            Hint::NameBothSides.after("only some of the table's columns are named"),
        ));
    }
    Ok(Box::new(TableData::read(config, data, progress)?))
}

/// The same for a job that ends in the gate, whose thresholds are tried before the minutes of training.
pub(crate) fn load_to_gate(
    config: &Config,
    data: &Data,
    progress: &dyn Progress,
) -> Result<Box<dyn TrainingData>> {
    let limits = config.limits();
    limits.check_table(config.subject().gate()).map_err(|invalid| config.locate(invalid))?;
    let loaded = load(config, data, progress)?;
    loaded.check(&limits).map_err(|invalid| config.locate(invalid))?;
    Ok(loaded)
}

/// A model that has not been stored yet.
pub(crate) struct TrainedModel {
    pub model: Box<dyn Kind>,
    /// On the test part of its data.
    pub evaluation: Evaluation,
    pub checkpoint: Checkpoint,
}

/// The file from which a training would go on.
pub(crate) struct Checkpoint(Option<PathBuf>);

impl Checkpoint {
    /// To be called once the model is stored.
    pub fn remove(self) {
        self.0.iter().for_each(|path| gainsmith_files::remove(path));
    }
}

impl TrainedModel {
    /// Trains with checkpoints in `folder`, and confirms the saved float network without burn.
    pub fn new(
        data: &dyn TrainingData,
        config: &Config,
        limits: &Limits,
        folder: &Path,
        report: impl FnMut(gainsmith_train::Progress),
    ) -> Result<Self> {
        let ((task, start), mut card) = (data.task(config)?, data.card(config));
        let origin = card.data.to_string();
        let training_for = |examples| {
            Training::new(examples, &config.train).with_checkpoints(
                folder,
                &origin,
                CHECKPOINT_INTERVAL,
            )
        };
        // A training that an earlier release began goes on as it was.
        let earlier = data.earlier_task(config);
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
        let (model, evaluation) = data.model(task, networks, card, limits)?;
        cross_check(model.bytes(), FLOAT_PREFIX, &float, &task.examples().validation().codes)?;
        Ok(Self { model, evaluation, checkpoint: Checkpoint(checkpoint) })
    }

    /// The same as a job's only training, of which `progress` hears every hundredth step.
    pub fn reported(
        data: &dyn TrainingData,
        config: &Config,
        limits: &Limits,
        folder: &Path,
        progress: &dyn Progress,
    ) -> Result<Self> {
        progress.note(&data.describe());
        let (_steps, mut begun) = (Steps::begin(progress, config.steps()), false);
        Self::new(
            data,
            config,
            limits,
            folder,
            |gainsmith_train::Progress { step, quantized, loss, .. }| {
                if !std::mem::replace(&mut begun, true) && step > 1 {
                    progress.note(&format!("resuming from the checkpoint at step {}", step - 1));
                }
                progress.tick();
                if step % 100 == 1 {
                    progress.reach(
                        step,
                        &format!("{} loss {loss:.2e}", if quantized { "QAT" } else { "float" }),
                    );
                }
            },
        )
    }
}
