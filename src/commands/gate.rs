use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_report::{Metrics, Report, figure};
use gainsmith_surrogate::ModelFile;

use super::Outcome;
use crate::config::ConfigFlag;
use crate::data::{Data, DataFlag};
use crate::flags::GateFlags;
use crate::terminal;

#[derive(Args)]
pub struct Gate {
    /// Print every figure as JSON, as in metrics.json
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    judgement: Judgement,
}

/// A model, data and thresholds: what `gate` and `report` both take.
#[derive(Args)]
pub struct Judgement {
    /// A model.safetensors
    model: PathBuf,
    #[command(flatten)]
    data: DataFlag,
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    gate: GateFlags,
}

impl Gate {
    pub fn run(self) -> Result<Outcome> {
        let report = self.judgement.report()?;
        terminal::print(if self.json {
            report.json().trim_end().to_owned()
        } else {
            summary(&report)
        })?;
        Ok(Outcome::of(report.verdict.passed))
    }
}

impl Judgement {
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.data.data.iter().chain(&self.config.config).chain([&self.model]).cloned().collect()
    }

    pub fn report(self) -> Result<Report> {
        let config = self.config.load(|config| self.gate.apply(config))?;
        let (file, data) = (ModelFile::read(&self.model)?, Data::read(&self.data.data)?);
        let metrics = Metrics::new(file.model(), &data.sets);
        if metrics.seen_tracks > 0 {
            terminal::warn(
                "the model was made from some of these tracks: of those, only the test tracks are judged",
            );
        }
        Ok(Report::new(&file, data.names, metrics, &config.gate))
    }
}

pub fn headline(Metrics { accuracy, .. }: &Metrics) -> String {
    if accuracy.updates == 0 {
        return "there is no 2D update to judge that the model has not trained on".to_owned();
    }
    format!(
        "MSE {} on {} unseen updates ({} with the network zeroed); {:.3}% take the closed form",
        figure(accuracy.mse),
        accuracy.updates,
        figure(accuracy.mse_zeroed),
        100.0 * accuracy.fallback,
    )
}

pub fn summary(Report { metrics, verdict, .. }: &Report) -> String {
    let word = |passed| if passed { "passed" } else { "FAILED" };
    let mut lines = vec![headline(metrics)];
    lines.extend(verdict.checks.iter().map(|check| {
        format!(
            "  {:<18} {:>8}  limit {:>8}  {}",
            check.name,
            figure(check.value),
            figure(check.limit),
            word(check.passed)
        )
    }));
    lines.push(match &metrics.closure {
        Some(closure) => {
            let worst = closure.worst_tracks.iter().take(5).map(|worst| worst.track.to_string());
            format!(
                "  {} tracks filtered with both gains; the worst: {}",
                closure.tracks,
                worst.collect::<Vec<_>>().join(", ")
            )
        }
        None => "  not judged inside the filter: these data hold no whole tracks".to_owned(),
    });
    lines.push(format!("gate {}", word(verdict.passed)));
    lines.join("\n")
}
