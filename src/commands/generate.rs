use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_datasets::Shard;
use gainsmith_files::Outputs;

use super::Outcome;
use crate::config::ConfigFlag;
use crate::flags::{GenerateFlags, set};
use crate::terminal;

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
        let config = self.config.load(|config| {
            self.generate.apply(config);
            set(&mut config.generate.seed, self.seed);
        })?;
        let generator = self.config.generator(&config, self.shard)?;
        Outputs::new([self.out.clone()], self.config.inputs(&config))?;
        let bar = terminal::progress_bar(generator.tracks());
        let mut begun = false;
        generator.write(&self.out, |done| {
            if !std::mem::replace(&mut begun, true) && done > 0 {
                bar.suspend(|| terminal::note(format!("resuming after {done} tracks")));
            }
            bar.set_position(done);
        })?;
        drop(bar);
        terminal::print(format!("wrote {} tracks to {}", generator.tracks(), self.out.display()))?;
        Ok(Outcome::Passed)
    }
}
