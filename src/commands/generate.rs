use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{Shard, generate};

use super::outcome::Outcome;
use crate::flags::{ConfigFlag, GenerateFlags, set};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith generate --tracks 100000 --seed 1 --field 2T --out tracks.safetensors

After an interruption, the same command goes on from the folder FILE.partial.")]
pub struct Generate {
    /// The dataset file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    config: ConfigFlag,
    /// The same seed gives the same bytes on any number of threads
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Make only part I of N of the tracks, counting from 0
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: Shard,
    #[command(flatten)]
    generate: GenerateFlags,
}

impl Generate {
    pub fn run(self) -> Result<Outcome> {
        let mut options =
            generate::Options { config: self.config.read()?, shard: self.shard, out: self.out };
        self.generate.apply(&mut options.config);
        set(&mut options.config.generate.seed, self.seed);
        let tracks = generate::generate(&options, &Terminal)?;
        terminal::print(format!("wrote {tracks} tracks to {}", options.out.display()))?;
        Ok(Outcome::Passed)
    }
}
