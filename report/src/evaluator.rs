//! Judges a model of any kind as its data go by. A new kind is a folder, and an entry in `Evaluator::KINDS`.

use gainsmith_files::Invalid;
use gainsmith_surrogate::Kind;

use crate::judging::Judging;
use crate::limits::Limits;
use crate::part::Part;
use crate::{Evaluation, classifier, gain, table};

type Begin<'a> = fn(&[&'a dyn Kind], &'a Limits) -> Option<Result<Evaluator<'a>, Invalid>>;

/// Measures a model, and perhaps a baseline, on the same data.
pub struct Evaluator<'a>(Box<dyn Underway + 'a>);

impl<'a> Evaluator<'a> {
    const KINDS: [Begin<'a>; 3] =
        [begin::<gain::Judge>, begin::<table::Judge>, begin::<classifier::Judge>];

    /// Fails if the baseline or a threshold does not suit the model.
    pub fn new(
        model: &'a dyn Kind,
        baseline: Option<&'a dyn Kind>,
        limits: &'a Limits,
    ) -> Result<Self, Invalid> {
        let models = Vec::from_iter([model].into_iter().chain(baseline));
        Self::KINDS.iter().find_map(|begin| begin(&models, limits)).unwrap_or_else(|| {
            let [one, other] = [model, baseline.unwrap_or(model)].map(Kind::subject);
            Err(Invalid::new(
                "baseline",
                format!(
                    "must be of the model's kind, but one is of {one} and the other of {other}"
                ),
            ))
        })
    }

    /// Takes in the next part of the data.
    pub fn add(&mut self, part: &Part) {
        self.0.take(part);
    }

    /// Applies the gate. `data` are the names by which the report knows the files.
    pub fn finish(self, data: Vec<String>) -> Result<Evaluation, Invalid> {
        self.0.conclude(data)
    }
}

/// `None` unless all the models are of this judge's kind.
fn begin<'a, J: Judging<'a> + 'a>(
    models: &[&'a dyn Kind],
    limits: &'a Limits,
) -> Option<Result<Evaluator<'a>, Invalid>> {
    let models: Vec<&J::Model> =
        models.iter().map(|model| model.downcast()).collect::<Option<_>>()?;
    let judge = limits.check_table(J::TABLE).and_then(|()| J::begin(&models, limits));
    Some(judge.map(|judge| Evaluator(Box::new((judge, models[0], limits)))))
}

/// A [`Judging`] without its type.
trait Underway {
    fn take(&mut self, part: &Part);
    fn conclude(self: Box<Self>, data: Vec<String>) -> Result<Evaluation, Invalid>;
}

impl<'a, J: Judging<'a>> Underway for (J, &'a J::Model, &'a Limits) {
    fn take(&mut self, part: &Part) {
        self.0.take(part);
    }

    fn conclude(self: Box<Self>, data: Vec<String>) -> Result<Evaluation, Invalid> {
        let mut evaluation = self.0.conclude(self.1, self.2, data)?;
        evaluation.check_fidelity(self.1, self.2);
        Ok(evaluation)
    }
}
