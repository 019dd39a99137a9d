//! Evaluates a selector, a gain or a network for electrons by what it does to the final tracks of the whole chain.

mod electrons;
mod gate;
mod metrics;

use std::collections::HashMap;

use gainsmith_events::{Bin, Matching, Score, Truth, Verdict};
use gainsmith_files::Invalid;
use gainsmith_surrogate::Kind;

use self::gate::FEWEST;
pub use self::gate::Thresholds;
pub use self::metrics::{Circumstances, Work};
use self::metrics::{Metrics, Outcome};
use crate::statistics::{Quantiles, largest};
use crate::tally::Distribution;
use crate::tracks::TrackSummary;
use crate::{CHAIN_GATE, Evaluation, Limits};

/// Compares two reconstructions of the same events: with a model, and without it or with a baseline.
pub struct Judge {
    scores: [Score; 2],
    electrons: [electrons::Tally; 2],
    seconds: [f64; 2],
    events: usize,
    seen_events: usize,
    repeated_events: usize,
    common_tracks: usize,
    sigma_ratios: Distribution,
}

impl Default for Judge {
    fn default() -> Self {
        let (electrons, seconds, events, seen_events, repeated_events, common_tracks, sigma_ratios) =
            Default::default();
        let scores = [Matching::Tracks; 2].map(Score::new);
        Self {
            scores,
            electrons,
            seconds,
            events,
            seen_events,
            repeated_events,
            common_tracks,
            sigma_ratios,
        }
    }
}

impl Judge {
    /// Counts an event that the model or its baseline was trained on.
    pub fn leave_out(&mut self) {
        self.seen_events += 1;
    }

    /// Counts a copy of an event that has been evaluated.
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
            let hits = tracks.iter().map(|(ids, _)| &ids[..]);
            let verdicts = self.scores[k].add(truth, hits).map_err(|unknown| unknown.0)?;
            for (verdict, (_, fitted)) in verdicts.into_iter().zip(tracks) {
                if let Verdict::Found(particle) = verdict {
                    self.electrons[k].add(&truth.particles()[particle as usize], fitted);
                }
            }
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
        let or_none = |share: Option<f64>| share.unwrap_or(f64::NAN);
        let judged = |is_sought: bool, bin: Bin| {
            bin.share().filter(|_| is_sought && bin.all >= FEWEST && !is_for_electrons(model))
        };
        let [with_model, baseline] = [0, 1].map(|k| {
            let score = &self.scores[k];
            Outcome {
                tracks: score.counts()[0],
                efficiency: or_none(score.efficiency()),
                efficiency_low_pt: or_none(score.efficiency_low_pt()),
                efficiency_very_low_pt: judged(conditions.has_pass("soft"), score.very_soft()),
                efficiency_displaced: judged(
                    conditions.has_pass("detached") || conditions.has_pass("displaced"),
                    score.displaced().0,
                ),
                fake_rate: or_none(score.fake_rate()),
                duplicate_rate: or_none(score.duplicate_rate()),
                ms_per_event: 1e3 * self.seconds[k] / self.events as f64,
                momenta: is_for_electrons(model).then(|| self.electrons[k].finish()),
            }
        });
        let [_, particles, particles_low_pt] = self.scores[0].counts();
        let data = vec![conditions.data.clone()];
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
            model: with_model,
            baseline,
            sigma_ratio: model.columns().is_none().then(|| Quantiles::new(self.sigma_ratios)),
        };
        Evaluation::new(model, data, limits.chain_gate.verdict(&metrics), metrics)
    }
}

impl Limits {
    /// Fails if a threshold is set that this model would pass unchecked in the chain.
    pub fn check_chain(&self, model: &dyn Kind) -> Result<(), Invalid> {
        self.check_table(CHAIN_GATE)?;
        let (is_gain, for_electrons) = (model.columns().is_none(), is_for_electrons(model));
        let applies = [
            ("max_sigma_ratio", is_gain, "a gain"),
            ("max_fallback", is_gain || for_electrons, "a gain"),
            ("max_momentum_error_ratio", for_electrons, "a network for electrons"),
            ("max_coverage_miss", for_electrons, "a network for electrons"),
        ];
        let this = if is_gain {
            "a gain"
        } else if for_electrons {
            "a network for electrons"
        } else {
            "a selector"
        };
        applies.into_iter().try_for_each(|(key, applies, subject)| {
            match format!("{CHAIN_GATE}.{key}") {
                key if !applies && self.demanded.contains(&key) => {
                    Err(Invalid::new(key, format!("is for {subject}, and this is {this}")))
                }
                _ => Ok(()),
            }
        })
    }
}

/// That network is the only model with uncertainties that has a place in the chain.
fn is_for_electrons(model: &dyn Kind) -> bool {
    !model.components().is_empty()
}
