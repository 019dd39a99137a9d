use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_files::Outputs;

use super::{Outcome, gate};
use crate::config::ConfigFlag;
use crate::data::{Data, DataFlag};
use crate::flags::{TrainFlags, set};
use crate::terminal;
use crate::training::{MODEL_FILE, make_model};

#[derive(Args)]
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
    train: TrainFlags,
}

impl Train {
    pub fn run(self) -> Result<Outcome> {
        let config = self.config.load(|config| {
            self.train.apply(config);
            set(&mut config.train.seed, self.seed);
        })?;
        let (data, path) = (Data::read(&self.data.data)?, self.out.join(MODEL_FILE));
        let outputs =
            Outputs::new([path.clone()], self.data.data.iter().chain(&self.config.config))?;
        let (file, metrics) = make_model(&config, &data, false)?;
        outputs.write([file.bytes()])?;
        terminal::print(format!("{}\nwrote {}", gate::headline(&metrics), path.display()))?;
        Ok(Outcome::Passed)
    }
}
