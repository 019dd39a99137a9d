//! The page of a classifier.

use minijinja::context;
use minijinja::value::Serde;

use super::metrics::{Metrics, Stage};
use crate::chart::Axis::{Linear, Logarithmic};
use crate::chart::{BLUE, GREEN, GREY, ORANGE, Style};
use crate::figures::{Figure, figure, loss_curves, series};
use crate::report::Figures;
use crate::{Report, page};

impl Figures for Metrics {
    type Name = String;

    fn page(report: &Report<Self>) -> String {
        let metrics = &report.metrics;
        let curves = [
            roc(
                metrics,
                "ROC curves",
                "Lower is better. Where the three lie on each other, quantisation cost nothing.",
                false,
            ),
            roc(metrics, "The same at high efficiency", "These take one cut for all rows.", true),
        ];
        let caption = "The cross-entropy, with every class weighed alike. The float network that is kept is the best on the validation rows.";
        let training = [loss_curves(caption, &report.history)];
        let values =
            context! { curves => Serde(curves), training => Serde(training), ..report.context() };
        page::render(include_str!("report.html"), values)
    }
}

/// Against the efficiency, or else against the share of the signal that is lost.
fn roc(metrics: &Metrics, title: &str, caption: &'static str, by_loss: bool) -> Figure {
    let point = |[efficiency, fakes]: [f64; 2]| {
        let lost = Some(1.0 - efficiency).filter(|&lost| lost > 1e-9).unwrap_or(f64::NAN);
        (if by_loss { lost } else { efficiency }, fakes)
    };
    let curve = |label, colour, stage: &Stage| {
        let shown = stage.roc.iter().filter(|own| !by_loss || own[0] >= 0.5);
        series(label, colour, Style::Line, shown.copied().map(point))
    };
    let (stages, own) =
        (&metrics.by_stage, [metrics.overall.efficiency, metrics.overall.fake_rate]);
    figure(
        title,
        caption,
        if by_loss {
            Logarithmic("share of the signal that is lost")
        } else {
            Linear("efficiency")
        },
        Logarithmic("fake rate"),
        vec![
            curve("float", GREEN, &stages.float),
            curve("rounded", ORANGE, &stages.ptq),
            curve("final", BLUE, &stages.qat),
            series("working point", GREY, Style::Dots, [point(own)]),
        ],
    )
}
