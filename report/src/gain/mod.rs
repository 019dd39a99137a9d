//! Judges a model of the gain: by its gains, and inside the filter.

mod accuracy;
mod closure;
mod figures;
mod gate;
mod metrics;
mod rules;

use gainsmith_files::Invalid;
use gainsmith_surrogate::ModelFile;
use minijinja::context;
use minijinja::value::Serde;
use serde_json::Value;

pub use self::accuracy::{Accuracy, Profile};
pub(crate) use self::closure::ResolutionBin;
pub use self::closure::{Closure, Compared};
pub use self::metrics::{Judge, Metrics};
pub use self::rules::{Holds, Thresholds};
use crate::judging::Judging;
use crate::report::Described;
use crate::{Evaluation, Figures, GAIN_GATE, Limits, Part, Report, figure, page, percent};

/// From so many tracks on, a 99th percentile is steady.
const STEADY_TRACKS: usize = 5000;

impl<'a> Judging<'a> for Judge<'a> {
    type Model = ModelFile;
    const TABLE: &'static str = GAIN_GATE;

    fn begin(models: &[&'a ModelFile], _: &Limits) -> Result<Self, Invalid> {
        Ok(Self::new(&Vec::from_iter(models.iter().map(|file| file.model()))))
    }

    fn take(&mut self, part: &Part) {
        self.take(part);
    }

    fn conclude(
        self,
        model: &ModelFile,
        limits: &Limits,
        data: Vec<String>,
    ) -> Result<Evaluation, Invalid> {
        let (mut all, stated) = (self.finish().into_iter(), limits.stated_in(Self::TABLE));
        let (metrics, baseline) = (all.next().expect("there is a model"), all.next());
        let holds = match &metrics.closure {
            Some(closure) if closure.pulls.is_some() => Holds::Truth,
            Some(_) => Holds::Tracks,
            None => Holds::Updates,
        };
        // With nothing left to judge, the gate fails by itself.
        if metrics.tracks > 0 {
            limits.check_tracks(holds, baseline.is_some())?;
        }
        let verdict = limits.gate.verdict(&metrics, baseline.as_ref(), &stated);
        Ok(Report::assemble(model, data, verdict, metrics).into())
    }
}

impl Limits {
    /// Fails if a threshold of the gain is set that tracks which hold so much cannot give.
    pub fn check_tracks(&self, holds: Holds, has_baseline: bool) -> Result<(), Invalid> {
        let checked = self.gate.check_data(holds, has_baseline, &self.stated_in(Judge::TABLE));
        checked.map_err(|invalid| invalid.within(Judge::TABLE))
    }
}

impl Figures for Metrics {
    type Name = &'static str;

    fn page(report: &Report<Self>) -> String {
        let (checks, metrics) = (&report.verdict.checks, &report.metrics);
        let max_mse =
            checks.iter().find(|check| check.name == "mse").map_or(f64::NAN, |check| check.limit);
        let values = context! {
            training => Serde(figures::training(&report.history, &metrics.accuracy, max_mse)),
            gains => Serde(figures::gains(&metrics.accuracy, max_mse)),
            filter => Serde(metrics.closure.as_ref().map(figures::filter)),
            ..report.context()
        };
        page::render(include_str!("report.html"), values)
    }
}

impl Described for Metrics {
    fn error(&self) -> f64 {
        self.accuracy.mse
    }

    fn card(&self) -> Value {
        self.summary()
    }

    fn skipped_rows(&self) -> usize {
        self.skipped_rows
    }

    fn meaning(check: &str) -> &'static str {
        rules::RULES.iter().find(|rule| rule.name == check).map_or("", |rule| rule.meaning)
    }

    fn headline(&self) -> Vec<String> {
        let Accuracy { updates, mse, mse_zeroed, fallback, .. } = self.accuracy;
        if updates == 0 {
            return vec![
                "there is no 2D update to judge that the model has not trained on".to_owned(),
            ];
        }
        let gains = format!(
            "MSE {} on {updates}{} updates ({} with the network zeroed); {} take the closed form",
            figure(mse),
            if self.unseen { " unseen" } else { "" },
            figure(mse_zeroed),
            percent(fallback),
        );
        let fit = self.closure.as_ref().map(|closure| {
            let [last, first] = [&closure.sigma_ratio, &closure.first_sigma_ratio].map(|ratio| figure(ratio.p99));
            format!("σ ratio at the 99th percentile: {last} in the last state, {first} in the smoothed first state")
        });
        [gains].into_iter().chain(fit).collect()
    }

    fn footnote(&self) -> Option<String> {
        let Some(closure) = &self.closure else {
            return Some(
                "not judged inside the filter: these data hold no whole tracks".to_owned(),
            );
        };
        let worst = Vec::from_iter(
            closure.worst_tracks.iter().take(5).map(|worst| worst.track.to_string()),
        );
        Some(format!(
            "{} tracks filtered with both gains; the worst: {}",
            closure.tracks,
            worst.join(", ")
        ))
    }

    fn warnings(&self) -> Vec<String> {
        let tracks = self
            .closure
            .as_ref()
            .map(|closure| self.effective_tracks + closure.lost_exact)
            .filter(|&tracks| tracks < STEADY_TRACKS);
        let few = tracks.map(|tracks| format!("the 99th percentile of {tracks} tracks is rough: it takes {STEADY_TRACKS} to be steady"));
        let doubt = "the model may have trained on some of these tracks. It cannot tell if it is of version 1 and they are \
                     not generated, or if they were generated with its own seed";
        few.into_iter().chain((!self.unseen).then(|| doubt.to_owned())).collect()
    }

    fn left_out(&self) -> (usize, &'static str) {
        (self.seen_tracks, "tracks")
    }

    fn repeats(&self) -> (usize, &'static str) {
        (self.repeated_updates, "updates")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tenth_of_the_default_tracks_that_tests_is_a_steady_sample() {
        assert!(gainsmith_datasets::Recipe::default().tracks / 10 >= super::STEADY_TRACKS as u64);
    }
}
