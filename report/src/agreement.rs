//! How closely a model's header follows the model that it was made from.

use gainsmith_quantize::LossPoint;
use gainsmith_surrogate::Kind;
use gainsmith_surrogate::table::Column;
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;

use crate::chart::Axis::Logarithmic;
use crate::chart::Style::LineWithDots;
use crate::chart::{BLUE, Chart};
use crate::evaluation::SCORE_RMS;
use crate::reported::{Reported, StageNames, Summary};
use crate::statistics::Quantiles;
use crate::tally::Distribution;
use crate::verdict::{Check, Reason, Verdict};
use crate::{Evaluation, Limits, error_unit, figure, percent};

/// The rms of fewer rows is uncertain by more than a fifth.
const FEWEST_ROWS: usize = 10;

/// Measures a model against its source as the rows go by. Of a header's two forms, the worse counts.
pub struct Agreement {
    /// For each output, the error that counts as 1.
    units: Vec<f64>,
    rows: usize,
    /// For each form, the sum of each output's squared errors.
    squares: [Vec<f64>; 2],
    /// The largest error of each row.
    largest: Distribution,
    /// The rows of a classifier whose score lies on the other side of 0.5 than the source's.
    changed: usize,
}

#[derive(Serialize)]
struct Metrics {
    rows: usize,
    /// The rms error of the worst output.
    rms: f64,
    outputs: Vec<Output>,
    largest_error: Quantiles,
    #[serde(skip_serializing_if = "Option::is_none")]
    changed_decisions: Option<f64>,
    /// The file of the source.
    against: String,
    skipped_rows: usize,
}

#[derive(Serialize)]
struct Output {
    name: String,
    rms: f64,
}

impl Agreement {
    /// Takes the error that counts as 1 for each output.
    pub fn new(units: Vec<f64>) -> Self {
        Self {
            squares: [(); 2].map(|()| vec![0.0; units.len()]),
            units,
            rows: 0,
            largest: Distribution::default(),
            changed: 0,
        }
    }

    /// Measures probabilities as they are, and other outputs by the ranges that the model records.
    pub fn of(model: &dyn Kind) -> Self {
        let range = |(at, Column { range: [low, high], logarithmic, .. }): (usize, &Column)| {
            let spread = model.card().spreads.get(at).filter(|_| !logarithmic);
            let unit = spread.map_or(f64::from(high - low), |&spread| error_unit(spread));
            if low < high { unit } else { f64::from(high.abs().max(1.0)) }
        };
        Self::new(match model.classes().len() {
            0 => model.columns().unwrap_or_default()[1].iter().enumerate().map(range).collect(),
            2 => vec![1.0],
            classes => vec![1.0; classes],
        })
    }

    /// Takes in the outputs of each of a header's forms for some rows, and the source's.
    pub fn add_outputs(&mut self, forms: &[Vec<f32>], truth: &[f64]) {
        for (row, truth) in truth.chunks(self.units.len()).enumerate() {
            let mut largest = 0.0;
            for (made, squares) in forms.iter().zip(&mut self.squares) {
                for (at, unit) in self.units.iter().enumerate() {
                    let error =
                        ((f64::from(made[row * truth.len() + at]) - truth[at]) / unit).abs();
                    squares[at] += error * error;
                    largest = std::cmp::max_by(largest, error, f64::total_cmp);
                }
            }
            self.largest.add(largest);
            self.rows += 1;
        }
    }

    /// Takes in whole rows of the model's inputs, and the source's outputs for them.
    pub fn add(&mut self, model: &dyn Kind, rows: &[f32], truth: &[f64]) {
        self.add_outputs(&model.forms(rows), truth);
        let Some(classifier) = model.classification() else { return };
        for (decision, shares) in
            classifier.classify(rows).iter().zip(truth.chunks(self.units.len()))
        {
            let score = classifier
                .signal()
                .score(model.classes(), &Vec::from_iter(shares.iter().map(|&share| share as f32)));
            self.changed += usize::from((score > 0.5) != (decision.score > 0.5));
        }
    }

    /// The rms error of the worst output.
    pub fn rms(&self) -> f64 {
        self.by_output().max_by(f64::total_cmp).unwrap_or(f64::NAN)
    }

    /// The largest error.
    pub fn largest(self) -> f64 {
        Quantiles::new(self.largest).max
    }

    fn by_output(&self) -> impl Iterator<Item = f64> {
        let [thread, warp] = &self.squares;
        thread.iter().zip(warp).map(|(a, b)| {
            (std::cmp::max_by(a.abs(), b.abs(), f64::total_cmp) / self.rows as f64).sqrt().abs()
        })
    }

    /// Applies the gate. `against` names the source's file, and `data` those of the rows.
    pub fn finish(
        self,
        model: &dyn Kind,
        limits: &Limits,
        against: String,
        (data, skipped_rows): (Vec<String>, usize),
    ) -> Evaluation {
        let is_classifier = model.classification().is_some();
        let names = model.outputs().into_iter().skip(if model.classes().len() > 2 { 3 } else { 0 });
        let outputs =
            Vec::from_iter(names.zip(self.by_output()).map(|(name, rms)| Output { name, rms }));
        let checks = if is_classifier {
            vec![Check::new(SCORE_RMS, self.rms(), limits.max_miss(true))]
        } else {
            let gate = &limits.table_gate;
            let limit = |name| {
                gate.outputs.get(name).and_then(|output| output.max_rms).unwrap_or(gate.max_rms)
            };
            outputs
                .iter()
                .map(|Output { name, rms }| Check::new(format!("rms:{name}"), *rms, limit(name)))
                .collect()
        };
        let verdict = Verdict::new(checks).unless(Reason::too_few("rows", self.rows, FEWEST_ROWS));
        let (rows, rms, changed_decisions) =
            (self.rows, self.rms(), is_classifier.then(|| self.changed as f64 / self.rows as f64));
        let largest_error = Quantiles::new(self.largest);
        Evaluation::new(
            model,
            data,
            verdict,
            Metrics { rows, rms, outputs, largest_error, changed_decisions, against, skipped_rows },
        )
    }
}

impl Reported for Metrics {
    const PAGE: &str = include_str!("agreement.html");

    fn meaning(_: &str) -> &'static str {
        "the rms error against your model, as a share of the output's range"
    }

    fn summary(&self) -> Summary {
        let (Self { rows, against, .. }, errors) = (self, [self.rms, self.largest_error.max]);
        let ([rms, largest], changed) = match self.changed_decisions {
            Some(share) => (
                errors.map(figure),
                format!(", and {} of the scores lie on the other side of 0.5", percent(share)),
            ),
            None => (errors.map(percent), String::new()),
        };
        let headline = vec![format!(
            "against {against}, {rows} rows have an rms error of {rms}, at worst {largest}{changed}"
        )];
        Summary { error: self.rms, headline, skipped_rows: self.skipped_rows, ..Summary::default() }
    }

    fn figures(&self, _: &[LossPoint], _: &Verdict, _: StageNames) -> minijinja::Value {
        let tail =
            Chart::new(Logarithmic("largest error in a row"), Logarithmic("share of rows above"))
                .plot("header", BLUE, LineWithDots, self.largest_error.tail.clone())
                .figure("Errors and their tail", "The curve ends at the worst.");
        context! { errors => Serde([tail]) }
    }
}
