use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gainsmith_pipeline::fit::Kernel;
use gainsmith_pipeline::{Device, reconstruct};

use super::find::{Find, conclude};
use super::outcome::Outcome;
use crate::flags::unless_exact;
use crate::terminal::Terminal;

#[derive(Args)]
pub struct Reconstruct {
    /// The gain of the last fit: exact, a model.safetensors, or on a GPU an exported header
    #[arg(long, value_name = "exact|MODEL|HEADER", default_value = "exact")]
    gain: PathBuf,
    /// On a GPU, the last fit: covariance, baseline, phased or tuned [default: tuned]
    #[arg(long, value_name = "NAME")]
    kernel: Option<Kernel>,
    /// Also write track_states.csv, with each hit's smoothed state and unbiased residual
    #[arg(long)]
    states: bool,
    /// Also find the primary vertices, and write vertices.csv
    #[arg(long)]
    vertices: bool,
    #[command(flatten)]
    find: Find,
}

impl Reconstruct {
    pub const EXAMPLES: &str = "Examples:
  gainsmith reconstruct --data events --detector silicon --field 2T --out tracks
  gainsmith reconstruct --data events --detector detectors.csv --field 2T --tuning tuning --device cuda --out tracks";

    pub fn run(self) -> Result<Outcome> {
        let mut options = self.find.read()?;
        options.wanted.vertices = self.vertices;
        ensure!(
            options.device != Device::Cpu || self.kernel.is_none(),
            "`--kernel` is for a GPU: add `--device cuda`"
        );
        let (gain, kernel) = (unless_exact(self.gain), self.kernel.unwrap_or_default());
        let last_fit = reconstruct::LastFit { gain, kernel, states: self.states };
        conclude(&reconstruct::reconstruct(&options, &last_fit, &Terminal)?, options.shard)
    }
}
