use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_files::{FolderLock, Outputs};

use super::Outcome;
use crate::config::ConfigFlag;
use crate::data::DataFlag;
use crate::flags::{ShapeFlags, TrainFlags, set};
use crate::lesson::{self, MODEL_FILE, Made, TableFlags};
use crate::terminal;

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
    /// Of the first weights and of the batches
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
        let config = self.config.load(|config| {
            self.table.apply(config);
            self.shape.apply(config);
            self.train.apply(config);
            set(&mut config.train.seed, self.seed);
        })?;
        let lesson = lesson::load(&config, &self.config, &self.data.data, self.data.skip)?;
        let (_lock, path) = (FolderLock::new(&self.out)?, self.out.join(MODEL_FILE));
        let outputs =
            Outputs::new([path.clone()], self.data.data.iter().chain(&self.config.config))?;
        let made = Made::with_bar(&*lesson, &config, &self.out, config.steps())?;
        outputs.write([made.model.bytes()])?;
        made.drop_checkpoint();
        terminal::print(format!("{}\nwrote {}", made.report.headline(), path.display()))?;
        Ok(Outcome::Passed)
    }
}
