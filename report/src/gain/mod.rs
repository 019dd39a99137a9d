//! Evaluates a model of the gain: by its gains, and inside the filter.

mod accuracy;
mod closure;
mod figures;
mod gate;
mod metrics;
mod rules;

use gainsmith_files::Invalid;
use gainsmith_quantize::LossPoint;
use gainsmith_surrogate::Kind;
use minijinja::value::Serde;
use minijinja::{Value, context};
use serde_json::json;

use self::accuracy::Accuracy;
pub(crate) use self::metrics::GainEvaluator;
use self::metrics::Metrics;
pub use self::rules::{Holds, Thresholds};
use crate::reported::{Reported, StageNames, Summary};
use crate::verdict::Verdict;
use crate::{Evaluation, GAIN_GATE, Limits, figure, percent};

/// From so many tracks on, a 99th percentile is steady.
const STEADY_TRACKS: usize = 5000;

impl GainEvaluator<'_> {
    pub fn finish(
        self,
        model: &dyn Kind,
        limits: &Limits,
        data: Vec<String>,
    ) -> Result<Evaluation, Invalid> {
        let (metrics, baseline) = self.metrics();
        let holds = match &metrics.closure {
            Some(closure) if closure.pulls.is_some() => Holds::Truth,
            Some(_) => Holds::Tracks,
            None => Holds::Updates,
        };
        // With nothing left to evaluate, the gate fails by itself.
        if metrics.tracks > 0 {
            limits.check_tracks(holds, baseline.is_some())?;
        }
        let verdict =
            limits.gate.verdict(&metrics, baseline.as_ref(), &limits.stated_in(GAIN_GATE));
        Ok(Evaluation::new(model, data, verdict, metrics))
    }
}

impl Limits {
    /// Fails if a threshold of the gain is set that needs more than the tracks hold.
    pub fn check_tracks(&self, holds: Holds, has_baseline: bool) -> Result<(), Invalid> {
        let checked = self.gate.check_data(holds, has_baseline, &self.stated_in(GAIN_GATE));
        checked.map_err(|invalid| invalid.within(GAIN_GATE))
    }
}

impl Reported for Metrics {
    const PAGE: &str = include_str!("report.html");

    fn meaning(check: &str) -> &'static str {
        rules::RULES.iter().find(|rule| rule.name == check).map_or("", |rule| rule.meaning)
    }

    fn summary(&self) -> Summary {
        let Accuracy { updates, mse, mse_zeroed, fallback, .. } = self.accuracy;
        let sigma_ratio = self.closure.as_ref().map(|closure| closure.sigma_ratio.p99);
        Summary {
            error: mse,
            card: json!({ "updates": updates, "mse": mse, "mse_zeroed": mse_zeroed, "fallback": fallback, "sigma_ratio": sigma_ratio }),
            headline: self.headline(),
            footnote: Some(self.footnote()),
            warnings: self.warnings(),
            skipped_rows: self.skipped_rows,
            left_out: (self.seen_tracks, "tracks"),
            repeats: (self.repeated_updates, "updates"),
        }
    }

    fn figures(&self, history: &[LossPoint], verdict: &Verdict, _: StageNames) -> Value {
        let mse = verdict.checks.iter().find(|check| check.name == "mse");
        let max_mse = mse.map_or(f64::NAN, |check| check.limit);
        context! {
            training => Serde(figures::training(history, &self.accuracy, max_mse)),
            gains => Serde(figures::gains(&self.accuracy, max_mse)),
            filter => Serde(self.closure.as_ref().map(figures::filter)),
        }
    }
}

impl Metrics {
    fn headline(&self) -> Vec<String> {
        let Accuracy { updates, mse, mse_zeroed, fallback, .. } = self.accuracy;
        if updates == 0 {
            return vec!["there is no 2D update to judge that the model has not trained on".into()];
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

    fn footnote(&self) -> String {
        let Some(closure) = &self.closure else {
            return "not judged inside the filter: these data hold no whole tracks".to_owned();
        };
        let worst = closure.worst_tracks.iter().take(5).map(|worst| worst.track.to_string());
        let worst = Vec::from_iter(worst).join(", ");
        format!("{} tracks filtered with both gains; the worst: {worst}", closure.tracks)
    }

    fn warnings(&self) -> Vec<String> {
        let lost = self.closure.as_ref().map(|closure| closure.lost_exact);
        let tracks = lost.map(|lost| self.effective_tracks + lost).filter(|&n| n < STEADY_TRACKS);
        let few = tracks.map(|tracks| format!("the 99th percentile of {tracks} tracks is rough: it takes {STEADY_TRACKS} to be steady"));
        let doubt = "the model may have trained on some of these tracks. It cannot tell if it is of version 1 and they are \
                     not generated, or if they were generated with its own seed";
        few.into_iter().chain((!self.unseen).then(|| doubt.to_owned())).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tenth_of_the_default_tracks_that_tests_is_a_steady_sample() {
        assert!(gainsmith_datasets::Recipe::default().tracks / 10 >= super::STEADY_TRACKS as u64);
    }
}
