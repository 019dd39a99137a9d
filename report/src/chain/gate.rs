//! The thresholds of a model in the chain.

use gainsmith_files::{Invalid, Validate};
use serde::{Deserialize, Serialize};

use super::metrics::{Metrics, Outcome, Work};
use crate::verdict::{Check, MOST, Reason, Verdict, check_limit};

/// Fewer particles or tracks show no change that matters.
const FEWEST: usize = 100;
/// A selector that drops a smaller share of the false candidates does nothing.
const LEAST_REJECTED: f64 = 0.01;

/// The `[chain_gate]` table of a config. A loss or a rise is a difference of shares, on the same events.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// The largest loss of efficiency above 1 GeV.
    pub(crate) max_efficiency_loss: f64,
    /// The largest loss of efficiency from 0.5 to 1 GeV.
    pub(crate) max_low_pt_efficiency_loss: f64,
    /// The largest rise in the share of the tracks that match no particle.
    pub(crate) max_fake_rate_rise: f64,
    /// The largest rise in the share of the tracks whose particle another track has.
    pub(crate) max_duplicate_rate_rise: f64,
    /// For a gain: the limit on the 99th percentile of the growth of a track's worst error at its perigee.
    pub max_sigma_ratio: f64,
    /// For a gain: the largest share of the final fit's 2D updates that the closed form takes.
    pub max_fallback: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            max_efficiency_loss: 0.002,
            max_low_pt_efficiency_loss: 0.005,
            max_fake_rate_rise: 0.001,
            max_duplicate_rate_rise: 0.001,
            max_sigma_ratio: 1.1,
            max_fallback: 0.05,
        }
    }
}

impl Thresholds {
    pub(super) fn verdict(&self, metrics: &Metrics) -> Verdict {
        let Metrics { model: new, baseline: old, particles, particles_low_pt, .. } = metrics;
        let few_tracks = Reason::too_few("tracks", new.tracks, FEWEST);
        let few_particles = |count: &usize| Reason::too_few("particles", *count, FEWEST);
        let changes = [
            (old.efficiency - new.efficiency, few_particles(particles)),
            (old.efficiency_low_pt - new.efficiency_low_pt, few_particles(particles_low_pt)),
            (new.fake_rate - old.fake_rate, few_tracks),
            (new.duplicate_rate - old.duplicate_rate, few_tracks),
        ];
        let few_common = Reason::too_few("tracks", metrics.common_tracks, FEWEST);
        let of_gain = (metrics.sigma_ratio.as_ref().zip(metrics.work.fallback))
            .map(|(ratio, fallback)| [(ratio.p99, few_common), (fallback, few_tracks)]);
        let values = changes.into_iter().chain(of_gain.into_iter().flatten());
        let check = |((name, limit), (value, few))| {
            Check::new(name, value, limit).unless(absurd_baseline(metrics).or(few))
        };
        Verdict::new(self.limits().into_iter().zip(values).map(check).collect())
            .unless(idle_selector(&metrics.work))
    }

    fn limits(&self) -> [(&'static str, f64); 6] {
        [
            ("efficiency_loss", self.max_efficiency_loss),
            ("low_pt_efficiency_loss", self.max_low_pt_efficiency_loss),
            ("fake_rate_rise", self.max_fake_rate_rise),
            ("duplicate_rate_rise", self.max_duplicate_rate_rise),
            ("sigma_ratio", self.max_sigma_ratio),
            ("fallback", self.max_fallback),
        ]
    }
}

/// Every check is a difference, which any model would pass beside a chain that does not work.
fn absurd_baseline(Metrics { baseline, failed_self_check, .. }: &Metrics) -> Option<Reason> {
    let Outcome { tracks, efficiency, fake_rate, .. } = *baseline;
    let fakes_most = (tracks >= FEWEST && fake_rate > MOST)
        .then_some(Reason::AbsurdChain { efficiency, fake_rate });
    fakes_most.or(failed_self_check.map(Reason::FailedSelfCheck))
}

fn idle_selector(work: &Work) -> Option<Reason> {
    let rejected = work.rejected.filter(|&share| share < LEAST_REJECTED);
    Reason::mostly_outside(work.outside?, None)
        .or(rejected.map(|rejected| Reason::IdleSelector { rejected }))
}

impl Validate for Thresholds {
    fn validate(&self) -> Result<(), Invalid> {
        self.limits().into_iter().try_for_each(|(name, limit)| check_limit(name, limit))
    }
}
