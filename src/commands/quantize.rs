use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{Progress, quantize};

use super::Outcome;
use crate::flags::{ConfigFlag, DataFlag, DestinationFlags, TableFlags};
use crate::terminal::Terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith quantize net.pt --data table.csv --inputs a,b,c --targets y --name response
  gainsmith quantize checkpoint.pth --key ema --data inputs.npy --qat-steps 20000

Without --targets the float network's own outputs are the targets. Without --inputs the table
must hold the inputs alone, or the inputs and then the targets.")]
pub struct Quantize {
    /// A .pt, .pth or safetensors file of linear layers, with a ReLU after each but the last
    network: PathBuf,
    /// The state dict to take, if the file holds several
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    data: DataFlag,
    #[command(flatten)]
    destination: DestinationFlags,
    #[command(flatten)]
    config: ConfigFlag,
    /// Steps of quantisation-aware training
    #[arg(long, value_name = "N", default_value_t = 0)]
    qat_steps: u64,
    /// Its peak learning rate
    #[arg(long, value_name = "X", default_value_t = 1e-3)]
    qat_learning_rate: f64,
    #[command(flatten)]
    table: TableFlags,
}

impl Quantize {
    pub fn run(self) -> Result<Outcome> {
        let mut options =
            quantize::Options::new(self.network, self.data.data(), &self.destination.out);
        self.destination.apply(&mut options.destination);
        (options.config, options.key) = (self.config.read()?, self.key);
        (options.qat_steps, options.qat_learning_rate) = (self.qat_steps, self.qat_learning_rate);
        self.table.apply(&mut options.config);

        let delivery = quantize::quantize(&options, &Terminal)?;
        super::run::print(
            &delivery,
            &delivery.evaluation.headline.join("\n"),
            &options.destination,
        )?;
        if !delivery.evaluation.passed() {
            let advice = if self.qat_steps == 0 { ": `--qat-steps 20000` may help" } else { "" };
            Terminal.warn(&format!(
                "`gate` would fail {}{advice}",
                delivery.evaluation.failed_checks().join(", ")
            ));
        }
        Ok(Outcome::of(delivery.header.is_sound()))
    }
}
