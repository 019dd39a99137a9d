//! The outcome of a sweep: accuracy against cost, and the cheapest model that passes.

use minijinja::context;
use minijinja::value::Serde;
use serde::{Deserialize, Deserializer, Serialize};

use crate::chart::Axis::Logarithmic;
use crate::chart::Style::{Dots, Line};
use crate::chart::{BLUE, Chart, GREY, ORANGE};
use crate::page;

/// One model of the grid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The name of the model's folder.
    pub name: String,
    /// The model's cost in dp4a instructions, or 0 if its training diverged.
    pub dp4a: usize,
    /// The MSE of a gain, the worst rms error of a table, or a fake rate. NaN if its training diverged.
    #[serde(deserialize_with = "null_as_nan")]
    pub error: f64,
    /// Why the model does not pass: the checks that it fails, or what stopped its training.
    pub faults: Vec<String>,
    /// Whether no other model is as cheap and as accurate, and better in one of the two.
    pub pareto: bool,
}

impl Trial {
    /// Makes a trial. [`Sweep::new`] finds out whether it lies on the Pareto front.
    pub fn new(name: String, dp4a: usize, error: f64, faults: Vec<String>) -> Self {
        Self { name, dp4a, error, faults, pareto: false }
    }
}

fn null_as_nan<'a, D: Deserializer<'a>>(json: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(json)?.unwrap_or(f64::NAN))
}

/// The trials of a sweep. Its serialised form is `sweep.json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sweep {
    /// `mse`, `rms` or `fake_rate`: what a trial's error is.
    pub error: &'static str,
    /// The name of the cheapest trial that passes the gate; of equals, the most accurate.
    pub cheapest: Option<String>,
    /// The trials, sorted by cost and then by error.
    pub trials: Vec<Trial>,
}

impl Sweep {
    /// Sorts the trials and finds the front.
    pub fn new(error: &'static str, mut trials: Vec<Trial>) -> Self {
        trials.sort_by_key(|trial| (trial.dp4a, trial.error.abs().to_bits(), trial.name.clone()));
        let mut best = f64::INFINITY;
        for trial in &mut trials {
            trial.pareto = trial.error < best;
            best = best.min(trial.error);
        }
        let cheapest =
            trials.iter().find(|trial| trial.faults.is_empty()).map(|trial| trial.name.clone());
        Self { error, cheapest, trials }
    }

    /// The text of `sweep.json`.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a sweep has only string keys") + "\n"
    }

    /// One page that needs no other file.
    pub fn html(&self) -> String {
        let points = |keep: fn(&Trial) -> bool| {
            let kept = self.trials.iter().filter(move |trial| keep(trial));
            kept.map(|trial| (trial.dp4a as f64, trial.error))
        };
        let error = match self.error {
            "mse" => "MSE",
            "rms" => "rms error over range",
            _ => "fake rate",
        };
        let caption = "Each point is one model on the test data. The gate can fail one for more than its error.";
        let plot = Chart::new(Logarithmic("dp4a"), Logarithmic(error))
            .plot("Pareto front", GREY, Line, points(|trial| trial.pareto))
            .plot("fails", ORANGE, Dots, points(|trial| !trial.faults.is_empty()))
            .plot("passes", BLUE, Dots, points(|trial| trial.faults.is_empty()))
            .figure("Accuracy against cost", caption);
        let values = context! { sweep => Serde(self), plots => Serde([plot]) };
        page::render(include_str!("sweep.html"), values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cheapest_that_passes_need_not_lie_on_the_front() {
        let trial = |(name, dp4a, error, passes): (&str, _, _, bool)| {
            Trial::new(name.into(), dp4a, error, Vec::from_iter((!passes).then(String::new)))
        };
        let grid = [
            ("e", 9, 1.0, true),
            ("d", 4, 3.0, true),
            ("c", 4, 2.0, false),
            ("b", 2, f64::NAN, false),
            ("a", 2, 5.0, false),
        ];
        let sweep = Sweep::new("mse", grid.map(trial).into());
        let front: String =
            sweep.trials.iter().filter(|trial| trial.pareto).map(|trial| &*trial.name).collect();
        assert_eq!((&*front, sweep.cheapest.as_deref()), ("ace", Some("d")));
    }
}
