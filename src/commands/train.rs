use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::train;

use super::outcome::Outcome;
use crate::flags::{ConfigFlag, DataFlag, ShapeFlags, TableFlags, TrainFlags, set};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith train --data tracks.safetensors --out mine --widths 24,24,24
  gainsmith train --data table.npz --inputs X --targets Y --out mine

After an interruption, the same command goes on from its checkpoint.")]
pub struct Train {
    #[command(flatten)]
    data: DataFlag,
    /// The folder for model.safetensors
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    config: ConfigFlag,
    /// The seed of the first weights and of the batches
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    train: TrainFlags,
}

impl Train {
    pub fn run(self) -> Result<Outcome> {
        let (mut config, data) = (self.config.read()?, self.data.data());
        self.table.apply(&mut config);
        self.shape.apply(&mut config);
        self.train.apply(&mut config);
        set(&mut config.train.seed, self.seed);
        let trained = train::train(&train::Options { config, data, folder: self.out }, &Terminal)?;
        let (headline, path) = (trained.headline.join("\n"), trained.path.display());
        terminal::print(format!("{headline}\nwrote {path}"))?;
        Ok(Outcome::Passed)
    }
}
