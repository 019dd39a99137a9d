//! The end that `run` and `quantize` share: a model becomes a verified header, and four files.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use gainsmith_files::{FolderLock, Outputs};
use gainsmith_kernels::{Error, Target};
use serde_json::json;

use crate::commands::verify;
use crate::config::Config;
use crate::device::Device;
use crate::header::NameFlag;
use crate::lesson::{Lesson, MODEL_FILE, Made};
use crate::terminal;

pub const METRICS_FILE: &str = "metrics.json";
pub const REPORT_FILE: &str = "report.html";

#[derive(Args)]
pub struct DeliveryFlags {
    /// The folder for model.safetensors, NAME.cuh, metrics.json and report.html
    #[arg(long, value_name = "DIR", default_value = "out")]
    pub out: PathBuf,
    #[command(flatten)]
    name: NameFlag,
    /// Where to verify the header: cpu, cuda, cuda:N, or auto for a GPU if there is one
    #[arg(long, default_value = "auto")]
    device: Device,
}

pub struct Delivered {
    pub made: Made,
    /// False if the header failed, or a compiler refused it. Having no compiler is not its fault.
    pub sound: bool,
    /// What became of the header.
    pub summary: String,
}

impl DeliveryFlags {
    /// Only a GPU that was asked for must be there.
    pub fn target(&self) -> Result<Result<Target, Error>> {
        match self.device.open() {
            Err(missing) if matches!(self.device, Device::Cuda(_)) => Err(missing.into()),
            target => Ok(target),
        }
    }

    /// Trains for so many `steps`, verifies and writes. No output may be one of `inputs`.
    pub fn deliver(
        &self,
        lesson: &dyn Lesson,
        config: &Config,
        steps: u64,
        target: Result<Target, Error>,
        inputs: Vec<PathBuf>,
    ) -> Result<Delivered> {
        let header_file = format!("{}.cuh", self.name.or_default(config.table.is_used()));
        let paths =
            [MODEL_FILE, &header_file, METRICS_FILE, REPORT_FILE].map(|file| self.out.join(file));
        let (_lock, outputs) = (FolderLock::new(&self.out)?, Outputs::new(paths, inputs)?);

        let mut made = Made::with_bar(lesson, config, &self.out, steps)?;
        let header = self.name.header(&made.model);
        terminal::note("verifying the header");
        let verified = match target {
            Ok(target) => lesson
                .verify(&target, &made.model, &header)
                .context("the model is not of its data's kind")?,
            Err(why) => Err(why),
        };
        let (sound, summary, verification) = match verified {
            Ok(verification) => {
                (verification.passed, verify::summary(&verification), json!(verification))
            }
            Err(why) => (
                matches!(why, Error::Unavailable(_)),
                format!("header not verified: {why}"),
                json!({ "passed": false, "device": null, "reason": why.to_string() }),
            ),
        };
        made.report.set_verification(verification);
        let (json, html) = (made.report.json(), made.report.html());
        outputs.write([
            made.model.bytes(),
            header.text().as_bytes(),
            json.as_bytes(),
            html.as_bytes(),
        ])?;
        made.drop_checkpoint();
        Ok(Delivered { made, sound, summary })
    }

    pub fn receipt(&self) -> String {
        format!("wrote the model, header, metrics and report to {}", self.out.display())
    }
}
