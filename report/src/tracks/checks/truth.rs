//! The checks that need the truth.

use gainsmith_events::Particle;
use gainsmith_physics::State;
use gainsmith_physics::index::QOP;
use serde::{Deserialize, Serialize};

use super::{EFFICIENCY_PT, SelfCheck, share};
use crate::tracks::sample::Sample;
use crate::tracks::{Conditions, Judged};
use crate::{figure, percent};

/// The most of the tracks that may have the wrong charge, and the largest relative bias of q/p.
const WRONG_CHARGES: f64 = 0.5;
const MOMENTUM_BIAS: f64 = 0.05;
/// The widest pulls of q/p, and of the other parameters.
const MOMENTUM_PULLS: f64 = 1.7;
const PERIGEE_PULLS: f64 = 2.0;
/// At least this share of the particles must be found, if there are so many.
const EFFICIENCY: f64 = 0.5;
const FEWEST_PARTICLES: usize = 100;
/// A lighter particle radiates, so that its fit is not expected to have its momentum, GeV.
const MIN_MASS: f64 = 0.01;

const LIKELY_DETECTOR: &str = "Likely causes are modules that are not where the detector has them, or a tuning that does not suit these events";

/// How the fitted momenta compare with the true ones.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::tracks) struct Momenta {
    tracks: u64,
    wrong_charges: u64,
    /// The relative error of q/p and its pull, but for electrons.
    errors: Sample,
    pulls: Sample,
}

impl Judged {
    /// Up to the first that fails, since the later ones would only repeat it.
    pub(in crate::tracks) fn checks(&self, conditions: &Conditions) -> Vec<SelfCheck> {
        let pulls = self.residuals.widest_pull().map(|(name, width, tracks)| {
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
        checks.truncate(
            checks.iter().position(|check| !check.passed).map_or(usize::MAX, |at| at + 1),
        );
        checks
    }
}

impl Momenta {
    pub fn add(&mut self, particle: &Particle, fitted: &State) {
        let truth = particle.charge / particle.momentum.norm();
        let (qop, sigma) = (fitted.parameters[QOP], fitted.sigmas()[QOP]);
        // A track that is nearly straight has no charge to speak of.
        if truth.abs() > 0.0 && qop.abs() > 2.0 * sigma {
            self.tracks += 1;
            self.wrong_charges += u64::from(qop * truth < 0.0);
            if particle.mass >= MIN_MASS && particle.charge.abs() == 1.0 {
                self.errors.add(qop / truth - 1.0);
                self.pulls.add((qop - truth) / sigma);
            }
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.tracks += other.tracks;
        self.wrong_charges += other.wrong_charges;
        self.errors.absorb(other.errors);
        self.pulls.absorb(other.pulls);
    }

    /// Whether they are enough to show the field's strength.
    pub fn are_known(&self) -> bool {
        self.errors.core().is_some()
    }

    fn checks(&self) -> [Option<SelfCheck>; 3] {
        let wrong = share(self.wrong_charges, self.tracks);
        let charges = (self.tracks >= 3).then(|| {
            SelfCheck::new("wrong_charges", wrong, [0.0, WRONG_CHARGES], || {
                format!(
                    "{} of the tracks have the opposite of their true charge. The likely cause is a field of the wrong sign",
                    percent(wrong)
                )
            })
        });
        let bias = self.errors.core().map(|[bias, width]| {
            let most = MOMENTUM_BIAS + 5.0 * width / (self.errors.count() as f64).sqrt();
            SelfCheck::new("momentum_bias", bias, [-most, most], || {
                format!(
                    "the fitted momenta are {} times the true ones. Likely causes are a field that is wrong by \
                     that factor, or true momenta that are not in GeV",
                    figure((1.0 + bias).recip())
                )
            })
        });
        let pulls = self.pulls.core().map(|[_, width]| {
            let most = with_allowance(MOMENTUM_PULLS, self.pulls.count());
            SelfCheck::new("momentum_pulls", width, [0.0, most], || {
                format!(
                    "the fitted momenta miss the true ones by {} times their errors. Likely causes are a field of another \
                     shape or strength, such as a uniform one for a solenoid's, or a tuning with too little material",
                    figure(width)
                )
            })
        });
        [charges, bias, pulls]
    }
}

/// A limit on a width, raised by what chance can add to the width of so many values.
fn with_allowance(limit: f64, count: u64) -> f64 {
    limit * (1.0 + 3.0 / (count as f64).sqrt())
}
