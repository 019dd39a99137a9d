//! The figures of the chain with a model and without it.

use minijinja::context;
use serde::Serialize;
use serde_json::Value;

use crate::report::Described;
use crate::tracks::Conditions;
use crate::{Figures, Quantiles, Report, figure, page, percent};

/// How much of the work a network did in the chain.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Work {
    /// For a gain: the share of the final fit's 2D updates that the closed form took.
    pub fallback: Option<f64>,
    /// For a selector: the share of its candidates outside the trained range.
    pub outside: Option<f64>,
    /// For a selector: the share of the false candidates that it dropped, if there were enough to tell.
    pub rejected: Option<f64>,
}

/// What the tracks do not tell of a comparison.
pub struct Circumstances {
    /// The detector, the field, the tuning and the device.
    pub conditions: Conditions,
    /// What the model was compared with.
    pub against: String,
    /// The first of a reconstruction's checks of itself that the baseline failed.
    pub failed_self_check: Option<&'static str>,
    /// What the network did.
    pub work: Work,
    /// Whether every selector would know a part of an event that taught it.
    pub unseen: bool,
}

/// `docs/selector.md` says what each means.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Metrics {
    pub(super) conditions: Conditions,
    pub(super) against: String,
    pub(super) events: usize,
    pub(super) seen_events: usize,
    pub(super) repeated_events: usize,
    pub(super) unseen: bool,
    #[serde(skip)]
    pub(super) failed_self_check: Option<&'static str>,
    pub(super) particles: usize,
    pub(super) particles_low_pt: usize,
    #[serde(flatten)]
    pub(super) model: Outcome,
    pub(super) baseline: Outcome,
    /// The tracks that have the same hits with the model and without.
    pub(super) common_tracks: usize,
    #[serde(flatten)]
    pub(super) work: Work,
    /// Of a gain only, since a selector leaves a track that keeps its hits as it was.
    pub(super) sigma_ratio: Option<Quantiles>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Outcome {
    pub(super) tracks: usize,
    pub(super) efficiency: f64,
    pub(super) efficiency_low_pt: f64,
    pub(super) fake_rate: f64,
    pub(super) duplicate_rate: f64,
    pub(super) ms_per_event: f64,
}

impl Figures for Metrics {
    type Name = &'static str;

    fn page(report: &Report<Self>) -> String {
        page::render(include_str!("report.html"), context! { ..report.context() })
    }
}

impl Described for Metrics {
    fn error(&self) -> f64 {
        self.model.fake_rate
    }

    fn card(&self) -> Value {
        Value::Null
    }

    fn skipped_rows(&self) -> usize {
        0
    }

    fn meaning(check: &str) -> &'static str {
        match check {
            "efficiency_loss" => "what the efficiency above 1 GeV falls by",
            "low_pt_efficiency_loss" => "the same from 0.5 to 1 GeV",
            "fake_rate_rise" => "what the share of fake tracks rises by",
            "duplicate_rate_rise" => "the same for duplicates",
            "sigma_ratio" => {
                "the 99th percentile of the growth of a track's worst error at its perigee"
            }
            "fallback" => "the share of the final fit's 2D updates that take the closed form",
            _ => "",
        }
    }

    fn headline(&self) -> Vec<String> {
        let Self { events, against, model, baseline, conditions, .. } = self;
        let row = |name: &str, cell: &dyn Fn(&Outcome) -> String| {
            format!("{name}: {} against {}", cell(model), cell(baseline))
        };
        vec![
            format!("the final tracks of {events} events, against {against}"),
            row("efficiency above 1 GeV", &|own| percent(own.efficiency)),
            row("efficiency at 0.5–1 GeV", &|own| percent(own.efficiency_low_pt)),
            row("fakes", &|own| percent(own.fake_rate)),
            row("duplicates", &|own| percent(own.duplicate_rate)),
            row(&format!("ms for an event on {}", conditions.device_name), &|own| {
                if own.ms_per_event.is_nan() {
                    figure(f64::NAN)
                } else {
                    format!("{:.1}", own.ms_per_event)
                }
            }),
        ]
    }

    fn footnote(&self) -> Option<String> {
        let Work { fallback, outside, rejected } = self.work;
        let of_gain =
            |share: f64| format!("the network made {} of the 2D updates", percent(1.0 - share));
        let of_selector = |outside| {
            let dropped = rejected.map(|share| {
                format!(", and the selector drops {} of the false ones", percent(share))
            });
            let dropped = dropped.unwrap_or_default();
            format!("{} of the candidates lie outside the trained range{dropped}", percent(outside))
        };
        fallback.map(of_gain).or(outside.map(of_selector)).filter(|_| self.events > 0)
    }

    fn warnings(&self) -> Vec<String> {
        let doubt = "a selector may have learned from these events: it has no fingerprints by which to know an event \
                     that was cut or changed. A new `tune` gives it those";
        Vec::from_iter((!self.unseen).then(|| doubt.to_owned()))
    }

    fn left_out(&self) -> (usize, &'static str) {
        (self.seen_events, "events")
    }

    fn repeats(&self) -> (usize, &'static str) {
        (self.repeated_events, "events")
    }
}
