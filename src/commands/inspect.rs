use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gainsmith_datasets::{Generator, Recipe, Shard};
use gainsmith_report::{LayerInspection, inspect, percent};
use gainsmith_surrogate::AnyModel;
use gainsmith_surrogate::table::Column;
use serde_json::json;

use super::Outcome;
use crate::data::{self, Data, SkipFlag, updates};
use crate::table::ColumnFlags;
use crate::terminal;

const GENERATED_TRACKS: u64 = 2000;
/// The most rows that are looked at, spread evenly over the data.
const ROWS: usize = 10_000;

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith inspect out/model.safetensors --data states.csv.gz")]
pub struct Inspect {
    /// A model.safetensors
    model: PathBuf,
    /// The data to trace it on [default: generated tracks, or random points of a table's ranges]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    data: Vec<PathBuf>,
    #[command(flatten)]
    skip: SkipFlag,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    columns: ColumnFlags,
}

impl Inspect {
    pub fn run(self) -> Result<Outcome> {
        let model = AnyModel::read(&self.model)?;
        self.columns.refuse_unless_table(&model)?;
        let (network, (codes, origin)) = (model.networks().integer, self.codes(&model)?);
        ensure!(!codes.is_empty(), "{origin}: the network takes none of these updates");
        let rows = codes.chunks(network.inputs());
        let rows = Vec::from_iter(rows.clone().step_by(rows.len().div_ceil(ROWS)));
        let (layers, card) = (inspect(model.networks(), &rows.concat()), model.card());
        terminal::print(if self.json {
            serde_json::to_string_pretty(&json!({
                "model_sha256": model.sha256(),
                "encoding": model.encoding_name(),
                "encoding_parameters": model.encoding_json(),
                "dp4a": network.dp4a_count(),
                "scales": network.scales(),
                "card": { "config": card.config, "seed": card.seed, "data": card.data, "metrics": card.metrics },
                "rows": rows.len(),
                "traced_on": origin,
                "layers": layers,
            }))?
        } else {
            format!(
                "{}\n\nOn {} rows of {origin}:\n{}\n\n{LEGEND}",
                provenance(&model),
                rows.len(),
                table(&layers)
            )
        })?;
        Ok(Outcome::Passed)
    }

    /// With what they come from.
    fn codes(&self, model: &AnyModel) -> Result<(Vec<u8>, String)> {
        let (mut codes, given) = (Vec::new(), !self.data.is_empty());
        let origin = match model {
            AnyModel::Gain(file) => {
                let mut recipe = Recipe::default();
                (recipe.tracks, recipe.seed) = (GENERATED_TRACKS, u64::MAX);
                let data = if given {
                    Data::read(&self.data, self.skip.bad_rows())?
                } else {
                    Data::generate(&Generator::new(&recipe, Shard::WHOLE)?)?
                };
                let taken = updates(data.tracks())
                    .into_iter()
                    .filter_map(|(state, hit)| file.model().surrogate.infer(state, hit));
                taken.for_each(|(encoded, _)| codes.extend(encoded.codes()));
                "tracks of the default recipe"
            }
            AnyModel::Table(file) => {
                let scaling = file.function().scaling();
                let inputs = if given {
                    self.columns.read_inputs(file, &self.data, self.skip.bad_rows())?
                } else {
                    scaling.random_inputs(ROWS)
                };
                for row in inputs.chunks(scaling.inputs().len()) {
                    scaling.encode(row, &mut codes);
                }
                "random points of the trained ranges"
            }
        };
        Ok((codes, if given { data::names(&self.data).join(", ") } else { origin.to_owned() }))
    }
}

fn provenance(model: &AnyModel) -> String {
    let (network, card) = (model.networks().integer, model.card());
    let widths: String =
        network.layers().iter().map(|layer| format!(" → {}", layer.outputs())).collect();
    let mut lines = vec![
        ("sha256".to_owned(), model.sha256()),
        (
            "network".into(),
            format!(
                "{}{widths}, {} encoding, {} dp4a",
                network.inputs(),
                model.encoding_name(),
                network.dp4a_count()
            ),
        ),
    ];
    if let AnyModel::Table(file) = model {
        let scaling = file.function().scaling();
        for (side, columns) in [("input", scaling.inputs()), ("target", scaling.targets())] {
            lines.extend(columns.iter().map(
                |Column { name, logarithmic, range: [low, high], .. }| {
                    (
                        side.into(),
                        format!(
                            "{name}, {low:?} to {high:?}{}",
                            if *logarithmic { ", logarithmic" } else { "" }
                        ),
                    )
                },
            ));
        }
    }
    let settings =
        card.config.as_object().into_iter().flatten().filter(|(_, table)| !table.is_null());
    lines.extend(settings.map(|(name, table)| (name.clone(), table.to_string())));
    lines.extend(
        card.data
            .as_array()
            .into_iter()
            .flatten()
            .map(|origin| ("data".into(), origin.to_string())),
    );
    lines.push(("tested".into(), card.metrics.to_string()));
    Vec::from_iter(lines.iter().map(|(key, value)| format!("{key:<10} {value}"))).join("\n")
}

const LEGEND: &str = "\
Saturated are the weights at ±127 and the activations that are cut off at 255. Both errors are an
rms at the network's outputs, over their standard deviation. The activation error is what rounding
this layer's activations alone adds to the model. The PTQ error is against the float network, with
this layer and those before it quantised and no QAT: where it jumps, a layer lost most.";

fn table(layers: &[LayerInspection]) -> String {
    let row = |cells: [&str; 9]| {
        let padded = cells
            .iter()
            .zip([5, 10, 6, 18, 9, 12, 5, 11, 8])
            .map(|(cell, width)| format!("{cell:>width$}"));
        Vec::from_iter(padded).join(" ")
    };
    let mut lines = vec![
        row(["", "", "", "", "saturated", "saturated", "", "activation", "PTQ"]),
        row([
            "layer",
            "shape",
            "dp4a",
            "scales",
            "weights",
            "activations",
            "dead",
            "error",
            "error",
        ]),
    ];
    lines.extend(layers.iter().enumerate().map(|(index, layer)| {
        let LayerInspection { shape: [inputs, outputs], scales: [low, high], .. } = layer;
        row([
            &index.to_string(),
            &format!("{inputs} → {outputs}"),
            &layer.dp4a.to_string(),
            &format!("{low:.1e} – {high:.1e}"),
            &percent(layer.saturated_weights),
            &percent(layer.saturated_activations),
            &layer.dead_neurons.to_string(),
            &percent(layer.activation_error),
            &percent(layer.ptq_error),
        ])
    }));
    lines.join("\n")
}
