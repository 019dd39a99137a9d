use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::predict::{Depth, Predictor, Rows};
use rayon::prelude::*;

use super::Outcome;
use crate::csv;
use crate::flags::{ColumnFlags, DataFlag};
use crate::terminal::Terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith predict model.safetensors --data updates.csv.gz > gains.csv
  gainsmith predict model.safetensors --data points.npy --inputs 0,1,2")]
pub struct Predict {
    /// A model.safetensors
    model: PathBuf,
    #[command(flatten)]
    data: DataFlag,
    /// Print the network's own codes and outputs, as its ONNX graph takes and gives them
    #[arg(long)]
    network: bool,
    #[command(flatten)]
    columns: ColumnFlags,
}

impl Predict {
    pub fn run(self) -> Result<Outcome> {
        let predictor = Predictor::new(
            self.model,
            if self.network { Depth::Network } else { Depth::Function },
        )?;
        let data = self.columns.of(self.data.data());
        csv::print(
            &predictor.columns(),
            predictor.predict(&data, &Terminal)?.map(|rows| rows.map(lines)),
        )?;
        Ok(Outcome::Passed)
    }
}

fn lines(rows: Rows) -> Vec<String> {
    let [codes, values] = [rows.codes.len(), rows.values.len()].map(|all| all / rows.count.max(1));
    let line = |index: usize| {
        let mut line = String::from_iter(
            rows.codes[index * codes..][..codes].iter().map(|code| format!(",{code}")),
        );
        for (at, &value) in rows.values[index * values..][..values].iter().enumerate() {
            if rows.whole.contains(&at) {
                line += &format!(",{value}");
            } else {
                csv::push_number(&mut line, value, rows.single);
            }
        }
        line.extend(rows.statuses.get(index).into_iter().flat_map(|&status| [",", status]));
        line.split_off(1)
    };
    (0..rows.count).into_par_iter().map(line).collect()
}
