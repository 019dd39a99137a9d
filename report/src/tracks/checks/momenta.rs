//! Compares the fitted charges and momenta with the true ones.

use gainsmith_events::Particle;
use gainsmith_physics::index::QOP;
use gainsmith_physics::{ParticleKind, State};
use serde::{Deserialize, Serialize};

use super::check::{SelfCheck, share};
use crate::tracks::sample::Sample;
use crate::{figure, percent};

/// The largest share of the tracks that may have the wrong charge, and the largest relative bias of q/p.
const WRONG_CHARGES: f64 = 0.5;
const MOMENTUM_BIAS: f64 = 0.05;
/// The widest pulls of q/p that pass.
const MOMENTUM_PULLS: f64 = 1.7;

/// How the fitted momenta compare with the true ones.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::tracks) struct Momenta {
    tracks: u64,
    wrong_charges: u64,
    /// The relative error of q/p and its pull, for all particles but electrons.
    errors: Sample,
    pulls: Sample,
}

impl Momenta {
    pub fn add(&mut self, particle: &Particle, fitted: &State) {
        let truth = particle.charge / particle.momentum.norm();
        let (qop, sigma) = (fitted.parameters[QOP], fitted.sigmas()[QOP]);
        // A track that is nearly straight has no charge to speak of.
        if truth.abs() > 0.0 && qop.abs() > 2.0 * sigma {
            self.tracks += 1;
            self.wrong_charges += u64::from(qop * truth < 0.0);
            if !ParticleKind::of_mass(particle.mass).radiates() && particle.charge.abs() == 1.0 {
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

    /// Whether the tracks are enough to show the field's strength.
    pub fn are_known(&self) -> bool {
        self.errors.core().is_some()
    }

    /// Whether most tracks are of electrons, whose plain fit has errors that are far too small.
    pub fn are_of_electrons(&self) -> bool {
        2 * self.errors.count() < self.tracks
    }

    pub(crate) fn checks(&self) -> [Option<SelfCheck>; 3] {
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
pub(super) fn with_allowance(limit: f64, count: u64) -> f64 {
    limit * (1.0 + 3.0 / (count as f64).sqrt())
}
