//! The figures of the report on a table's model.

use gainsmith_surrogate::table::ONE_SIGMA;

use super::metrics::{InputProfile, Metrics, Output};
use super::pulls::{Bin, Profile, Pulls};
use crate::chart::Axis::{Linear, Logarithmic, Named};
use crate::chart::Style::{Dots, Level, Line, LineWithDots, Threads};
use crate::chart::{BLUE, Chart, Figure, GREEN, GREY, ORANGE};
use crate::figures::{error_tails, numbered};
use crate::reported::StageNames;

/// Past so many, outputs are numbered and not named, and inputs are not plotted.
const MOST_COLUMNS: usize = 8;
/// The pulls of an output are plotted against σ and against so many inputs, those along which they stray most.
const PLOTTED_INPUTS: usize = 2;

pub(super) fn pulls(metrics: &Metrics) -> Vec<Figure> {
    let mut figures = Vec::new();
    let outputs =
        metrics.outputs.iter().filter_map(|output| Some((&output.name, output.pulls.as_ref()?)));
    for (name, pulls) in outputs.take(MOST_COLUMNS) {
        let mut profiles = Vec::from_iter(&pulls.profiles);
        profiles[1..].sort_by(|a, b| straying(b).total_cmp(&straying(a)));
        figures.push(histogram(name, pulls));
        figures.extend(profiles.iter().take(1 + PLOTTED_INPUTS).map(|along| coverage(name, along)));
    }
    figures
}

/// The largest deviation of any bin, in statistical errors.
fn straying(profile: &Profile) -> f64 {
    let deviations =
        profile.bins.iter().flat_map(|bin| [bin.shares.coverage_error(), bin.shares.bias()]);
    deviations.map(|deviation| deviation.size / deviation.error).fold(0.0, f64::max)
}

fn histogram(name: &str, pulls: &Pulls) -> Figure {
    let gaussian = (-40..=40)
        .map(|step| f64::from(step) / 10.0)
        .map(|pull| (pull, (-0.5 * pull * pull).exp() / std::f64::consts::TAU.sqrt()));
    Chart::new(Linear("(target − value)/σ"), Logarithmic("density"))
        .plot("unit Gaussian", GREY, Line, gaussian)
        .plot("header", BLUE, Dots, pulls.histogram.iter().copied())
        .figure(
            &format!("Pulls of {name}"),
            "They follow the curve only if the target's noise is Gaussian.",
        )
}

fn coverage(target: &str, Profile { name, logarithmic, bins }: &Profile) -> Figure {
    let axis = if *logarithmic { Logarithmic(name) } else { Linear(name) };
    let points =
        |share: fn(&Bin) -> f64| bins.iter().map(move |bin| (axis.centre(bin.range), share(bin)));
    let bars = bins.iter().flat_map(|Bin { range, shares }| {
        let both = [(shares.coverage, shares.coverage_error()), (shares.above, shares.bias())];
        both.into_iter().flat_map(|(share, deviation)| {
            let x = axis.centre(*range);
            [(x, share - deviation.error), (x, share + deviation.error), (f64::NAN, share)]
        })
    });
    let caption = "A right model has 68.27% within σ and 50% above its value. The bars are statistical errors.";
    Chart::new(axis, Linear("share of the targets"))
        .plot("", GREY, Level, [(1.0, ONE_SIGMA)])
        .plot("", GREY, Level, [(1.0, 0.5)])
        .plot("", GREY, Threads, bars)
        .plot("within σ", BLUE, Dots, points(|bin| bin.shares.coverage))
        .plot("above the value", ORANGE, Dots, points(|bin| bin.shares.above))
        .figure(&format!("Coverage of {target} against {name}"), caption)
}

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
