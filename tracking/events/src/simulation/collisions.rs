//! The particles of proton collisions, from a parametrisation of those at the LHC.

use std::f64::consts::PI;
use std::iter::repeat_n;

use gainsmith_files::{Invalid, Validate};
use gainsmith_physics::units::{ELECTRON_MASS, PION_MASS};
use gainsmith_physics::{ParticleKind, Vector3};
use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};
use serde::{Deserialize, Serialize};

use super::generated::Generated;

pub(super) const PION: Species = Species { share: 0.83, code: 211, mass: PION_MASS, p0: 1.0 };
const KAON: Species = Species { share: 0.11, code: 321, mass: 0.493_677, p0: 1.4 };
pub(super) const PROTON: Species = Species { share: 0.06, code: 2212, mass: 0.938_272_09, p0: 1.7 };
pub(super) const ELECTRON: Species =
    Species { share: 0.0, code: -11, mass: ELECTRON_MASS, p0: 0.0 };
pub(super) const PHOTON: Species = Species { share: 0.5, code: 22, mass: 0.0, p0: 0.5 };
pub(super) const K_SHORT: Species = Species { share: 0.05, code: 310, mass: 0.497_611, p0: 1.4 };
pub(super) const LAMBDA: Species = Species { share: 0.025, code: 3122, mass: 1.115_683, p0: 1.7 };
/// The neutral particles that make tracks, each with its number for one charged particle.
const NEUTRALS: [Species; 3] = [PHOTON, K_SHORT, LAMBDA];
/// The mean number of charged particles in a collision, within `MAX_ETA` and before `MIN_PT`.
const MULTIPLICITY: f64 = 56.0;
const MAX_ETA: f64 = 4.0;
/// The least pT in GeV. A softer particle loops, or stops in the first layers.
const MIN_PT: f64 = 0.15;
/// The jets of the hard collision: their number, the particles in each, and their spread in η and φ.
const JETS: (usize, usize, f64) = (4, 12, 0.08);
/// How far a displaced daughter's η and φ lie from its parent's, as standard deviations.
const DAUGHTER_SPREAD: [f64; 2] = [1.3, 0.45];
/// The electrons of an event: their number, the range of their pT in GeV, and their largest |η|.
const ELECTRONS: (u32, [f64; 2], f64) = (200, [1.0, 100.0], 2.5);

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Species {
    share: f64,
    /// The PDG code of the positive particle.
    pub code: i32,
    pub mass: f64,
    /// The p₀ in GeV of the spectrum dN/dpT ∝ pT (1 + pT/p₀)⁻⁷.
    p0: f64,
}

/// Where the collisions are, in mm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BeamSpot {
    /// The centre in x, y and z.
    pub centre: [f64; 3],
    /// The standard deviation across the beam.
    pub width: f64,
    /// The standard deviation along the beam.
    pub length: f64,
}

impl Default for BeamSpot {
    fn default() -> Self {
        Self { centre: [0.0; 3], width: 0.0125, length: 55.0 }
    }
}

impl BeamSpot {
    /// Draws the place of a collision.
    pub fn vertex(&self, rng: &mut impl Rng) -> Vector3<f64> {
        let Self { centre, width, length } = *self;
        Vector3::from(centre) + Vector3::new(width, width, length).map(|sigma| sigma * normal(rng))
    }
}

impl Validate for BeamSpot {
    fn validate(&self) -> Result<(), Invalid> {
        for (at, most) in self.centre.into_iter().zip([10.0, 10.0, 1000.0]) {
            Invalid::unless_in("centre", at, -most..=most)?;
        }
        Invalid::unless_in("width", self.width, 0.0..=5.0)?;
        Invalid::unless_in("length", self.length, 0.0..=500.0)
    }
}

/// What an event is made of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Collisions {
    /// The number of soft collisions beside the one with jets.
    pub pileup: u32,
    /// Electrons take the place of the collision with jets. Each has a vertex of its own.
    pub particle: ParticleKind,
    /// The seed of the random numbers.
    pub seed: u64,
    /// The chance that a crossed sensor gives a hit.
    pub efficiency: f64,
    /// The ratio of noise hits to the hits of particles. Noise lies on the modules that particles hit most.
    pub noise: f64,
    /// Whether particles decay, convert and make others in nuclei, and soft ones loop.
    pub secondaries: bool,
    /// The share of the modules that are dead. Which they are depends on no seed.
    pub dead: f64,
    /// The standard deviation in mm of each module's offset in both coordinates, which depends on no seed either.
    pub shift: f64,
    /// The region in which the collisions happen.
    pub beam_spot: BeamSpot,
}

impl Default for Collisions {
    fn default() -> Self {
        Self {
            pileup: 20,
            particle: ParticleKind::Pion,
            seed: 0,
            efficiency: 0.99,
            noise: 0.02,
            secondaries: false,
            dead: 0.0,
            shift: 0.0,
            beam_spot: BeamSpot::default(),
        }
    }
}

