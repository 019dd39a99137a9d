//! The figures of a classifier's report.

use super::metrics::Metrics;
use crate::chart::Axis::{Linear, Logarithmic};
use crate::chart::Style::{Dots, Line};
use crate::chart::{BLUE, Chart, Figure, GREEN, GREY, ORANGE};
use crate::reported::StageNames;

pub(super) fn curves(metrics: &Metrics, stages: StageNames) -> [Figure; 2] {
    let caption = "Lower is better. Where the three lie on each other, quantisation cost nothing.";
    [
        roc(metrics, stages, false).figure("ROC curves", caption),
        roc(metrics, stages, true)
            .figure("The same at high efficiency", "These take one cut for all rows."),
    ]
}

/// The fake rate against the efficiency or, `by_loss`, against the share of the signal that is lost.
fn roc(
    Metrics { by_stage, overall, source, .. }: &Metrics,
    stages: StageNames,
    by_loss: bool,
) -> Chart<'static> {
    let point = |[efficiency, fakes]: [f64; 2]| {
        let lost = Some(1.0 - efficiency).filter(|&lost| lost > 1e-9).unwrap_or(f64::NAN);
        (if by_loss { lost } else { efficiency }, fakes)
    };
    let curve = |roc: &[[f64; 2]]| {
        let shown = roc.iter().filter(|[efficiency, _]| !by_loss || *efficiency >= 0.5);
        Vec::from_iter(shown.copied().map(point))
    };
    let lost = Logarithmic("share of the signal that is lost");
    Chart::new(if by_loss { lost } else { Linear("efficiency") }, Logarithmic("fake rate"))
        .plot("your model", GREY, Line, source.iter().flat_map(|source| curve(&source.roc)))
        .plot(stages[0], GREEN, Line, curve(&by_stage.float.roc))
        .plot(stages[1], ORANGE, Line, curve(&by_stage.ptq.roc))
        .plot(stages[2], BLUE, Line, curve(&by_stage.qat.roc))
        .plot("working point", GREY, Dots, [point([overall.efficiency, overall.fake_rate])])
        .without_empty_series()
}
