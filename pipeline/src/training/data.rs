//! What tracks and tables alike give to a training.

use gainsmith_files::Invalid;
use gainsmith_quantize::FloatNetwork;
use gainsmith_report::{Evaluation, Evaluator, Limits, Part};
use gainsmith_surrogate::graph::GraphProblem;
use gainsmith_surrogate::kind::Task;
use gainsmith_surrogate::{Fidelity, Kind, ModelCard};

use crate::data::Sample;
use crate::{Config, Error, Result};

pub(crate) const GAIN_IS_INT8: &str =
    "the network of a gain is always in INT8: another precision is for a table";

/// Data that are in memory, to train on.
pub(crate) trait TrainingData: Sync {
    /// The names by which a report calls the data.
    fn names(&self) -> Vec<String>;

    /// A sentence on how the data are split.
    fn describe(&self) -> String;

    /// The model card of a model that is trained on the data with this config.
    fn card(&self, config: &Config) -> ModelCard;

    /// Fails if a threshold could not be checked on the data.
    fn check(&self, limits: &Limits) -> std::result::Result<(), Invalid>;

    /// The task that this config sets a network, and perhaps a network to start from.
    fn task(&self, config: &Config) -> Result<(Box<dyn Task>, Option<FloatNetwork>)>;

    /// The task, after any short trial that its config calls for. `tick` is called at each step of that.
    fn task_after_trial(
        &self,
        config: &Config,
        _tick: &mut dyn FnMut(),
    ) -> Result<(Box<dyn Task>, Option<FloatNetwork>)> {
        self.task(config)
    }

    /// What stands around a graph of these data with these classes, and the rows that its precisions are chosen on.
    fn graph_task(&self, _: &Config, _classes: &[i32]) -> Result<(GraphProblem, [Vec<&[f64]>; 2])> {
        Err(Error::options(GAIN_IS_INT8))
    }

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

    /// All the data. A model's fingerprints tell which of them it was trained on.
    fn parts(&self) -> Box<dyn Iterator<Item = Part<'_>> + '_>;

    /// The inputs of the test part.
    fn test_sample(&self) -> Sample;
}

impl dyn TrainingData + '_ {
    /// Evaluates a model that was made from these data.
    pub fn evaluate(&self, model: &dyn Kind, limits: &Limits) -> Result<Evaluation> {
        let mut evaluator = Evaluator::new(model, None, limits)?;
        self.parts().for_each(|part| evaluator.add(&part));
        Ok(evaluator.finish(self.names())?)
    }

    /// Has a model made, with its figures on its model card, and returns it with its evaluation.
    pub fn model(
        &self,
        make: &dyn Fn(ModelCard) -> gainsmith_files::Result<Box<dyn Kind>>,
        mut card: ModelCard,
        limits: &Limits,
    ) -> Result<(Box<dyn Kind>, Evaluation)> {
        let mut draft = make(card.clone())?;
        if let Some(fidelity) = self.fidelity(&*draft) {
            card.fidelity = Some(fidelity);
            draft = make(card.clone())?;
        }
        let mut evaluation = self.evaluate(&*draft, limits)?;
        card.metrics = evaluation.card.clone();
        let model = make(card)?;
        evaluation.transfer_to(&*model);
        Ok((model, evaluation))
    }
}
