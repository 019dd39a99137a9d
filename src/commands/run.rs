use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::Outcome;
use crate::config::ConfigFlag;
use crate::data::SkipFlag;
use crate::delivery::{Delivered, DeliveryFlags};
use crate::flags::{GateFlags, GenerateFlags, ShapeFlags, TrainFlags, set};
use crate::lesson::{self, TableFlags};
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith run --detector mine.toml --field 3T
  gainsmith run --data states.csv.gz --out mine
  gainsmith run --data table.csv --inputs a,b,c --targets y,z --log a --name response")]
pub struct Run {
    #[command(flatten)]
    config: ConfigFlag,
    /// Train on these datasets, `states` files, `updates` logs or tables, and generate nothing
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "GenerateFlags")]
    data: Vec<PathBuf>,
    #[command(flatten)]
    skip: SkipFlag,
    #[command(flatten)]
    delivery: DeliveryFlags,
    /// Seeds both the tracks and the training
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    generate: GenerateFlags,
    #[command(flatten)]
    shape: ShapeFlags,
    #[command(flatten)]
    train: TrainFlags,
    #[command(flatten)]
    gate: GateFlags,
}

impl Run {
    pub fn run(self) -> Result<Outcome> {
        let config = self.config.load(|config| {
            self.table.apply(config);
            self.generate.apply(config);
            self.shape.apply(config);
            self.train.apply(config);
            self.gate.apply(config);
            set(&mut config.generate.seed, self.seed);
            set(&mut config.train.seed, self.seed);
        })?;
        // Whatever can fail is tried before the minutes of training.
        self.gate.check_kind(config.table.is_used())?;
        let target = self.delivery.target()?;
        let lesson = lesson::load(&config, &self.config, &self.data, self.skip)?;
        let inputs = [self.data, self.config.inputs(&config)].concat();
        let Delivered { made, sound, summary } =
            self.delivery.deliver(&*lesson, &config, config.steps(), target, inputs)?;
        terminal::print(format!(
            "{summary}\n\n{}\n\n{}",
            made.report.summary(),
            self.delivery.receipt()
        ))?;
        Ok(Outcome::of(sound && made.report.passed()))
    }
}
