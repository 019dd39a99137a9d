use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{Precision, Progress, quantize};

use super::outcome::Outcome;
use crate::flags::{ConfigFlag, DataFlag, DestinationFlags, TableFlags, named};
use crate::terminal::Terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith quantize net.onnx --data table.parquet --inputs a,b,c --targets y --name response
  gainsmith quantize tagger.onnx --data rows.csv --inputs a,b,c --label is_true --efficiency 0.99
  gainsmith quantize forest.json --data rows.csv --cuts cuts.csv
  gainsmith quantize checkpoint.pth --key ema --activations tanh --data inputs.npy

A final sigmoid or softmax makes a classifier. Without --targets or --label the network's own
outputs stand for them. Without --inputs the table must hold the inputs alone, or the inputs and
then the targets.

A state dict records neither activations nor wiring. It is taken if --targets or --label confirm
its reading, or if its keys are a Sequential's and --activations is given. The command exits 1 if
the header does not verify, or is too far from your network.")]
pub struct Quantize {
    /// ONNX, a file of `torch.save`, safetensors, XGBoost's JSON or LightGBM's text
    network: PathBuf,
    /// The state dict to take if the file holds several, or the only output of a graph that is wanted
    #[arg(long)]
    key: Option<String>,
    /// What follows the layers of a state dict, such as tanh or bn+relu,relu,sigmoid
    #[arg(long, value_name = "LIST")]
    activations: Option<quantize::Activations>,
    #[command(flatten)]
    data: DataFlag,
    #[command(flatten)]
    destination: DestinationFlags,
    #[command(flatten)]
    config: ConfigFlag,
    /// auto takes the cheapest mixture that is within the limit [default: auto, or int8 if its training is stated]
    #[arg(long, value_name = "auto|int8|fp16|fp32", value_parser = named::<Precision>)]
    precision: Option<Precision>,
    /// Distil the model into ReLU layers of these widths [default: it keeps its own]
    #[arg(long, value_name = "N,N,N", value_delimiter = ',')]
    widths: Option<Vec<usize>>,
    /// The steps in float of a distillation
    #[arg(long, value_name = "N")]
    float_steps: Option<u64>,
    /// Steps of quantisation-aware training [default: only if rounding costs too much]
    #[arg(long, value_name = "N")]
    qat_steps: Option<u64>,
    /// The peak learning rate in quantisation-aware training [default: 0.001, or 0.0003 for a classifier]
    #[arg(long, value_name = "X")]
    qat_learning_rate: Option<f64>,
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
        (options.activations, options.widths) = (self.activations, self.widths);
        (options.float_steps, options.precision) = (self.float_steps, self.precision);
        self.table.apply(&mut options.config);

        let result = quantize::quantize(&options, &Terminal)?;
        super::run::print(&result, &result.evaluation.headline.join("\n"), &options.destination)?;
        if !result.evaluation.passed() {
            let failed = result.evaluation.failed_checks().join(", ");
            let helps = self.precision != Some(Precision::Auto) && !result.evaluation.is_faithful();
            let advice = if helps { ": `--precision auto` may help" } else { "" };
            Terminal.warn(&format!("`gate` would fail {failed}{advice}"));
        }
        Ok(Outcome::of(result.header.is_sound() && result.evaluation.is_faithful()))
    }
}
