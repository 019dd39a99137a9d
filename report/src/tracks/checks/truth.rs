//! The checks that need the truth.

use super::check::{EFFICIENCY_PT, SelfCheck};
use super::momenta::with_allowance;
use crate::tracks::{Conditions, Scored};
use crate::{figure, percent};

const PERIGEE_PULLS: f64 = 2.0;
/// At least this share of the particles must be found, if there are so many.
const EFFICIENCY: f64 = 0.5;
const FEWEST_PARTICLES: usize = 100;
const LIKELY_DETECTOR: &str = "Likely causes are modules that are not where the detector has them, or a tuning that does not suit these events";

impl Scored {
    /// The checks up to the first that fails, since the later ones would only repeat it.
    pub(in crate::tracks) fn checks(&self, conditions: &Conditions) -> Vec<SelfCheck> {
        let widest = self.residuals.widest_pull().filter(|_| !self.momenta.are_of_electrons());
        let pulls = widest.map(|(name, width, tracks)| {
            SelfCheck::new("perigee_pulls", width, [0.0, with_allowance(PERIGEE_PULLS, tracks)], || {
                format!("the fitted {name} misses the true one by {} times its error. {LIKELY_DETECTOR}", figure(width))
            })
        });
        let are_sought =
            conditions.seeks_most_tracks() && self.score.counts()[1] >= FEWEST_PARTICLES;
        let efficiency = self.score.efficiency().filter(|_| are_sought).map(|found| {
            SelfCheck::new("efficiency", found, [EFFICIENCY, 1.0], || {
                format!(
                    "only {} of the particles above {EFFICIENCY_PT} GeV are found. {LIKELY_DETECTOR}",
                    percent(found)
                )
            })
        });
        let mut checks =
            Vec::from_iter(self.momenta.checks().into_iter().chain([pulls, efficiency]).flatten());
        let first_failed = checks.iter().position(|check| !check.passed);
        checks.truncate(first_failed.map_or(usize::MAX, |at| at + 1));
        checks
    }
}
