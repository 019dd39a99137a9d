//! Measures the models of a table as its rows go by.

use gainsmith_datasets::Split;
use gainsmith_datasets::table::{Fingerprint, Summary, split};
use gainsmith_surrogate::Spread;
use gainsmith_surrogate::table::{Column, Status, TableFile};
use rayon::prelude::*;
use serde::Deserialize;

use super::tally::Tally;
use super::{Budget, Metrics};

/// The rows from which a target's spread is judged, where the model does not know it.
const SAMPLE_ROWS: usize = 8192;

/// Measures models of the same columns on the same rows, those that none of them has trained on.
pub struct Judge<'a> {
    entrants: Vec<Entrant<'a>>,
    /// The first model's, whose order and ranges are the measure of each.
    columns: [&'a [Column]; 2],
    /// Of all rows, and of those that are not known to have taught a model.
    sample: Thinned,
    new_sample: Thinned,
    unseen: bool,
    skipped_rows: usize,
}

struct Entrant<'a> {
    model: &'a TableFile,
    /// Where each of its own inputs and targets stands in a row.
    positions: Vec<usize>,
    /// If this table is new to all models that do not keep their rows, and if it is not.
    tallies: [Tally; 2],
}

impl<'a> Judge<'a> {
    /// For a model, and perhaps a baseline to compare it with. `None` unless all have the inputs and
    /// targets of the first, in any order.
    pub fn new(models: &[&'a TableFile]) -> Option<Self> {
        let sides = |model: &'a TableFile| {
            [model.function().scaling().inputs(), model.function().scaling().targets()]
        };
        let columns = sides(models.first()?);
        let entrant = |&model: &&'a TableFile| {
            let [inputs, targets] = [0, 1].map(|side| positions(sides(model)[side], columns[side]));
            let positions = inputs?
                .into_iter()
                .chain(targets?.into_iter().map(|at| at + columns[0].len()))
                .collect();
            Some(Entrant { model, positions, tallies: [Tally::new(columns), Tally::new(columns)] })
        };
        let entrants = models.iter().map(entrant).collect::<Option<_>>()?;
        // An imported network was trained elsewhere, on rows of which nothing is known.
        let unseen = models.iter().all(|model| model.card().config["imported"].is_null());
        Some(Self {
            entrants,
            columns,
            sample: Thinned::EMPTY,
            new_sample: Thinned::EMPTY,
            unseen,
            skipped_rows: 0,
        })
    }

    /// Takes in whole rows of the first model's inputs and then its targets.
    pub fn add(&mut self, rows: &[f64]) {
        let (inputs, width) =
            (self.columns[0].len(), self.columns[0].len() + self.columns[1].len());
        rows.chunks_exact(width).for_each(|row| self.sample.add(row));
        let entrants =
            Vec::from_iter(self.entrants.iter().filter(|entrant| entrant.shares_split()));
        let new: Vec<&[f64]> = rows
            .par_chunks_exact(width)
            .filter(|row| !entrants.iter().any(|entrant| entrant.is_training_data(row)))
            .collect();
        new.iter().for_each(|row| self.new_sample.add(row));
        let by_file = Vec::from_iter(
            entrants.iter().filter(|entrant| entrant.model.card().fingerprints.is_none()),
        );
        let is_test = |row: &&[f64]| {
            !by_file.is_empty()
                && by_file.iter().all(|entrant| split(&entrant.own(row)[..inputs]) == Split::Test)
        };
        let tests = Vec::from_iter(new.iter().map(is_test));
        for entrant in &mut self.entrants {
            let (statuses, stages) = entrant.predict(&new, inputs);
            let outputs =
                Vec::from_iter((inputs..width).filter_map(|at| {
                    entrant.positions[inputs..].iter().position(|&own| own == at)
                }));
            for (index, row) in new.iter().enumerate() {
                let output =
                    |k: usize| stages.each_ref().map(|all| all[index * outputs.len() + outputs[k]]);
                for tally in &mut entrant.tallies[..1 + usize::from(tests[index])] {
                    tally.add(self.columns, row.split_at(inputs), output, statuses[index]);
                }
            }
        }
    }

    /// Ends a table. If it is the very one that taught a model which does not keep its rows, only its
    /// test rows count.
    pub(crate) fn end_table(&mut self, summary: &Summary) {
        let cards = self
            .entrants
            .iter()
            .filter(|entrant| entrant.shares_split())
            .map(|entrant| entrant.model.card())
            .filter(|card| card.fingerprints.is_none());
        let known = Vec::from_iter(cards.map(|card| {
            Vec::<Fingerprint>::deserialize(&card.data)
                .unwrap_or_default()
                .contains(&summary.fingerprint)
        }));
        let seen = known.contains(&true);
        for Entrant { tallies, .. } in &mut self.entrants {
            tallies[usize::from(!seen)] = tallies[usize::from(seen)].clone();
        }
        self.unseen &= !known.contains(&false);
        self.skipped_rows += summary.skipped_rows;
    }

    /// What a user should know of the comparison.
    pub(super) fn caveat(&self) -> Option<String> {
        let caveat = "the baseline takes its inputs in another order, so it may have trained on these rows, which flatters it";
        (!self.entrants.iter().all(Entrant::shares_split)).then(|| caveat.to_owned())
    }

    /// The figures of each model.
    pub(crate) fn finish(self) -> Vec<Metrics> {
        let spreads = self.spreads();
        let mut budgets = Budget::of(self.entrants[0].model, &self.new_sample.rows).into_iter();
        let metrics = |Entrant { tallies: [tally, _], .. }| {
            let mut metrics = tally.finish(self.columns, &spreads);
            metrics.outputs.iter_mut().for_each(|output| output.budget = budgets.next());
            Metrics {
                seen_rows: self.sample.added - metrics.rows,
                unseen: self.unseen,
                skipped_rows: self.skipped_rows,
                ..metrics
            }
        };
        self.entrants.into_iter().map(metrics).collect()
    }

    /// The model's own. If it has none, these rows tell them, unless they cover only a corner of
    /// its inputs.
    fn spreads(&self) -> Vec<Option<Spread>> {
        let [inputs, targets] = self.columns;
        let of = |at: usize, column: &Column| {
            Spread::of(self.sample.rows.iter().map(|row| column.scaled(row[at])).collect())
        };
        let covers = inputs.iter().enumerate().all(|(at, column)| {
            let [low, high] = column.range.map(|end| column.scaled(end.into()));
            of(at, column).is_some_and(|spread| spread.span >= 0.5 * (high - low))
        });
        let known = &self.entrants[0].model.card().spreads;
        let spread = |(k, column)| {
            known.get(k).copied().or_else(|| of(inputs.len() + k, column).filter(|_| covers))
        };
        targets.iter().enumerate().map(spread).collect()
    }
}

