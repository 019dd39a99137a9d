use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::merge::{Merged, merge};

use super::outcome::Outcome;
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith reconstruct --data events --detector silicon --field 2T --shard 0/2 --out shards/0
  gainsmith reconstruct --data events --detector silicon --field 2T --shard 1/2 --out shards/1
  gainsmith merge shards/* --out tracks")]
pub struct Merge {
    /// The folder that each shard of a simulate, a find, a reconstruct or a sweep wrote
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,
    /// The folder for what one machine would have written
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Merge {
    pub fn run(self) -> Result<Outcome> {
        let out = self.out.display();
        let (summary, passed) = match merge(&self.shards, &self.out, &Terminal)? {
            Merged::Events { count, hits } => {
                (format!("wrote {count} events with {hits} hits to {out}"), true)
            }
            Merged::Tracks(report) => return super::find::conclude(&report, None),
            Merged::Sweep(findings) => {
                (super::sweep::summary(&findings, &self.out), findings.cheapest.is_some())
            }
        };
        terminal::print(summary).map(|()| Outcome::of(passed))
    }
}
