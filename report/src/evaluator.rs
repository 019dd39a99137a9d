//! Evaluates a model of any kind as its data go by. A new kind is a folder, and a variant of `ByKind`.

use gainsmith_files::Invalid;
use gainsmith_surrogate::Kind;

use crate::classifier::ClassifierEvaluator;
use crate::gain::GainEvaluator;
use crate::table::TableEvaluator;
use crate::{CLASSIFIER_GATE, Evaluation, GAIN_GATE, Limits, Part, TABLE_GATE};

/// Measures a model, and perhaps a baseline, on the same data.
pub struct Evaluator<'a> {
    model: &'a dyn Kind,
    limits: &'a Limits,
    by_kind: ByKind<'a>,
}

enum ByKind<'a> {
    Gain(GainEvaluator<'a>),
    Table(TableEvaluator<'a>),
    Classifier(Box<ClassifierEvaluator<'a>>),
}

impl<'a> Evaluator<'a> {
    /// Fails if the baseline or a threshold does not suit the model.
    pub fn new(
        model: &'a dyn Kind,
        baseline: Option<&'a dyn Kind>,
        limits: &'a Limits,
    ) -> Result<Self, Invalid> {
        let by_kind = if let Some(models) = both(model, baseline, <dyn Kind>::downcast) {
            limits.check_table(GAIN_GATE)?;
            ByKind::Gain(GainEvaluator::new(&models))
        } else if let Some(models) = both(model, baseline, Kind::regression) {
            limits.check_table(TABLE_GATE)?;
            ByKind::Table(TableEvaluator::new(&models, limits)?)
        } else if let Some(models) = both(model, baseline, Kind::classification) {
            limits.check_table(CLASSIFIER_GATE)?;
            ByKind::Classifier(ClassifierEvaluator::new(&models, limits)?.into())
        } else {
            let [one, other] = [model, baseline.unwrap_or(model)].map(Kind::subject);
            let cause = format!(
                "must be of the model's kind, but one is of {one} and the other of {other}"
            );
            return Err(Invalid::new("baseline", cause));
        };
        Ok(Self { model, limits, by_kind })
    }

    /// Takes in the next part of the data. Data for another kind of model count for nothing, so no gate passes on them.
    pub fn add(&mut self, part: &Part) {
        match (&mut self.by_kind, part) {
            (ByKind::Gain(gain), Part::Tracks(tracks, sequence)) => {
                gain.add(tracks, sequence.as_deref())
            }
            (ByKind::Gain(gain), Part::EndOfTracks(dataset)) => gain.end_file(dataset),
            (ByKind::Table(table), Part::Rows(rows)) => table.add(rows),
            (ByKind::Table(table), Part::EndOfRows(summary)) => table.end_table(summary),
            (ByKind::Classifier(classifier), Part::Rows(rows)) => classifier.add(rows),
            (ByKind::Classifier(classifier), Part::EndOfRows(end)) => classifier.end_table(end),
            _ => {}
        }
    }

    /// Applies the gate. `data` are the names by which the report knows the files.
    pub fn finish(self, data: Vec<String>) -> Result<Evaluation, Invalid> {
        let Self { model, limits, by_kind } = self;
        let mut evaluation = match by_kind {
            ByKind::Gain(gain) => gain.finish(model, limits, data)?,
            ByKind::Table(table) => table.finish(model, limits, data),
            ByKind::Classifier(classifier) => classifier.finish(model, limits, data),
        };
        evaluation.check_fidelity(model, limits);
        Ok(evaluation)
    }
}

/// The model and any baseline, if they are all of one kind.
fn both<'a, K>(
    model: &'a dyn Kind,
    baseline: Option<&'a dyn Kind>,
    kind: fn(&'a dyn Kind) -> Option<K>,
) -> Option<Vec<K>> {
    [model].into_iter().chain(baseline).map(kind).collect()
}
