//! A report of either kind, and the words in which the terminal and CI tell of it.

use gainsmith_report::{Figures, Metrics, Report, figure, percent, table};
use serde_json::Value;

pub trait Judged: Send {
    fn passed(&self) -> bool;
    /// The MSE of a gain, or the worst rms error of a table.
    fn error(&self) -> f64;
    fn failed_checks(&self) -> Vec<String>;
    fn set_verification(&mut self, verification: Value);
    /// The accuracy, without the gate.
    fn headline(&self) -> String;
    fn summary(&self) -> String;
    fn json(&self) -> String;
    fn html(&self) -> String;
    fn junit(&self) -> String;
    fn markdown(&self) -> String;
}

/// What differs between the two kinds.
trait Described: Figures<Name: Send> + Send {
    fn error(&self) -> f64;
    fn skipped_rows(&self) -> usize;
    fn headline(&self) -> Vec<String>;
    fn footnote(&self) -> Option<String>;
}

fn headline(metrics: &impl Described) -> Vec<String> {
    let skipped = (metrics.skipped_rows() > 0)
        .then(|| format!("bad rows skipped: {}", metrics.skipped_rows()));
    metrics.headline().into_iter().chain(skipped).collect()
}

impl<M: Described> Judged for Report<M> {
    fn passed(&self) -> bool {
        self.verdict.passed
    }

    fn error(&self) -> f64 {
        self.metrics.error()
    }

    fn failed_checks(&self) -> Vec<String> {
        self.verdict
            .checks
            .iter()
            .filter(|check| !check.passed)
            .map(|check| check.name.to_string())
            .collect()
    }

    fn set_verification(&mut self, verification: Value) {
        self.verification = verification;
    }

    fn headline(&self) -> String {
        headline(&self.metrics).join("\n")
    }

    fn summary(&self) -> String {
        let word = |passed| if passed { "passed" } else { "FAILED" };
        let mut lines = headline(&self.metrics);
        lines.extend(self.verdict.checks.iter().map(|check| {
            let baseline = check.baseline.map(|value| format!("  (baseline {})", figure(value)));
            format!(
                "  {:<18} {:>8}  limit {:>8}  {}{}",
                check.name.to_string(),
                figure(check.value),
                figure(check.limit),
                word(check.passed),
                baseline.unwrap_or_default()
            )
        }));
        lines.extend(self.metrics.footnote().map(|text| format!("  {text}")));
        lines.push(format!("gate {}", word(self.verdict.passed)));
        lines.join("\n")
    }

    fn json(&self) -> String {
        self.json()
    }

    fn html(&self) -> String {
        self.html()
    }

    fn junit(&self) -> String {
        self.verdict.junit("gainsmith gate")
    }

    fn markdown(&self) -> String {
        let subject = format!("Model {} on {}", &self.model_sha256[..12], self.data.join(", "));
        let lines =
            [subject].into_iter().chain(headline(&self.metrics)).chain(self.metrics.footnote());
        self.verdict
            .markdown("gainsmith gate", &Vec::from_iter(lines.map(|line| line.trim().to_owned())))
    }
}

impl Described for Metrics {
    fn error(&self) -> f64 {
        self.accuracy.mse
    }

    fn skipped_rows(&self) -> usize {
        self.skipped_rows
    }

    fn headline(&self) -> Vec<String> {
        let accuracy = &self.accuracy;
        if accuracy.updates == 0 {
            return vec![
                "there is no 2D update to judge that the model has not trained on".to_owned(),
            ];
        }
        vec![format!(
            "MSE {} on {} unseen updates ({} with the network zeroed); {} take the closed form",
            figure(accuracy.mse),
            accuracy.updates,
            figure(accuracy.mse_zeroed),
            percent(accuracy.fallback),
        )]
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
            "{} tracks filtered with both gains; the worst: {}. The first state's σ ratio is {}",
            closure.tracks,
            worst.join(", "),
            figure(closure.first_sigma_ratio.p99)
        ))
    }
}

impl Described for table::Metrics {
    fn error(&self) -> f64 {
        self.rms
    }

    fn skipped_rows(&self) -> usize {
        self.skipped_rows
    }

    fn headline(&self) -> Vec<String> {
        let rows = format!(
            "{} unseen rows, {} of them outside the trained range",
            self.rows,
            percent(self.outside)
        );
        let outputs = self.outputs.iter().map(|table::Output { name, rms, rms_by_stage, error, .. }| {
            let [rms, float, error] = [*rms, rms_by_stage.float, *error].map(percent);
            format!("{name}: rms error {rms} of its range ({float} before quantisation), at worst {error}")
        });
        [rows].into_iter().chain(outputs).collect()
    }

    fn footnote(&self) -> Option<String> {
        None
    }
}
