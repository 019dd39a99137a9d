//! The page of a table's model.

use minijinja::context;
use minijinja::value::Serde;

use super::{InputProfile, Metrics, Output};
use crate::chart::Axis::{Linear, Logarithmic, Named};
use crate::chart::{BLUE, GREEN, ORANGE, Style};
use crate::figures::{Figure, centre, error_tails, figure, loss_curves, numbered, series};
use crate::report::Figures;
use crate::{Report, page};

/// Past so many, outputs are numbered and not named, and inputs get no plot of their own.
const MOST_COLUMNS: usize = 8;

impl Figures for Metrics {
    type Name = String;

    fn page(report: &Report<Self>) -> String {
        let metrics = &report.metrics;
        let mut errors = vec![
            by_output(&metrics.outputs),
            error_tails(
                "largest error in a row, over its output's range",
                "share of rows above",
                &metrics.largest_error,
            ),
        ];
        errors.extend(metrics.by_input.iter().take(MOST_COLUMNS).map(by_input));
        let caption = "The mean squared error as a share of the range. Validation far above training calls for more rows.";
        let training = [loss_curves(caption, &report.history)];
        let values =
            context! { errors => Serde(errors), training => Serde(training), ..report.context() };
        page::render(include_str!("report.html"), values)
    }
}

fn by_output(outputs: &[Output]) -> Figure {
    let names: Vec<&str> = outputs.iter().map(|output| output.name.as_str()).collect();
    let stage = |label, colour, aside: f64, rms: fn(&Output) -> f64| {
        series(
            label,
            colour,
            Style::Dots,
            numbered(outputs.iter().map(rms)).map(|(x, y)| (x + aside, y)),
        )
    };
    figure(
        "Float, post-training quantisation and QAT",
        "QAT is the model. If the float network is no better, a wider or deeper one may help.",
        if names.len() > MOST_COLUMNS { Linear("output") } else { Named("output", &names) },
        Logarithmic("rms error over range"),
        vec![
            stage("float", GREEN, -0.1, |output| output.rms_by_stage.float),
            stage("PTQ", ORANGE, 0.0, |output| output.rms_by_stage.ptq),
            stage("QAT", BLUE, 0.1, |output| output.rms_by_stage.qat),
        ],
    )
}

fn by_input(InputProfile { name, logarithmic, bins }: &InputProfile) -> Figure {
    let axis = if *logarithmic { Logarithmic(name) } else { Linear(name) };
    figure(
        &format!("Error against {name}"),
        "Over all outputs, in bins of the trained range.",
        axis,
        Logarithmic("rms error over range"),
        vec![series(
            "INT8",
            BLUE,
            Style::LineWithDots,
            bins.iter().map(|bin| (centre(axis, bin.range), bin.rms)),
        )],
    )
}
