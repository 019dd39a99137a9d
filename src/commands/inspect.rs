use std::iter::zip;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::inspect::{
    Column, GraphLayer, Inspection, LayerInspection, Layers, Structure, inspect,
};
use gainsmith_pipeline::{Kind, figure, percent};

use super::outcome::Outcome;
use crate::flags::{ColumnFlags, ReadFlags};
use crate::terminal::{self, Terminal};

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
        terminal::print_either(&found.json(), self.json, |_| text(&found))?;
        Ok(Outcome::Passed)
    }
}

fn text(Inspection { model, rows, traced_on, layers, budget, budget_on }: &Inspection) -> String {
    let mut text = provenance(&**model);
    let traced = match layers {
        Layers::Int8(layers) => Some((table(layers), LEGEND)),
        Layers::Graph(layers) => (!layers.is_empty()).then(|| (graph_table(layers), GRAPH_LEGEND)),
    };
    text.extend(traced.map(|(layers, legend)| {
        format!("\n\nOn {rows} rows of {traced_on}:\n{layers}\n\n{legend}")
    }));
    if !budget.is_empty() {
        text += &format!("\n\nThe parts of the rms error on {budget_on}, in each target's units:");
        text.extend(budget.iter().map(|budget| format!("\n{}", budget.summary())));
    }
    text
}

fn provenance(model: &dyn Kind) -> String {
    let (structure, card) = (Structure::of(model), model.card());
    let widths = Vec::from_iter(structure.shape.iter().map(usize::to_string)).join(" → ");
    let mut lines = Vec::new();
    let mut add = |key: &str, value: String| lines.push(format!("{key:<10} {value}"));
    add("sha256", model.sha256());
    match structure.precisions {
        Some(_) => add("model", structure.words.clone()),
        None => add(
            "network",
            format!("{widths}, {} encoding, {} dp4a", model.encoding().0, structure.dp4a),
        ),
    }
    structure.cost_in_words().into_iter().for_each(|cost| add("cost", cost));
    for (side, columns) in zip(["input", "target"], model.columns().unwrap_or_default()) {
        for Column { name, logarithmic, range: [low, high], .. } in columns {
            let scale = if *logarithmic { ", logarithmic" } else { "" };
            add(side, format!("{name}, {low:?} to {high:?}{scale}"));
        }
    }
    for (target, count) in zip(model.columns().unwrap_or_default()[1], model.components()) {
        let plural = if *count == 1 { "" } else { "s" };
        add("σ", format!("{}, from {count} Gaussian{plural}", target.sigma_name()));
    }
    let settings = card.config.as_object().into_iter().flatten();
    for (name, table) in settings.filter(|(_, table)| !table.is_null()) {
        add(name, table.to_string());
    }
    card.data.as_array().into_iter().flatten().for_each(|origin| add("data", origin.to_string()));
    let mut tested = card.metrics.clone();
    tested.as_object_mut().map(|figures| figures.remove("budget"));
    add("tested", tested.to_string());
    lines.join("\n")
}

const LEGEND: &str = "\
Saturated are the weights at ±127 and the activations that are cut off at 255. Both errors are an
rms at the network's outputs, over their standard deviation. The activation error is what rounding
this layer's activations alone adds to the model. The PTQ error is against the float network, with
this layer and those before it quantised and no QAT: where it jumps, a layer lost most.";

const GRAPH_LEGEND: &str = "\
Each error is what this layer alone would cost in that precision: the rms error of the worst
probability, or that of the worst output as a share of its range.";

fn graph_table(layers: &[GraphLayer]) -> String {
    let mut text = "layer             shape  precision  fp16 error  INT8 error".to_owned();
    for (
        index,
        GraphLayer { shape: [inputs, outputs], repeats, precision, fp16_error, int8_error },
    ) in layers.iter().enumerate()
    {
        let shape = format!(
            "{}{inputs} → {outputs}",
            if *repeats > 1 { format!("{repeats} × ") } else { String::new() }
        );
        text += &format!(
            "\n{index:>5} {shape:>17} {precision:>10} {:>11} {:>11}",
            figure(*fp16_error),
            figure(*int8_error)
        );
    }
    text
}

fn table(layers: &[LayerInspection]) -> String {
    let row = |cells: [&str; 9]| {
        let cells = zip(cells, [5, 10, 6, 18, 9, 12, 5, 11, 8]);
        Vec::from_iter(cells.map(|(cell, width)| format!("{cell:>width$}"))).join(" ")
    };
    let upper = ["", "", "", "", "saturated", "saturated", "", "activation", "PTQ"];
    let lower =
        ["layer", "shape", "dp4a", "scales", "weights", "activations", "dead", "error", "error"];
    let mut lines = vec![row(upper), row(lower)];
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
