//! A simulated particle, with what ACTS's files say of it.

use gainsmith_physics::Vector3;
use rand::{Rng, RngExt};

use super::collisions::{K_SHORT, LAMBDA, PHOTON, Species};
use crate::Particle;

/// The q/p with which a neutral particle is taken through the detector. No field bends it.
const STRAIGHT: f64 = 1e-12;

/// What made a particle, by the numbers that ACTS gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Process {
    Collision = 0,
    Decay = 1,
    Conversion = 2,
    Nuclear = 4,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Generated {
    pub particle: Particle,
    /// The number of the collision that it or its ancestor comes from, counted from 1.
    pub collision: u32,
    /// The number of its ancestors.
    pub generation: u32,
    pub process: Process,
    pub code: i32,
}

impl Generated {
    /// Draws whether one that starts from the vertex of a collision is the particle or its antiparticle.
    pub fn new(
        (collision, vertex): (u32, Vector3<f64>),
        species @ Species { code, mass, .. }: Species,
        momentum: Vector3<f64>,
        rng: &mut impl Rng,
    ) -> Self {
        let sign = if rng.random() || [PHOTON, K_SHORT].contains(&species) { 1 } else { -1 };
        let charge = if [PHOTON, K_SHORT, LAMBDA].contains(&species) { 0.0 } else { sign.into() };
        let particle = Particle { vertex, momentum, charge, mass, hits: 0, collision };
        Self { particle, collision, generation: 0, process: Process::Collision, code: sign * code }
    }

    /// A charged particle that this one makes at a vertex.
    pub fn daughter(
        &self,
        (process, vertex): (Process, Vector3<f64>),
        (Species { code, mass, .. }, sign): (Species, i32),
        momentum: Vector3<f64>,
    ) -> Self {
        let particle =
            Particle { vertex, momentum, charge: sign.into(), mass, hits: 0, collision: 0 };
        Self { particle, generation: self.generation + 1, process, code: sign * code, ..*self }
    }

    pub fn start(&self) -> gainsmith_physics::Particle {
        let Particle { vertex, momentum, charge, .. } = self.particle;
        let qop = if charge == 0.0 { STRAIGHT } else { charge / momentum.norm() };
        gainsmith_physics::Particle {
            position: vertex,
            direction: momentum.normalize(),
            qop,
            time: 0.0,
        }
    }
}
