//! The figures that the pages of all kinds of model share.

use gainsmith_quantize::LossPoint;

use crate::chart::Axis::{Linear, Logarithmic};
use crate::chart::Style::{Line, LineWithDots};
use crate::chart::{Axis, BLUE, Chart, Figure, GREEN, GREY, ORANGE};
use crate::reported::StageNames;
use crate::statistics::{Quantiles, Stages};

/// Places values at x = 0, 1, …
pub(crate) fn numbered(values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = (f64, f64)> {
    (0..).map(f64::from).zip(values)
}

pub(crate) fn loss_curves(caption: &str, history: &[LossPoint]) -> Figure {
    loss_curves_on(Logarithmic("loss"), caption, history)
}

pub(crate) fn loss_curves_on(axis: Axis, caption: &str, history: &[LossPoint]) -> Figure {
    let thousands = |point: &LossPoint| point.step as f64 / 1e3;
    let curve = |quantized: bool| {
        history.iter().filter(move |p| p.quantized == quantized).map(|p| (thousands(p), p.training))
    };
    Chart::new(Linear("thousands of steps"), axis)
        .plot("validation", GREY, Line, history.iter().map(|p| (thousands(p), p.validation)))
        .plot("float", GREEN, Line, curve(false))
        .plot("QAT", BLUE, Line, curve(true))
        .figure("Loss", caption)
}

pub(crate) fn error_tails(
    error: &str,
    share: &str,
    errors: &Stages<Quantiles>,
    stages: StageNames,
) -> Figure {
    Chart::new(Logarithmic(error), Logarithmic(share))
        .plot(stages[0], GREEN, LineWithDots, errors.float.tail.clone())
        .plot(stages[1], ORANGE, LineWithDots, errors.ptq.tail.clone())
        .plot(stages[2], BLUE, LineWithDots, errors.qat.tail.clone())
        .figure("Errors and their tail", "Each curve ends at the worst.")
}
