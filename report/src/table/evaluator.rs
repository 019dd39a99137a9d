//! Measures the models of a table as its rows go by.

use gainsmith_datasets::Split;
use gainsmith_datasets::table::{Fingerprint, Summary, split};
use gainsmith_files::Invalid;
use gainsmith_surrogate::kind::Regression;
use gainsmith_surrogate::table::{Column, Status};
use gainsmith_surrogate::{Kind, Spread};
use rayon::prelude::*;
use serde::Deserialize;

use super::budget::Budget;
use super::metrics::Metrics;
use super::tally::Tally;
use crate::Limits;

/// The most rows of a sample, which gives the error budget, and a target's spread where the model does not know it.
const SAMPLE_ROWS: usize = 8192;

/// Measures models of the same columns on the same rows, those that none of them has trained on.
pub(crate) struct TableEvaluator<'a> {
    candidates: Vec<Candidate<'a>>,
    /// The first model's inputs and targets, by whose order and ranges every model is measured.
    columns: [&'a [Column]; 2],
    /// A sample of all rows.
    sample: Thinned,
    /// A sample of the rows that are not known to be training data.
    new_sample: Thinned,
    unseen: bool,
    skipped_rows: usize,
}

struct Candidate<'a> {
    model: &'a dyn Regression,
    /// Where each of the model's inputs and targets stands in a row.
    positions: Vec<usize>,
    /// The tally in case the current table is new to all models without fingerprints, and in case it is not.
    tallies: [Tally; 2],
}

impl<'a> TableEvaluator<'a> {
    /// Fails if a threshold does not suit the model, or unless a baseline has its inputs and targets, in any order.
    pub fn new(models: &[&'a dyn Regression], limits: &Limits) -> Result<Self, Invalid> {
        let sides = |model: &'a dyn Regression| model.columns().unwrap_or_default();
        let columns = sides(models[0]);
        limits.check_targets(columns[1].iter().map(|column| &column.name[..]))?;
        limits.check_uncertainty(!models[0].components().is_empty())?;
        let candidate = |&model: &&'a dyn Regression| {
            let [inputs, targets] = [0, 1].map(|side| positions(sides(model)[side], columns[side]));
            let targets = targets?.into_iter().map(|at| at + columns[0].len());
            let positions = inputs?.into_iter().chain(targets).collect();
            Some(Candidate {
                model,
                positions,
                tallies: [(); 2].map(|()| Tally::new(columns, model.components().len())),
            })
        };
        let candidates = models.iter().map(candidate).collect::<Option<_>>().ok_or_else(|| {
            Invalid::new("baseline", "has other inputs or targets than the model")
        })?;
        // An imported network was trained elsewhere, on rows of which nothing is known.
        let unseen = models.iter().all(|model| model.card().config["imported"].is_null());
        let (sample, new_sample) = (Thinned::EMPTY, Thinned::EMPTY);
        Ok(Self { candidates, columns, sample, new_sample, unseen, skipped_rows: 0 })
    }

    /// Takes in whole rows of the first model's inputs and then its targets.
    pub fn add(&mut self, rows: &[f64]) {
        let inputs = self.columns[0].len();
        let width = inputs + self.columns[1].len();
        rows.chunks_exact(width).for_each(|row| self.sample.add(row));
        let candidates =
            Vec::from_iter(self.candidates.iter().filter(|candidate| candidate.shares_split()));
        let new: Vec<&[f64]> = rows
            .par_chunks_exact(width)
            .filter(|row| !candidates.iter().any(|candidate| candidate.is_training_data(row)))
            .collect();
        new.iter().for_each(|row| self.new_sample.add(row));
        let by_file = Vec::from_iter(
            candidates.iter().filter(|candidate| candidate.model.card().fingerprints.is_none()),
        );
        let is_test = |row: &&[f64]| {
            !by_file.is_empty()
                && by_file
                    .iter()
                    .all(|candidate| split(&candidate.reorder(row)[..inputs]) == Split::Test)
        };
        let tests = Vec::from_iter(new.iter().map(is_test));
        for candidate in &mut self.candidates {
            let (statuses, stages) = candidate.predict(&new, inputs);
            let output_of =
                |at| candidate.positions[inputs..].iter().position(|&other| other == at);
            let mut outputs = Vec::from_iter((inputs..width).filter_map(output_of));
            for k in 0..candidate.model.components().len() {
                outputs.push(width - inputs + outputs[k]);
            }
            for (index, row) in new.iter().enumerate() {
                let output =
                    |k: usize| stages.each_ref().map(|all| all[index * outputs.len() + outputs[k]]);
                for tally in &mut candidate.tallies[..1 + usize::from(tests[index])] {
                    tally.add(self.columns, row.split_at(inputs), output, statuses[index]);
                }
            }
        }
    }

