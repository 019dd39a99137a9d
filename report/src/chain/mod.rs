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

/// Compares two reconstructions of the same events: with a model, and without it or with a baseline.
pub struct Judge {
    scores: [Score; 2],
    seconds: [f64; 2],
    events: usize,
    seen_events: usize,
    sigma_ratios: Distribution,
}

/// `docs/selector.md` says what each means.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Metrics {
    conditions: Conditions,
    against: String,
    events: usize,
    seen_events: usize,
    particles: usize,
    particles_low_pt: usize,
    #[serde(flatten)]
    model: Outcome,
    baseline: Outcome,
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
        let (seconds, events, seen_events, sigma_ratios) = Default::default();
        let scores = [Matching::Tracks; 2].map(Score::new);
        Self { scores, seconds, events, seen_events, sigma_ratios }
    }
}

impl Judge {
    /// Counts an event that taught the model or its baseline.
    pub fn leave_out(&mut self) {
        self.seen_events += 1;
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
        }
        self.events += 1;
        Ok(())
    }

    /// Applies the gate. `against` names what the model was compared with.
    pub fn finish(
        self,
        model: &dyn Kind,
        limits: &Limits,
        conditions: Conditions,
        against: String,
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
        let key = format!("{TABLE}.max_sigma_ratio");
        let is_idle = model.columns().is_some() && self.demanded.contains(&key);
        if is_idle {
            Err(Invalid::new(key, "is for a gain, and this is a selector"))
        } else {
            Ok(())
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
        None
    }

    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    fn left_out(&self) -> (usize, &'static str) {
        (self.seen_events, "events")
    }
}
