use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::gate;

use super::gate::Subject;
use super::outcome::Outcome;
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith report model.safetensors --data states.csv.gz --out report")]
pub struct WriteReport {
    /// The folder for metrics.json and report.html
    #[arg(long, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    #[command(flatten)]
    subject: Subject,
}

impl WriteReport {
    pub fn run(self) -> Result<Outcome> {
        let mut options = self.subject.options()?;
        options.report = Some(self.out.clone());
        let (summary, out) = (gate::gate(&options, &Terminal)?.summary(), self.out.display());
        terminal::print(format!("{summary}\n\nwrote the metrics and report to {out}"))?;
        // The report shows the gate's verdict, but only `gate` and `run` fail by it.
        Ok(Outcome::Passed)
    }
}
