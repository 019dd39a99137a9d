//! Judges a selector or a gain by what it does to the final tracks of the whole chain.

mod gate;

use std::collections::HashMap;

use gainsmith_events::{Matching, Score, Truth};
use gainsmith_files::Invalid;
use gainsmith_surrogate::Kind;
pub use gate::Thresholds;
use minijinja::context;
use serde::Serialize;
use serde_json::Value;

use crate::evaluation::Described;
use crate::statistics::largest;
use crate::tally::Distribution;
use crate::tracks::{Conditions, TrackSummary};
use crate::{Evaluation, Figures, Limits, Quantiles, Report, figure, page, percent};

/// The table of the config that holds the thresholds.
pub const TABLE: &str = "chain_gate";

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

/// Compares two reconstructions of the same events: with a model, and without it or with a baseline.
pub struct Judge {
    scores: [Score; 2],
    seconds: [f64; 2],
    events: usize,
    seen_events: usize,
    repeated_events: usize,
    common_tracks: usize,
    sigma_ratios: Distribution,
}

/// `docs/selector.md` says what each means.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Metrics {
    conditions: Conditions,
    against: String,
    events: usize,
    seen_events: usize,
    repeated_events: usize,
    unseen: bool,
    #[serde(skip)]
    failed_self_check: Option<&'static str>,
    particles: usize,
    particles_low_pt: usize,
    #[serde(flatten)]
    model: Outcome,
    baseline: Outcome,
    /// The tracks that have the same hits with the model and without.
    common_tracks: usize,
    #[serde(flatten)]
    work: Work,
    /// Of a gain only, since a selector leaves a track that keeps its hits as it was.
    sigma_ratio: Option<Quantiles>,
}

#[derive(Clone, Copy, Debug, Serialize)]
struct Outcome {
    tracks: usize,
    efficiency: f64,
    efficiency_low_pt: f64,
    fake_rate: f64,
    duplicate_rate: f64,
    ms_per_event: f64,
}

impl Default for Judge {
    fn default() -> Self {
        let (seconds, events, seen_events, repeated_events, common_tracks, sigma_ratios) =
            Default::default();
        let scores = [Matching::Tracks; 2].map(Score::new);
        Self { scores, seconds, events, seen_events, repeated_events, common_tracks, sigma_ratios }
    }
}

impl Judge {
    /// Counts an event that taught the model or its baseline.
    pub fn leave_out(&mut self) {
        self.seen_events += 1;
    }

    /// Counts a copy of an event that has been judged.
    pub fn pass_over_copy(&mut self) {
        self.repeated_events += 1;
    }

    /// Takes in an event's tracks and seconds, with the model and without. A track that could not be fitted is lost.
    /// Fails with the id of a hit that the truth lacks.
    pub fn add(&mut self, truth: &Truth, made: [(&[TrackSummary], f64); 2]) -> Result<(), u64> {
        let [new, old] = made.map(|(tracks, _)| {
            let ids = |track: &TrackSummary| Vec::from_iter(track.hits.iter().map(|hit| hit.id));
            Vec::from_iter(tracks.iter().filter_map(|track| Some((ids(track), track.perigee?))))
        });
        for (k, tracks) in [&new, &old].into_iter().enumerate() {
            self.scores[k]
                .add(truth, tracks.iter().map(|(ids, _)| &ids[..]))
                .map_err(|unknown| unknown.0)?;
            self.seconds[k] += made[k].1;
        }
        let old: HashMap<_, _> = old.into_iter().collect();
        for (new, old) in new.iter().filter_map(|(ids, new)| Some((new, old.get(ids)?))) {
            let ratios = (0..5).map(|k| new.covariance[(k, k)] / old.covariance[(k, k)]);
            self.sigma_ratios.add(largest(ratios).sqrt());
            self.common_tracks += 1;
        }
        self.events += 1;
        Ok(())
    }

    /// Applies the gate.
    pub fn finish(
        self,
        model: &dyn Kind,
        limits: &Limits,
        Circumstances { conditions, against, failed_self_check, work, unseen }: Circumstances,
    ) -> Evaluation {
        let [own, baseline] = [0, 1].map(|k| {
            let (score, or_none) =
                (&self.scores[k], |share: Option<f64>| share.unwrap_or(f64::NAN));
            Outcome {
                tracks: score.counts()[0],
                efficiency: or_none(score.efficiency()),
                efficiency_low_pt: or_none(score.efficiency_low_pt()),
                fake_rate: or_none(score.fake_rate()),
                duplicate_rate: or_none(score.duplicate_rate()),
                ms_per_event: 1e3 * self.seconds[k] / self.events as f64,
            }
        });
        let ([_, particles, particles_low_pt], data) =
            (self.scores[0].counts(), conditions.data.clone());
        let metrics = Metrics {
            conditions,
            against,
            events: self.events,
            seen_events: self.seen_events,
            repeated_events: self.repeated_events,
            unseen,
            failed_self_check,
            common_tracks: self.common_tracks,
            work,
            particles,
            particles_low_pt,
            model: own,
            baseline,
            sigma_ratio: model.columns().is_none().then(|| Quantiles::new(self.sigma_ratios)),
        };
        Report::assemble(model, vec![data], limits.chain_gate.judge(&metrics), metrics).into()
    }
}

impl Limits {
    /// Fails if a threshold is set that this model would pass unchecked in the chain.
    pub fn check_chain(&self, model: &dyn Kind) -> Result<(), Invalid> {
        self.check_table(TABLE)?;
        let of_gain = ["max_sigma_ratio", "max_fallback"].map(|key| format!("{TABLE}.{key}"));
        match of_gain.into_iter().find(|key| self.demanded.contains(key)) {
            Some(key) if model.columns().is_some() => {
                Err(Invalid::new(key, "is for a gain, and this is a selector"))
            }
            _ => Ok(()),
        }
    }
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
