//! The figures of the report on a table's model.

use super::metrics::{InputProfile, Metrics, Output};
use crate::chart::Axis::{Linear, Logarithmic, Named};
use crate::chart::Style::{Dots, LineWithDots};
use crate::chart::{BLUE, Chart, Figure, GREEN, ORANGE};
use crate::figures::{error_tails, numbered};
use crate::reported::StageNames;

/// Past so many, outputs are numbered and not named, and inputs are not plotted.
const MOST_COLUMNS: usize = 8;

pub(super) fn errors(metrics: &Metrics, stages: StageNames) -> Vec<Figure> {
    let (error, share) = ("largest error in a row, over its output's range", "share of rows above");
    let mut figures = vec![
        by_output(&metrics.outputs, stages),
        error_tails(error, share, &metrics.largest_error, stages),
    ];
    figures.extend(metrics.by_input.iter().take(MOST_COLUMNS).map(by_input));
    figures
}

fn by_output(outputs: &[Output], stages: StageNames) -> Figure {
    let names: Vec<&str> = outputs.iter().map(|output| output.name.as_str()).collect();
    let axis = if names.len() > MOST_COLUMNS { Linear("output") } else { Named("output", &names) };
    let stage = |aside: f64, rms: fn(&Output) -> f64| {
        numbered(outputs.iter().map(rms)).map(move |(x, y)| (x + aside, y))
    };
    let caption =
        "The last is the header. If the first is no better, a wider or deeper network may help.";
    Chart::new(axis, Logarithmic("rms error over range"))
        .plot(stages[0], GREEN, Dots, stage(-0.1, |output| output.rms_by_stage.float))
        .plot(stages[1], ORANGE, Dots, stage(0.0, |output| output.rms_by_stage.ptq))
        .plot(stages[2], BLUE, Dots, stage(0.1, |output| output.rms_by_stage.qat))
        .figure("The error at each stage", caption)
}

fn by_input(InputProfile { name, logarithmic, bins }: &InputProfile) -> Figure {
    let axis = if *logarithmic { Logarithmic(name) } else { Linear(name) };
    Chart::new(axis, Logarithmic("rms error over range"))
        .plot(
            "header",
            BLUE,
            LineWithDots,
            bins.iter().map(|bin| (axis.centre(bin.range), bin.rms)),
        )
        .figure(&format!("Error against {name}"), "Over all outputs, in bins of the trained range.")
}