impl Entrant<'_> {
    /// A row in its own order of columns.
    fn own(&self, row: &[f64]) -> Vec<f64> {
        self.positions.iter().map(|&at| row[at]).collect()
    }

    /// Rows are split by their inputs in order. In another order, a baseline has trained on most of
    /// the model's test rows, and is judged on them all the same.
    fn shares_split(&self) -> bool {
        (0..self.model.function().scaling().inputs().len()).all(|at| self.positions[at] == at)
    }

    fn is_training_data(&self, row: &[f64]) -> bool {
        self.model
            .card()
            .fingerprints
            .as_ref()
            .is_some_and(|fingerprints| fingerprints.has_row(&self.own(row)))
    }

    /// Each row's status, and all outputs after each stage of training.
    fn predict(&self, rows: &[&[f64]], inputs: usize) -> (Vec<Status>, [Vec<f32>; 3]) {
        let (scaling, networks, mut codes) =
            (self.model.function().scaling(), self.model.networks(), Vec::new());
        let own = |row: &'_ &[f64]| {
            Vec::from_iter(self.positions[..inputs].iter().map(|&at| row[at] as f32))
        };
        let values = Vec::from_iter(rows.iter().flat_map(own));
        let statuses = values.chunks(inputs).map(|row| scaling.encode(row, &mut codes)).collect();
        let mut stages = [
            networks.float.infer(&codes),
            networks.calibrated.infer_rows(&codes),
            networks.integer.infer_rows(&codes),
        ];
        stages.iter_mut().for_each(|outputs| scaling.decode_rows(&values, outputs));
        (statuses, stages)
    }
}

/// Where each of `own` stands among `all`. `None` unless both are the same columns.
fn positions(own: &[Column], all: &[Column]) -> Option<Vec<usize>> {
    let found: Vec<usize> =
        own.iter().map(|column| position(column, all)).collect::<Option<_>>()?;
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