impl Validate for Collisions {
    fn validate(&self) -> Result<(), Invalid> {
        Invalid::unless_in("pileup", self.pileup, 0..=3000)?;
        Invalid::unless_in("efficiency", self.efficiency, 0.0..=1.0)?;
        Invalid::unless_in("noise", self.noise, 0.0..=2.0)?;
        Invalid::unless_in("dead", self.dead, 0.0..=1.0)?;
        Invalid::unless_in("shift", self.shift, 0.0..=2.0)?;
        self.beam_spot.validate().map_err(|invalid| invalid.within("beam_spot"))
    }
}

impl Collisions {
    pub(super) fn particles(&self, rng: &mut impl Rng) -> Vec<Generated> {
        let (mut particles, collisions) = match self.particle {
            ParticleKind::Pion => (Vec::new(), 1..=self.pileup + 1),
            ParticleKind::Electron => {
                (self.electrons(rng), ELECTRONS.0 + 1..=ELECTRONS.0 + self.pileup)
            }
        };
        for collision in collisions {
            let origin = (collision, self.beam_spot.vertex(rng));
            let charged = 0.5 * MULTIPLICITY * gamma(2, rng);
            let neutrals = NEUTRALS.iter().filter(|_| self.secondaries);
            let neutrals = neutrals
                .flat_map(|&kind| repeat_n(Some(kind), (kind.share * charged).round() as usize));
            for neutral in repeat_n(None, charged.round() as usize).chain(neutrals) {
                let species = neutral.unwrap_or_else(|| species(rng));
                let pt = species.p0 * gamma(2, rng) / gamma(5, rng);
                let particle =
                    Generated::new(origin, species, momentum(pt, anywhere(MAX_ETA, rng)), rng);
                particles.extend((pt > MIN_PT).then_some(particle));
            }
            for _ in 0..if collision == 1 { JETS.0 } else { 0 } {
                let axis = anywhere(2.5, rng);
                for _ in 0..JETS.1 {
                    let pt = 50_f64.powf(rng.random());
                    let angles = axis.map(|angle| angle + JETS.2 * normal(rng));
                    particles.push(Generated::new(origin, species(rng), momentum(pt, angles), rng));
                }
            }
        }
        particles
    }

    /// Draws electrons evenly in the logarithm of pT.
    fn electrons(&self, rng: &mut impl Rng) -> Vec<Generated> {
        let (count, [low, high], max_eta) = ELECTRONS;
        let electron = |collision| {
            let (vertex, pt) = (self.beam_spot.vertex(rng), low * (high / low).powf(rng.random()));
            Generated::new((collision, vertex), ELECTRON, momentum(pt, anywhere(max_eta, rng)), rng)
        };
        (1..=count).map(electron).collect()
    }

    /// Draws pions evenly in 1/pT, from `min_pt` up to a hundred times that.
    pub(super) fn pions(&self, count: usize, min_pt: f64, rng: &mut impl Rng) -> Vec<Generated> {
        let pion = |collision| {
            let (vertex, pt) = (self.beam_spot.vertex(rng), min_pt / rng.random_range(0.01..1.0));
            Generated::new((collision, vertex), PION, momentum(pt, anywhere(MAX_ETA, rng)), rng)
        };
        (1..=count as u32).map(pion).collect()
    }

    /// Draws such pions as daughters of a particle that has flown straight from a collision.
    pub(super) fn displaced_pions(
        &self,
        count: usize,
        min_pt: f64,
        max_d0: f64,
        rng: &mut impl Rng,
    ) -> Vec<Generated> {
        let pion = |collision| loop {
            let (parent, flight) = (anywhere(3.0, rng), 2.0 * max_d0 * 0.03_f64.powf(rng.random()));
            let turn = DAUGHTER_SPREAD.map(|sigma| sigma * normal(rng));
            if flight * turn[1].sin().abs() <= max_d0 {
                let vertex = self.beam_spot.vertex(rng) + momentum(flight, parent);
                let (pt, angles) =
                    (min_pt / rng.random_range(0.01..1.0), [0, 1].map(|k| parent[k] + turn[k]));
                break Generated::new((collision, vertex), PION, momentum(pt, angles), rng);
            }
        };
        (1..=count as u32).map(pion).collect()
    }
}

fn momentum(pt: f64, [eta, phi]: [f64; 2]) -> Vector3<f64> {
    Vector3::new(phi.cos(), phi.sin(), eta.sinh()) * pt
}

fn species(rng: &mut impl Rng) -> Species {
    let mut left = rng.random::<f64>();
    let is_drawn = |species: &Species| {
        left -= species.share;
        left < 0.0
    };
    [PION, KAON, PROTON].into_iter().find(is_drawn).unwrap_or(PION)
}

/// Draws η and φ evenly.
fn anywhere(max_eta: f64, rng: &mut impl Rng) -> [f64; 2] {
    [rng.random_range(-max_eta..max_eta), rng.random_range(-PI..PI)]
}

/// Draws from the gamma distribution of this shape.
pub(super) fn gamma(shape: usize, rng: &mut impl Rng) -> f64 {
    (0..shape).map(|_| rng.sample::<f64, _>(Exp1)).sum()
}

pub(super) fn normal(rng: &mut impl Rng) -> f64 {
    rng.sample(StandardNormal)
}
