//! The figures of the chain with a model and without it.

use gainsmith_quantize::LossPoint;
use minijinja::value::Serde;
use minijinja::{Value, context};
use serde::Serialize;

use super::electrons::{self, Momenta};
use crate::reported::{Reported, StageNames, Summary};
use crate::statistics::Quantiles;
use crate::tracks::Conditions;
use crate::verdict::Verdict;
use crate::{figure, percent};

/// How much of the work a network did in the chain.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Work {
    /// For a gain: the share of the final fit's 2D updates that the closed form took. For electrons: that of the tracks
    /// that kept the plain fit.
    pub fallback: Option<f64>,
    /// For a selector: the share of its candidates outside the trained range.
    pub outside: Option<f64>,
    /// For a selector: the share of the false candidates that it dropped, if there were enough to tell.
    pub rejected: Option<f64>,
}

/// The facts of a comparison that the tracks do not show.
pub struct Circumstances {
    /// The detector, the field, the tuning and the device.
    pub conditions: Conditions,
    /// What the model was compared with.
    pub against: String,
    /// The first of a reconstruction's checks of itself that the baseline failed.
    pub failed_self_check: Option<&'static str>,
    /// How much of the work the network did.
    pub work: Work,
    /// Whether every selector would recognise even a part of an event that it was trained on.
    pub unseen: bool,
}

/// The figures of a comparison. `docs/reference/gate.md` says what each means.
#[derive(Serialize)]
pub(super) struct Metrics {
    pub conditions: Conditions,
    pub against: String,
    pub events: usize,
    pub seen_events: usize,
    pub repeated_events: usize,
    pub unseen: bool,
    #[serde(skip)]
    pub failed_self_check: Option<&'static str>,
    pub particles: usize,
    pub particles_low_pt: usize,
    #[serde(flatten)]
    pub model: Outcome,
    pub baseline: Outcome,
    /// The number of tracks that have the same hits with the model and without.
    pub common_tracks: usize,
    #[serde(flatten)]
    pub work: Work,
    /// The growth of the tracks' errors. Only a gain has it, since a selector leaves a track that keeps its hits as it was.
    pub sigma_ratio: Option<Quantiles>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Outcome {
    pub tracks: usize,
    pub efficiency: f64,
    pub efficiency_low_pt: f64,
    /// Each of these two is there if the chain seeks its particles, and the events have enough.
    pub efficiency_very_low_pt: Option<f64>,
    pub efficiency_displaced: Option<f64>,
    pub fake_rate: f64,
    pub duplicate_rate: f64,
    pub ms_per_event: f64,
    /// Only a network for electrons has these.
    #[serde(flatten)]
    pub momenta: Option<Momenta>,
}

impl Reported for Metrics {
    const PAGE: &str = include_str!("report.html");

    fn meaning(check: &str) -> &'static str {
        match check {
            "efficiency_loss" => "what the efficiency above 1 GeV falls by",
            "low_pt_efficiency_loss" => "the same from 0.5 to 1 GeV",
            "very_low_pt_efficiency_loss" => "what the efficiency from 0.2 to 0.5 GeV falls by",
            "displaced_efficiency_loss" => "the same for displaced particles",
            "fake_rate_rise" => "what the share of fake tracks rises by",
            "duplicate_rate_rise" => "the same for duplicates",
            "sigma_ratio" => {
                "the 99th percentile of the growth of a track's worst error at its perigee"
            }
            "fallback" => {
                "the share of the final fit's 2D updates that take the closed form, or of the electrons that keep the plain fit"
            }
            "momentum_error_ratio" => {
                "the 68th percentile of the momentum's relative error, over the baseline's"
            }
            "coverage_miss" => {
                "how far the share of the q/p within one standard deviation is from 68%"
            }
            _ => "",
        }
    }

    fn summary(&self) -> Summary {
        let doubt = "a selector may have learned from these events. Unless this release's `tune` made it, only the unchanged \
                     events of the data that gainsmith was given for it are known, and left out";
        Summary {
            error: self
                .model
                .momenta
                .as_ref()
                .map_or(self.model.fake_rate, |all| all.momentum_error_68),
            headline: self.headline(),
            footnote: self.footnote(),
            warnings: Vec::from_iter((!self.unseen).then(|| doubt.to_owned())),
            left_out: (self.seen_events, "events"),
            repeats: (self.repeated_events, "events"),
            ..Summary::default()
        }
    }

    fn figures(&self, _: &[LossPoint], _: &Verdict, _: StageNames) -> Value {
        let momenta = self.model.momenta.as_ref().zip(self.baseline.momenta.as_ref());
        context! { momenta => Serde(momenta.map(|both| electrons::figures(both.into()))) }
    }
}

impl Metrics {
    fn headline(&self) -> Vec<String> {
        let Self { events, against, model, baseline, conditions, .. } = self;
        let row = |name: &str, cell: &dyn Fn(&Outcome) -> String| {
            format!("{name}: {} against {}", cell(model), cell(baseline))
        };
        let time = |ms: f64| if ms.is_nan() { figure(ms) } else { format!("{ms:.1}") };
        let timed = format!("ms for an event on {}", conditions.device_name);
        let of_momenta = |name: &str, share: fn(&Momenta) -> f64| {
            row(name, &|outcome| percent(outcome.momenta.as_ref().map_or(f64::NAN, share)))
        };
        if model.momenta.is_some() {
            return vec![
                format!("the electrons of {events} events, against {against}"),
                of_momenta("68% of the momentum's error", |all| all.momentum_error_68),
                of_momenta("momentum within 10%", |all| all.momentum_within_10_percent),
                of_momenta("q/p within 1σ", |all| all.qop_within_1_sigma),
                row(&timed, &|outcome| time(outcome.ms_per_event)),
            ];
        }
        let if_judged = |name: &str, share: fn(&Outcome) -> Option<f64>| {
            share(model).map(|_| row(name, &|outcome| percent(share(outcome).unwrap_or(f64::NAN))))
        };
        let mut rows = vec![
            format!("the final tracks of {events} events, against {against}"),
            row("efficiency above 1 GeV", &|outcome| percent(outcome.efficiency)),
            row("efficiency at 0.5–1 GeV", &|outcome| percent(outcome.efficiency_low_pt)),
        ];
        rows.extend(if_judged("efficiency at 0.2–0.5 GeV", |outcome| {
            outcome.efficiency_very_low_pt
        }));
        rows.extend(if_judged("displaced efficiency", |outcome| outcome.efficiency_displaced));
        rows.extend([
            row("fakes", &|outcome| percent(outcome.fake_rate)),
            row("duplicates", &|outcome| percent(outcome.duplicate_rate)),
            row(&timed, &|outcome| time(outcome.ms_per_event)),
        ]);
        rows
    }

    fn footnote(&self) -> Option<String> {
        let Work { fallback, outside, rejected } = self.work;
        let made = if self.model.momenta.is_some() { "fits" } else { "2D updates" };
        let of_gain =
            |share: f64| format!("the network made {} of the {made}", percent(1.0 - share));
        let of_selector = |outside| {
            let dropped = rejected.map(|share| {
                format!(", and the selector drops {} of the false ones", percent(share))
            });
            let dropped = dropped.unwrap_or_default();
            format!("{} of the candidates lie outside the trained range{dropped}", percent(outside))
        };
        fallback.map(of_gain).or(outside.map(of_selector)).filter(|_| self.events > 0)
    }
}
