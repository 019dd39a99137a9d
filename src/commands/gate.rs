use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::gate;

use super::outcome::Outcome;
use crate::flags::{ChainFlags, ColumnFlags, ConfigFlag, DataFlag, GateFlags};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith gate model.safetensors --data states.csv.gz --max-mse 1e-5
  gainsmith gate new.safetensors --baseline old.safetensors --data table.csv --config gate.toml \\
      --junit gate.xml --markdown gate.md
  gainsmith gate model.safetensors --data rows.csv --against net.onnx
  gainsmith gate tuning/selector.safetensors --data events --detector detectors.csv --field 2T --tuning tuning")]
pub struct Gate {
    /// Print every figure as JSON, as in metrics.json
    #[arg(long)]
    json: bool,
    /// Also write the checks as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the checks as a Markdown summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
}

impl Gate {
    pub fn run(self) -> Result<Outcome> {
        let mut options = self.subject.options()?;
        (options.junit, options.markdown) = (self.junit, self.markdown);
        let evaluation = gate::gate(&options, &Terminal)?;
        let text =
            if self.json { evaluation.json().trim_end().into() } else { evaluation.summary() };
        terminal::print(text)?;
        Ok(Outcome::of(evaluation.passed()))
    }
}

/// What `gate` and `report` both take.
#[derive(Args)]
pub(super) struct Subject {
    /// A model.safetensors
    model: PathBuf,
    #[command(flatten)]
    data: DataFlag,
    /// An earlier model, which this one may not be much worse than
    #[arg(long, value_name = "MODEL")]
    baseline: Option<PathBuf>,
    /// Your own file of the model that this one was imported from. Checks only that the header follows it
    #[arg(long, value_name = "SOURCE", conflicts_with_all = ["baseline", "targets", "label", "weight"])]
    against: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    columns: ColumnFlags,
    #[command(flatten)]
    gate: GateFlags,
    #[command(flatten)]
    chain: ChainFlags,
}

impl Subject {
    pub fn options(self) -> Result<gate::Options> {
        let mut options = gate::Options::new(self.model, self.columns.of(self.data.data()));
        (options.config, options.baseline) = (self.config.read()?, self.baseline);
        options.against = self.against;
        options.chain = self.chain.read(&options.config)?;
        self.gate.apply(&mut options.config, options.chain.is_some());
        Ok(options)
    }
}
