//! The charged particles of proton collisions, from a parametrisation of those at the LHC.

use std::f64::consts::PI;

use gainsmith_files::{Invalid, Validate};
use gainsmith_physics::Vector3;
use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};
use serde::{Deserialize, Serialize};

use crate::Particle;

pub(super) const SPECIES: [Species; 3] =
    [(0.83, 211, 0.139_570_39, 1.0), (0.11, 321, 0.493_677, 1.4), (0.06, 2212, 0.938_272_09, 1.7)];
/// The mean number of charged particles in a collision, within `MAX_ETA` and before `MIN_PT`.
const MULTIPLICITY: f64 = 56.0;
const MAX_ETA: f64 = 4.0;
/// A softer particle loops, or stops in the first layers.
const MIN_PT: f64 = 0.15;
/// The hard collision has so many jets, of so many particles, with this spread in η and φ.
const JETS: (usize, usize, f64) = (4, 12, 0.08);

/// Its share, the PDG code of the positive one, its mass, and p₀ of dN/dpT ∝ pT (1 + pT/p₀)⁻⁷.
type Species = (f64, i32, f64, f64);

/// Where the collisions are, in mm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BeamSpot {
    /// Its centre.
    pub centre: [f64; 3],
    /// Its standard deviation across the beam.
    pub width: f64,
    /// And along it.
    pub length: f64,
}

impl Default for BeamSpot {
    fn default() -> Self {
        Self { centre: [0.0; 3], width: 0.0125, length: 55.0 }
    }
}

impl Validate for BeamSpot {
    fn validate(&self) -> Result<(), Invalid> {
        self.centre
            .iter()
            .zip([10.0, 10.0, 1000.0])
            .try_for_each(|(&at, most)| Invalid::unless_in("centre", at, -most..=most))?;
        Invalid::unless_in("width", self.width, 0.0..=5.0)?;
        Invalid::unless_in("length", self.length, 0.0..=500.0)
    }
}

/// What an event is made of.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Collisions {
    /// The soft collisions beside the one with jets.
    pub pileup: u32,
    /// Of the random numbers.
    pub seed: u64,
    /// The chance that a crossed sensor gives a hit.
    pub efficiency: f64,
    /// The hits of no particle, over those of particles. They lie on the modules that particles hit most.
    pub noise: f64,
    /// Where they are.
    pub beam_spot: BeamSpot,
}

impl Default for Collisions {
    fn default() -> Self {
        Self { pileup: 20, seed: 0, efficiency: 0.99, noise: 0.02, beam_spot: BeamSpot::default() }
    }
}

impl Validate for Collisions {
    fn validate(&self) -> Result<(), Invalid> {
        Invalid::unless_in("pileup", self.pileup, 0..=3000)?;
        Invalid::unless_in("efficiency", self.efficiency, 0.0..=1.0)?;
        Invalid::unless_in("noise", self.noise, 0.0..=2.0)?;
        self.beam_spot.validate().map_err(|invalid| invalid.within("beam_spot"))
    }
}

/// A particle with what ACTS's files say of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Born {
    pub particle: Particle,
    /// Counted from 1.
    pub collision: u32,
    pub code: i32,
}

impl Born {
    pub fn start(&self) -> gainsmith_physics::Particle {
        let Particle { vertex, momentum, charge, .. } = self.particle;
        gainsmith_physics::Particle {
            position: vertex,
            direction: momentum.normalize(),
            qop: charge / momentum.norm(),
            time: 0.0,
        }
    }
}

impl Collisions {
    pub(super) fn particles(&self, rng: &mut impl Rng) -> Vec<Born> {
        let mut particles = Vec::new();
        for collision in 1..=self.pileup + 1 {
            let origin = (collision, self.vertex(rng));
            for _ in 0..(0.5 * MULTIPLICITY * gamma(2, rng)).round() as usize {
                let species = species(rng);
                let pt = species.3 * gamma(2, rng) / gamma(5, rng);
                let born = born(origin, species, pt, anywhere(MAX_ETA, rng), rng);
                particles.extend((pt > MIN_PT).then_some(born));
            }
            for _ in 0..if collision == 1 { JETS.0 } else { 0 } {
                let axis = anywhere(2.5, rng);
                for _ in 0..JETS.1 {
                    let (pt, angles) =
                        (50_f64.powf(rng.random()), axis.map(|angle| angle + JETS.2 * normal(rng)));
                    particles.push(born(origin, species(rng), pt, angles, rng));
                }
            }
        }
        particles
    }

    /// Evenly in 1/pT, up to a hundred times the least.
    pub(super) fn pions(&self, count: usize, min_pt: f64, rng: &mut impl Rng) -> Vec<Born> {
        let pion = |collision| {
            let (vertex, pt) = (self.vertex(rng), min_pt / rng.random_range(0.01..1.0));
            born((collision, vertex), SPECIES[0], pt, anywhere(MAX_ETA, rng), rng)
        };
        (1..=count as u32).map(pion).collect()
    }

    pub(super) fn vertex(&self, rng: &mut impl Rng) -> Vector3<f64> {
        let BeamSpot { centre, width, length } = self.beam_spot;
        Vector3::from(centre) + Vector3::new(width, width, length).map(|sigma| sigma * normal(rng))
    }
}

fn born(
    (collision, vertex): (u32, Vector3<f64>),
    (_, code, mass, _): Species,
    pt: f64,
    [eta, phi]: [f64; 2],
    rng: &mut impl Rng,
) -> Born {
    let (sign, momentum) =
        (if rng.random() { 1 } else { -1 }, Vector3::new(phi.cos(), phi.sin(), eta.sinh()) * pt);
    Born {
        particle: Particle { vertex, momentum, charge: sign.into(), mass, hits: 0 },
        collision,
        code: sign * code,
    }
}

fn species(rng: &mut impl Rng) -> Species {
    let mut left = rng.random::<f64>();
    let is_drawn = |species: &Species| {
        left -= species.0;
        left < 0.0
    };
    SPECIES.into_iter().find(is_drawn).unwrap_or(SPECIES[0])
}

/// η and φ.
fn anywhere(max_eta: f64, rng: &mut impl Rng) -> [f64; 2] {
    [rng.random_range(-max_eta..max_eta), rng.random_range(-PI..PI)]
}

/// From the gamma distribution of this shape.
fn gamma(shape: usize, rng: &mut impl Rng) -> f64 {
    (0..shape).map(|_| rng.sample::<f64, _>(Exp1)).sum()
}

pub(super) fn normal(rng: &mut impl Rng) -> f64 {
    rng.sample(StandardNormal)
}