    /// Ends a table. If a model without fingerprints was trained on this very table, only its test rows count.
    pub fn end_table(&mut self, summary: &Summary) {
        let candidates = self.candidates.iter().filter(|candidate| candidate.shares_split());
        let cards = candidates.map(|candidate| candidate.model.card());
        let known = Vec::from_iter(cards.filter(|card| card.fingerprints.is_none()).map(|card| {
            let tables = Vec::<Fingerprint>::deserialize(&card.data).unwrap_or_default();
            tables.contains(&summary.fingerprint)
        }));
        let seen = known.contains(&true);
        for Candidate { tallies, .. } in &mut self.candidates {
            tallies[usize::from(!seen)] = tallies[usize::from(seen)].clone();
        }
        self.unseen &= !known.contains(&false);
        self.skipped_rows += summary.skipped_rows;
    }

    /// A warning if the comparison with the baseline is not fair.
    pub(super) fn caveat(&self) -> Option<String> {
        let caveat = "the baseline takes its inputs in another order, so it may have trained on these rows, which flatters it";
        (!self.candidates.iter().all(Candidate::shares_split)).then(|| caveat.to_owned())
    }

    /// The figures of the model, and of its baseline.
    pub(super) fn metrics(self) -> (Metrics, Option<Metrics>) {
        let spreads = self.spreads();
        let network = (self.candidates[0].model as &dyn Kind).downcast();
        let mut budgets =
            network.into_iter().flat_map(|model| Budget::of(model, &self.new_sample.rows));
        let metrics = |Candidate { tallies: [tally, _], .. }| {
            let mut metrics = tally.finish(self.columns, &spreads);
            metrics.outputs.iter_mut().for_each(|output| output.budget = budgets.next());
            Metrics {
                seen_rows: self.sample.added - metrics.rows,
                unseen: self.unseen,
                skipped_rows: self.skipped_rows,
                ..metrics
            }
        };
        let mut all = self.candidates.into_iter().map(metrics);
        (all.next().expect("there is a model"), all.next())
    }

    /// The spread of each target, from the model card. If that has none, these rows give it, unless they cover only a
    /// corner of the model's inputs.
    fn spreads(&self) -> Vec<Option<Spread>> {
        let [inputs, targets] = self.columns;
        let of = |at: usize, column: &Column| {
            Spread::of(self.sample.rows.iter().map(|row| column.scaled(row[at])).collect())
        };
        let covers = inputs.iter().enumerate().all(|(at, column)| {
            let [low, high] = column.range.map(|end| column.scaled(end.into()));
            of(at, column).is_some_and(|spread| spread.span >= 0.5 * (high - low))
        });
        let known = &self.candidates[0].model.card().spreads;
        let spread = |(k, column)| {
            known.get(k).copied().or_else(|| of(inputs.len() + k, column).filter(|_| covers))
        };
        targets.iter().enumerate().map(spread).collect()
    }
}

impl Candidate<'_> {
    /// A row in this model's order of columns.
    fn reorder(&self, row: &[f64]) -> Vec<f64> {
        self.positions.iter().map(|&at| row[at]).collect()
    }

    /// Whether this model splits rows as the first does, which goes by their inputs in order. In another order, a
    /// baseline has trained on most of the model's test rows, and is evaluated on them all the same.
    fn shares_split(&self) -> bool {
        (0..(self.model as &dyn Kind).inputs().len()).all(|at| self.positions[at] == at)
    }

    /// It must [share the split](Self::shares_split), so that the row has its inputs in their order.
    fn is_training_data(&self, row: &[f64]) -> bool {
        let fingerprints = self.model.card().fingerprints.as_ref();
        fingerprints.is_some_and(|fingerprints| fingerprints.has_row(row))
    }

    /// Each row's status, and all outputs after each stage of training.
    fn predict(&self, rows: &[&[f64]], inputs: usize) -> (Vec<Status>, [Vec<f32>; 3]) {
        let positions = &self.positions[..inputs];
        let values = rows.iter().flat_map(|row| positions.iter().map(|&at| row[at] as f32));
        self.model.stages(&Vec::from_iter(values))
    }
}

/// Where each of `columns` stands among `all`, or `None` unless both are the same columns.
fn positions(columns: &[Column], all: &[Column]) -> Option<Vec<usize>> {
    let found: Vec<usize> =
        columns.iter().map(|column| position(column, all)).collect::<Option<_>>()?;
    (found.len() == all.len() && (0..all.len()).all(|at| found.contains(&at))).then_some(found)
}

/// Where a column stands among `all`, by its name.
pub(crate) fn position(column: &Column, all: &[Column]) -> Option<usize> {
    let by =
        |same: fn(&str, &str) -> bool| all.iter().position(|other| same(&other.name, &column.name));
    by(|a, b| a == b).or_else(|| by(str::eq_ignore_ascii_case))
}

/// Rows spread evenly over all that were added, however many those are.
struct Thinned {
    rows: Vec<Vec<f64>>,
    added: usize,
    stride: usize,
}

impl Thinned {
    const EMPTY: Self = Self { rows: Vec::new(), added: 0, stride: 1 };

    fn add(&mut self, row: &[f64]) {
        if self.added.is_multiple_of(self.stride) {
            self.rows.push(row.to_vec());
        }
        self.added += 1;
        if self.rows.len() == SAMPLE_ROWS {
            self.rows = std::mem::take(&mut self.rows).into_iter().step_by(2).collect();
            self.stride *= 2;
        }
    }
}
