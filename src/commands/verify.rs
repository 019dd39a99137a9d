use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use gainsmith_export::Name;
use gainsmith_kernels::{Header, Verification, verify};
use gainsmith_report::figure;
use gainsmith_surrogate::ModelFile;

use super::Outcome;
use crate::data::{Data, DataFlag, updates};
use crate::device::Device;
use crate::terminal;

#[derive(Args)]
pub struct Verify {
    /// A model.safetensors
    model: PathBuf,
    #[command(flatten)]
    data: DataFlag,
    /// Where to run the header
    #[arg(long, value_enum, default_value_t = Device::Auto)]
    device: Device,
    /// Check this header, and not the one that `export` would write
    #[arg(long, value_name = "FILE")]
    header: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub fn run(self) -> Result<Outcome> {
        let (file, data) = (ModelFile::read(&self.model)?, Data::read(&self.data.data)?);
        let header = self
            .header
            .as_deref()
            .map_or_else(|| Ok(Header::export(&file, &Name::default())), Header::read)?;
        let verification = verify(&self.device.open()?, &file, &header, &updates(data.tracks()))
            .with_context(|| self.header.as_ref().unwrap_or(&self.model).display().to_string())?;
        terminal::print(if self.json {
            serde_json::to_string_pretty(&verification)?
        } else {
            summary(&verification)
        })?;
        Ok(Outcome::of(verification.passed))
    }
}

pub fn summary(v: &Verification) -> String {
    if !v.same_model {
        return "header FAILED: it was exported from another model".to_owned();
    }
    let outcome = if v.passed { "verified" } else { "FAILED" };
    let place = if v.device == "cuda" { "the GPU" } else { "the CPU, not on a GPU" };
    [
        format!("header {outcome} on {place}: {}", v.device_name),
        format!(
            "  network: {} mismatches on {} inputs from the data and {} random ones",
            v.mismatches, v.data_inputs, v.random_inputs
        ),
        format!(
            "  gain():  {} mismatches on {} updates, in float and double",
            v.gain_mismatches, v.updates
        ),
        format!(
            "  tables:  {}",
            if v.same_tables { "the model's" } else { "a weight or bias differs from the model's" }
        ),
        format!("  MSE of its gains against the analytic ones: {}", figure(v.mse)),
    ]
    .join("\n")
}
