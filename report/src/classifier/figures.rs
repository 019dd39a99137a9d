//! The figures of a classifier's report.

use super::metrics::{Metrics, Stage};
use crate::chart::Axis::{Linear, Logarithmic};
use crate::chart::Style::{Dots, Line};
use crate::chart::{BLUE, Chart, Figure, GREEN, GREY, ORANGE};

pub(super) fn curves(metrics: &Metrics) -> [Figure; 2] {
    let caption = "Lower is better. Where the three lie on each other, quantisation cost nothing.";
    [
        roc(metrics, false).figure("ROC curves", caption),
        roc(metrics, true)
            .figure("The same at high efficiency", "These take one cut for all rows."),
    ]
}

/// The fake rate against the efficiency or, `by_loss`, against the share of the signal that is lost.
fn roc(Metrics { by_stage, overall, .. }: &Metrics, by_loss: bool) -> Chart<'static> {
    let point = |[efficiency, fakes]: [f64; 2]| {
        let lost = Some(1.0 - efficiency).filter(|&lost| lost > 1e-9).unwrap_or(f64::NAN);
        (if by_loss { lost } else { efficiency }, fakes)
    };
    let curve = |stage: &Stage| {
        let shown = stage.roc.iter().filter(|[efficiency, _]| !by_loss || *efficiency >= 0.5);
        Vec::from_iter(shown.copied().map(point))
    };
    let lost = Logarithmic("share of the signal that is lost");
    Chart::new(if by_loss { lost } else { Linear("efficiency") }, Logarithmic("fake rate"))
        .plot("float", GREEN, Line, curve(&by_stage.float))
        .plot("rounded", ORANGE, Line, curve(&by_stage.ptq))
        .plot("final", BLUE, Line, curve(&by_stage.qat))
        .plot("working point", GREY, Dots, [point([overall.efficiency, overall.fake_rate])])
}
