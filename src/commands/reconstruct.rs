use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gainsmith_pipeline::fit::Kernel;
use gainsmith_pipeline::{Device, reconstruct};

use super::Outcome;
use super::find::{Find, conclude};
use crate::flags::{set, unless_exact};
use crate::terminal::Terminal;

#[derive(Args)]
pub struct Reconstruct {
    /// Of the last fit: exact, a model.safetensors, or on a GPU an exported header
    #[arg(long, value_name = "exact|MODEL|HEADER", default_value = "exact")]
    gain: PathBuf,
    /// On a GPU, the last fit: covariance, baseline, phased or tuned [default: tuned]
    #[arg(long, value_name = "NAME")]
    kernel: Option<Kernel>,
    /// Also write track_states.csv, with each hit's smoothed state and unbiased residual
    #[arg(long)]
    states: bool,
    #[command(flatten)]
    find: Find,
}

impl Reconstruct {
    pub const EXAMPLES: &str = "Examples:
  gainsmith reconstruct --data events --detector silicon --field 2T --out tracks
  gainsmith reconstruct --data events --detector detectors.csv --field 2T --tuning tuning --device cuda --out tracks";

    pub fn run(self) -> Result<Outcome> {
        let mut options = reconstruct::Options::from(self.find.read()?);
        ensure!(
            options.find.device != Device::Cpu || self.kernel.is_none(),
            "`--kernel` is for a GPU: add `--device cuda`"
        );
        (options.gain, options.states) = (unless_exact(self.gain), self.states);
        set(&mut options.kernel, self.kernel);
        conclude(&reconstruct::reconstruct(&options, &Terminal)?, options.find.shard)
    }
}
