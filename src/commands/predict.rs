use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::predict::{Depth, Predictor};

use super::outcome::Outcome;
use crate::flags::{ColumnFlags, DataFlag};
use crate::terminal::Terminal;
use crate::{csv, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith predict model.safetensors --data updates.csv.gz > gains.csv
  gainsmith predict model.safetensors --data points.npy --inputs 0,1,2
  gainsmith predict model.safetensors --data rows.parquet --out scores.parquet")]
pub struct Predict {
    /// A model.safetensors
    model: PathBuf,
    #[command(flatten)]
    data: DataFlag,
    /// Print the bare network's codes and outputs, as its ONNX graph takes and gives them
    #[arg(long)]
    network: bool,
    /// For a model with uncertainties: also print the weight, mean and width of each target's Gaussians
    #[arg(long, conflicts_with = "network")]
    mixture: bool,
    /// Write the rows to this file, as Parquet if it ends in .parquet [default: print them as CSV]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    columns: ColumnFlags,
}

impl Predict {
    pub fn run(self) -> Result<Outcome> {
        let depth = match (self.network, self.mixture) {
            (true, _) => Depth::Network,
            (_, true) => Depth::Mixture,
            _ => Depth::Function,
        };
        let predictor = Predictor::new(self.model, depth)?;
        let data = self.columns.of(self.data.data());
        if let Some(out) = self.out {
            let rows = predictor.write(&data, &out, &Terminal)?;
            terminal::print(format!("wrote {rows} rows to {}", out.display()))?;
        } else {
            let rows = predictor.predict(&data, &Terminal)?.map(|rows| Ok(rows?.cells()));
            csv::print(&predictor.typed_columns(), &[], rows)?;
        }
        Ok(Outcome::Passed)
    }
}
