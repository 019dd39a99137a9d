//! Judges a model of any kind as its data go by. A new kind is a folder, and an entry in `Evaluator::KINDS`.

use std::borrow::Cow;
use std::collections::BTreeSet;

use gainsmith_datasets::table::Summary;
use gainsmith_datasets::{Dataset, Layout, Track};
use gainsmith_files::Invalid;
use gainsmith_surrogate::Kind;

use crate::evaluation::Judging;
use crate::{Evaluation, Thresholds, chain, classifier, gain, table};

/// The tracks whose measurements are in memory at once.
const CHUNK: usize = 512;

type Begin<'a> = fn(&[&'a dyn Kind], &'a Limits) -> Option<Result<Evaluator<'a>, Invalid>>;

/// A piece of some data, in the order of their files.
#[derive(Debug)]
pub enum Part<'a> {
    /// With the sequence of a generated file.
    Tracks(Cow<'a, [Track]>, Option<String>),
    /// What is known of that file at its end. Any tracks in it have been given already.
    EndOfTracks(Cow<'a, Dataset>),
    /// Whole rows of the model's own columns.
    Rows(Cow<'a, [f64]>),
    /// What is known of that table at its end.
    EndOfRows(Cow<'a, Summary>),
}

impl<'a> Part<'a> {
    /// Those of datasets that are in memory.
    pub fn of_datasets(datasets: &'a [Dataset]) -> impl Iterator<Item = Self> {
        datasets.iter().flat_map(|dataset| {
            let sequence =
                (dataset.origin.layout == Layout::Generated).then_some(&dataset.origin.sequence);
            let tracks = dataset
                .tracks
                .chunks(CHUNK)
                .map(move |chunk| Self::Tracks(chunk.into(), sequence.cloned()));
            tracks.chain([Self::EndOfTracks(Cow::Borrowed(dataset))])
        })
    }
}

/// The thresholds of every kind, and which of them the user gave. Keys are such as `gate.max_mse`, or
/// `max_mse` for that of either kind.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// For a model of the gain.
    pub gate: Thresholds,
    /// For a model of a table.
    pub table_gate: table::Thresholds,
    /// For a classifier.
    pub classifier_gate: classifier::Thresholds,
    /// For a selector or a gain in the chain.
    pub chain_gate: chain::Thresholds,
    /// The keys of a config, which may serve models of several kinds.
    pub configured: BTreeSet<String>,
    /// The keys that were given for this very model.
    pub demanded: BTreeSet<String>,
}

impl Limits {
    /// Those that the user gave under this table.
    pub(crate) fn stated_in(&self, table: &str) -> Vec<&str> {
        let all = self.configured.iter().chain(&self.demanded);
        all.filter_map(|key| key.strip_prefix(table)?.strip_prefix('.')).collect()
    }

    /// Fails if thresholds were given that a model which takes its own from this table would pass unchecked.
    pub fn check_table(&self, table: &str) -> Result<(), Invalid> {
        let is_foreign = |key: &&String| match key.split_once('.') {
            Some((own, _)) => own != table,
            // Gains and tables both have it.
            None => ![gain::Judge::TABLE, table::Judge::TABLE].contains(&table),
        };
        let only_foreign =
            self.configured.first().filter(|_| self.configured.iter().all(|key| is_foreign(&key)));
        let Some(key) = self.demanded.iter().find(is_foreign).or(only_foreign) else {
            return Ok(());
        };
        let lacks = if key.starts_with(gain::Judge::TABLE) && table != chain::TABLE {
            " has no fallback and no σ ratio, and"
        } else {
            ""
        };
        Err(Invalid::new(
            key,
            format!(
                "is for another kind of model: this one{lacks} takes its thresholds from `[{table}]`"
            ),
        ))
    }
}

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
