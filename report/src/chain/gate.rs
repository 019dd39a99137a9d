//! The thresholds of a model in the chain.

use gainsmith_files::{Invalid, Validate};
use gainsmith_surrogate::table::ONE_SIGMA;
use serde::{Deserialize, Serialize};

use super::metrics::{Metrics, Outcome, Work};
use crate::verdict::{Check, MOST, Reason, Verdict, check_limit};

/// Fewer particles or tracks show no change that matters.
pub(super) const FEWEST: usize = 100;
/// Fewer electrons do not show their coverage to a few percent.
const FEWEST_ELECTRONS: usize = 500;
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
    /// The largest loss of efficiency from 0.2 to 0.5 GeV, if the chain seeks such tracks.
    pub(crate) max_very_low_pt_efficiency_loss: f64,
    /// The largest loss of efficiency for displaced particles, if it seeks those.
    pub(crate) max_displaced_efficiency_loss: f64,
    /// The largest rise in the share of the tracks that match no particle.
    pub(crate) max_fake_rate_rise: f64,
    /// The largest rise in the share of the tracks whose particle another track has.
    pub(crate) max_duplicate_rate_rise: f64,
    /// For a gain: the limit on the 99th percentile of the growth of a track's worst error at its perigee.
    pub max_sigma_ratio: f64,
    /// For a gain: the largest share of the final fit's 2D updates that the closed form takes. For electrons: that of
    /// the tracks that keep the plain fit.
    pub max_fallback: f64,
    /// For electrons: the limit on the 68th percentile of the momentum's relative error, over the baseline's.
    pub(crate) max_momentum_error_ratio: f64,
    /// For electrons: how far the share whose q/p lies within one standard deviation may be from 68%.
    pub(crate) max_coverage_miss: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            max_efficiency_loss: 0.002,
            max_low_pt_efficiency_loss: 0.005,
            max_very_low_pt_efficiency_loss: 0.03,
            max_displaced_efficiency_loss: 0.03,
            max_fake_rate_rise: 0.001,
            max_duplicate_rate_rise: 0.001,
            max_sigma_ratio: 1.1,
            max_fallback: 0.05,
            max_momentum_error_ratio: 1.02,
            max_coverage_miss: 0.08,
        }
    }
}

impl Thresholds {
    pub(super) fn verdict(&self, metrics: &Metrics) -> Verdict {
        let Metrics { model: new, baseline: old, particles, particles_low_pt, .. } = metrics;
        let few_tracks = Reason::too_few("tracks", new.tracks, FEWEST);
        let few_particles = |count: &usize| Reason::too_few("particles", *count, FEWEST);
        let mut changes = [
            (old.efficiency - new.efficiency, few_particles(particles)),
            (old.efficiency_low_pt - new.efficiency_low_pt, few_particles(particles_low_pt)),
            (new.fake_rate - old.fake_rate, few_tracks),
            (new.duplicate_rate - old.duplicate_rate, few_tracks),
        ]
        .map(Some);
        // A network for electrons changes no track's hits, and a sample of electrons seldom has soft ones.
        if new.momenta.is_some() {
            changes = [None; 4];
        }
        let few_common = Reason::too_few("tracks", metrics.common_tracks, FEWEST);
        let momenta = new.momenta.as_ref().zip(old.momenta.as_ref());
        let few_electrons = momenta
            .and_then(|(new, _)| Reason::too_few("electrons", new.electrons, FEWEST_ELECTRONS));
        let loss = |share: fn(&Outcome) -> Option<f64>| Some((share(old)? - share(new)?, None));
        let values = changes.into_iter().chain([
            loss(|outcome| outcome.efficiency_very_low_pt),
            loss(|outcome| outcome.efficiency_displaced),
            metrics.sigma_ratio.as_ref().map(|ratio| (ratio.p99, few_common)),
            metrics.work.fallback.map(|fallback| (fallback, few_tracks)),
            momenta
                .map(|(new, old)| (new.momentum_error_68 / old.momentum_error_68, few_electrons)),
            momenta.map(|(new, _)| ((new.qop_within_1_sigma - ONE_SIGMA).abs(), few_electrons)),
        ]);
        let check = |((name, limit), value): (_, Option<(f64, Option<Reason>)>)| {
            value.map(|(value, few)| {
                Check::new(name, value, limit).unless(absurd_baseline(metrics).or(few))
            })
        };
        Verdict::new(self.limits().into_iter().zip(values).filter_map(check).collect())
            .unless(idle_selector(&metrics.work))
    }

    fn limits(&self) -> [(&'static str, f64); 10] {
        [
            ("efficiency_loss", self.max_efficiency_loss),
            ("low_pt_efficiency_loss", self.max_low_pt_efficiency_loss),
            ("fake_rate_rise", self.max_fake_rate_rise),
            ("duplicate_rate_rise", self.max_duplicate_rate_rise),
            ("very_low_pt_efficiency_loss", self.max_very_low_pt_efficiency_loss),
            ("displaced_efficiency_loss", self.max_displaced_efficiency_loss),
            ("sigma_ratio", self.max_sigma_ratio),
            ("fallback", self.max_fallback),
            ("momentum_error_ratio", self.max_momentum_error_ratio),
            ("coverage_miss", self.max_coverage_miss),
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
