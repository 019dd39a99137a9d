//! The way of a particle and of its descendants through the detector.

use gainsmith_physics::{Failure, Module, Navigator, Particle, ParticleKind, Propagator};
use rand::{Rng, RngExt};

use super::generated::Generated;
use super::secondaries::{self, CONVERSIONS_PER_X0, ELASTIC, MIN_MOMENTUM};
use super::{Simulation, TrueHit};
use crate::Hit;

/// Silicon's radiation length over its nuclear interaction length.
const INTERACTIONS_PER_X0: f64 = 0.2;
/// A looper is followed for so many half turns.
const HALF_TURNS: u32 = 6;

/// A primary and its descendants, with their hits. A hit counts its particle from the primary.
pub(super) struct Family {
    pub particles: Vec<Generated>,
    pub hits: Vec<(Hit, TrueHit)>,
}

impl Simulation<'_> {
    pub(super) fn follow_family(&self, primary: Generated, rng: &mut impl Rng) -> Family {
        let (mut family, mut next) = (Family { particles: vec![primary], hits: Vec::new() }, 0);
        while let Some(&parent) = family.particles.get(next) {
            let daughters = match secondaries::decay(&parent, rng) {
                Some(daughters) => daughters,
                None if parent.particle.charge == 0.0 => self.follow_photon(&parent, rng),
                None => self.follow_charged((next as u32, &parent), &mut family.hits, rng),
            };
            let leave_tracks =
                |daughter: &Generated| daughter.particle.momentum.norm() > MIN_MOMENTUM;
            family.particles.extend(daughters.into_iter().filter(leave_tracks));
            next += 1;
        }
        family
    }

    fn follow_photon(&self, photon: &Generated, rng: &mut impl Rng) -> Vec<Generated> {
        let (mut particle, mut modules) = (photon.start(), self.navigator(photon));
        while let Ok(Some(module)) = modules.next(&mut particle) {
            if rng.random::<f64>()
                < CONVERSIONS_PER_X0 * module.x0 * module.surface.obliquity(&particle)
            {
                return secondaries::convert(photon, particle.position, rng);
            }
        }
        Vec::new()
    }

    /// Adds the hits of a particle until it leaves, has looped enough, stops, or is lost in a nucleus. Returns what comes
    /// out of that.
    fn follow_charged(
        &self,
        (number, generated): (u32, &Generated),
        hits: &mut Vec<(Hit, TrueHit)>,
        rng: &mut impl Rng,
    ) -> Vec<Generated> {
        let (mass, has_secondaries) = (generated.particle.mass, self.collisions.secondaries);
        let is_hadron = !ParticleKind::of_mass(mass).radiates();
        let (mut particle, mut modules, first) =
            (generated.start(), self.navigator(generated), hits.len());
        let (mut half_turns, mut last) = (1, particle.position);
        loop {
            let module = match modules.next(&mut particle) {
                Ok(Some(module)) => module,
                Err(Failure::Looping) if has_secondaries && half_turns < HALF_TURNS => {
                    (modules, half_turns) = (self.navigator(generated), half_turns + 1);
                    continue;
                }
                _ => return Vec::new(),
            };
            // A new navigator first meets the module on which it starts.
            if (particle.position - std::mem::replace(&mut last, particle.position)).norm() < 1e-2
                && has_secondaries
            {
                continue;
            }
            let truth = TrueHit {
                particle: Some(number),
                index: (hits.len() - first) as u32,
                before: particle,
            };
            hits.extend(self.measure(module, &particle, rng).map(|hit| (hit, truth)));

            let x0 = module.x0 * module.surface.obliquity(&particle);
            let luck =
                if is_hadron { rng.random::<f64>() / (INTERACTIONS_PER_X0 * x0) } else { f64::MAX };
            if luck < 1.0 {
                return if has_secondaries {
                    secondaries::break_up(generated, &particle, rng)
                } else {
                    Vec::new()
                };
            }
            if has_secondaries && luck < 1.0 + ELASTIC {
                particle.direction = secondaries::deflect(&particle, rng);
            }
            if particle.scatter(x0, mass, rng).is_err() {
                return Vec::new();
            }
        }
    }

    /// The hit of a particle on a module, if it leaves one.
    fn measure(&self, module: &Module, particle: &Particle, rng: &mut impl Rng) -> Option<Hit> {
        let index =
            self.geometry.detector().modules().element_offset(module).expect("one of its modules")
                as u32;
        let variance = self.geometry.variances(index);
        (variance != [0.0; 2] && rng.random::<f64>() < self.collisions.efficiency).then(|| {
            let truth = module.surface.to_bound(particle);
            Hit::smeared(index, [truth[0], truth[1]], variance, rng)
        })
    }

    fn navigator(&self, generated: &Generated) -> Navigator<'_> {
        Navigator::new(
            self.geometry.detector(),
            Propagator::new(self.field, generated.particle.mass),
        )
    }
}
