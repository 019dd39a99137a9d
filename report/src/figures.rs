//! The figures that the pages of all kinds share.

use gainsmith_quantize::LossPoint;
use serde::{Deserialize, Serialize};

use crate::chart::Axis::{Linear, Logarithmic};
use crate::chart::{Axis, BLUE, Chart, GREEN, GREY, ORANGE, Series, Style};
use crate::{Quantiles, Stages};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Figure {
    pub title: String,
    pub caption: String,
    /// `None` where there is nothing to draw.
    pub svg: Option<String>,
}

pub(crate) fn figure(
    title: &str,
    caption: &'static str,
    x: Axis,
    y: Axis,
    series: Vec<Series>,
) -> Figure {
    Figure {
        title: title.to_owned(),
        caption: caption.to_owned(),
        svg: Chart { x, y, series }.svg(),
    }
}

pub(crate) fn series(
    label: &'static str,
    colour: plotters::style::RGBColor,
    style: Style,
    points: impl IntoIterator<Item = (f64, f64)>,
) -> Series<'static> {
    Series { label, colour, style, points: points.into_iter().collect() }
}

pub(crate) fn numbered(values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = (f64, f64)> {
    (0..).map(f64::from).zip(values)
}

pub(crate) fn tail(quantiles: &Quantiles) -> impl Iterator<Item = (f64, f64)> {
    quantiles.tail.iter().map(|&point| point.into())
}

pub(crate) fn centre(axis: Axis, [low, high]: [f64; 2]) -> f64 {
    if let Logarithmic(_) = axis { (low * high).sqrt() } else { 0.5 * (low + high) }
}

pub(crate) fn loss_curves(caption: &'static str, history: &[LossPoint]) -> Figure {
    let thousands = |point: &LossPoint| point.step as f64 / 1e3;
    let curve = |quantized: bool| {
        history.iter().filter(move |p| p.quantized == quantized).map(|p| (thousands(p), p.training))
    };
    let curves = vec![
        series(
            "validation",
            GREY,
            Style::Line,
            history.iter().map(|p| (thousands(p), p.validation)),
        ),
        series("float", GREEN, Style::Line, curve(false)),
        series("QAT", BLUE, Style::Line, curve(true)),
    ];
    figure("Loss", caption, Linear("thousands of steps"), Logarithmic("loss"), curves)
}

pub(crate) fn error_tails(error: &str, share: &str, errors: &Stages<Quantiles>) -> Figure {
    let curves = vec![
        series("float", GREEN, Style::LineWithDots, tail(&errors.float)),
        series("PTQ", ORANGE, Style::LineWithDots, tail(&errors.ptq)),
        series("QAT", BLUE, Style::LineWithDots, tail(&errors.qat)),
    ];
    figure(
        "Errors and their tail",
        "Each curve ends at the worst.",
        Logarithmic(error),
        Logarithmic(share),
        curves,
    )
}
