use std::fmt::{LowerExp, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_datasets::Track;
use gainsmith_surrogate::table::TableFile;
use gainsmith_surrogate::{AnyModel, Surrogate};
use rayon::prelude::*;

use super::Outcome;
use crate::csv::Csv;
use crate::data::{self, DataFlag};
use crate::table::{self, ColumnFlags, Needs};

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
        let model = AnyModel::read(&self.model)?;
        self.columns.refuse_unless_table(&model)?;
        let mut csv = Csv::new(self.column_names(&model));
        match &model {
            AnyModel::Gain(file) => {
                let rows = |track: &Track| self.gains(&file.model().surrogate, track);
                for reader in self.data.readers() {
                    data::for_each_chunk(reader?, |tracks| {
                        csv.print(tracks.par_iter().flat_map_iter(rows).collect())
                    })?;
                }
            }
            AnyModel::Table(file) => {
                for path in &self.data.data {
                    let rows =
                        self.columns.open(file, path, Needs::Inputs, self.data.skip.bad_rows())?;
                    table::for_each_chunk(rows, |inputs| csv.print(self.outputs(file, inputs)))?;
                }
            }
        }
        csv.print(Vec::new())?;
        Ok(Outcome::Passed)
    }

    fn column_names(&self, model: &AnyModel) -> Vec<String> {
        let network = model.networks().integer;
        let numbered = |name, count| (0..count).map(move |index| format!("{name}{index}"));
        match model {
            _ if self.network => numbered("code", network.inputs())
                .chain(numbered("output", network.outputs()))
                .collect(),
            AnyModel::Gain(_) => {
                (0..12).map(|index| format!("k{}{}", index / 2, index % 2)).collect()
            }
            AnyModel::Table(file) => {
                let targets = file.function().scaling().targets().iter();
                targets.map(|column| column.name.clone()).chain(["status".into()]).collect()
            }
        }
    }

    /// An update that takes the closed form has no row of the network's.
    fn gains(&self, surrogate: &Surrogate, track: &Track) -> Vec<String> {
        let row = |(state, hit)| {
            if self.network {
                return surrogate
                    .infer(state, hit)
                    .map(|(encoded, outputs)| network_row(encoded.codes(), &outputs));
            }
            Some(cells(surrogate.evaluate(state, hit).1.transpose().as_slice()))
        };
        track.problems().filter_map(row).collect()
    }

    fn outputs(&self, file: &TableFile, inputs: &[f64]) -> Vec<String> {
        let (scaling, network) = (file.function().scaling(), file.function().network());
        let (inputs, mut codes) =
            (Vec::from_iter(inputs.iter().map(|&value| value as f32)), Vec::new());
        let statuses = Vec::from_iter(
            inputs.chunks(scaling.inputs().len()).map(|row| scaling.encode(row, &mut codes)),
        );
        let mut outputs = vec![0.0; statuses.len() * network.outputs()];
        network.infer_batch(&codes, &mut outputs);
        if self.network {
            let rows =
                codes.par_chunks(network.inputs()).zip(outputs.par_chunks(network.outputs()));
            return rows.map(|(codes, outputs)| network_row(codes, outputs)).collect();
        }
        scaling.decode(&mut outputs);
        let rows = outputs.par_chunks(network.outputs()).zip(statuses);
        rows.map(|(outputs, status)| format!("{},{}", cells(outputs), status.name())).collect()
    }
}

fn network_row(codes: &[u8], outputs: &[f32]) -> String {
    codes.iter().map(|code| format!("{code},")).collect::<String>() + &cells(outputs)
}

/// The shortest text that reads back as the same numbers.
fn cells(numbers: &[impl LowerExp]) -> String {
    let mut text = String::new();
    for number in numbers {
        let _ = write!(text, "{number:e},");
    }
    text.pop();
    text
}
