use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::inspect::{Column, LayerInspection, inspect};
use gainsmith_pipeline::{Kind, percent};

use super::outcome::Outcome;
use crate::flags::{ColumnFlags, ReadFlags};
use crate::terminal;
use crate::terminal::Terminal;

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
    read: ReadFlags,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    columns: ColumnFlags,
}

impl Inspect {
    pub fn run(self) -> Result<Outcome> {
        let found = inspect(self.model, &self.columns.of(self.read.data(self.data)), &Terminal)?;
        terminal::print_either(&found.json(), self.json, |_| {
            let (model, layers) = (provenance(&*found.model), table(&found.layers));
            let mut text = format!(
                "{model}\n\nOn {} rows of {}:\n{layers}\n\n{LEGEND}",
                found.rows, found.traced_on
            );
            if !found.budget.is_empty() {
                text += &format!(
                    "\n\nThe parts of the rms error on {}, in each target's units:",
                    found.budget_on
                );
                text.extend(found.budget.iter().map(|budget| format!("\n{}", budget.summary())));
            }
            text
        })?;
        Ok(Outcome::Passed)
    }
}

fn provenance(model: &dyn Kind) -> String {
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
                model.encoding().0,
                network.dp4a_count()
            ),
        ),
    ];
    for (side, columns) in ["input", "target"].into_iter().zip(model.columns().unwrap_or_default())
    {
        lines.extend(columns.iter().map(
            |Column { name, logarithmic, range: [low, high], .. }| {
                let scale = if *logarithmic { ", logarithmic" } else { "" };
                (side.into(), format!("{name}, {low:?} to {high:?}{scale}"))
            },
        ));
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
    let mut tested = card.metrics.clone();
    tested.as_object_mut().map(|figures| figures.remove("budget"));
    lines.push(("tested".into(), tested.to_string()));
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
