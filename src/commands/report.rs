use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_files::{FolderLock, Outputs};

use super::Outcome;
use crate::delivery::{METRICS_FILE, REPORT_FILE};
use crate::judgement::Judgement;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith report model.safetensors --data states.csv.gz --out report")]
pub struct WriteReport {
    /// The folder for metrics.json and report.html
    #[arg(long, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    #[command(flatten)]
    judgement: Judgement,
}

impl WriteReport {
    /// The report shows the gate's verdict, but only `gate` and `run` fail by it.
    pub fn run(self) -> Result<Outcome> {
        let inputs = self.judgement.inputs();
        let report = self.judgement.report()?;
        let _lock = FolderLock::new(&self.out)?;
        let outputs =
            Outputs::new([METRICS_FILE, REPORT_FILE].map(|file| self.out.join(file)), inputs)?;
        outputs.write([report.json().as_bytes(), report.html().as_bytes()])?;
        terminal::print(format!(
            "{}\n\nwrote the metrics and report to {}",
            report.summary(),
            self.out.display()
        ))?;
        Ok(Outcome::Passed)
    }
}
