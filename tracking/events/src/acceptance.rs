//! The particles and the collisions that a reconstruction is expected to find.

use gainsmith_files::{Invalid, Validate};
use serde::{Deserialize, Serialize};

use crate::Particle;

/// The cuts that define the efficiencies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Acceptance {
    /// The largest |η| of a particle.
    pub max_eta: f64,
    /// The fewest hits of a prompt particle.
    pub min_hits: usize,
    /// How far from the z axis it may start, in mm.
    pub max_radius: f64,
    /// The fewest hits of a displaced particle.
    pub displaced_hits: usize,
    /// How near to the z axis it may start and how far, in mm.
    pub displaced_radii: [f64; 2],
    /// Its least pT in GeV.
    pub displaced_pt: f64,
    /// How far in z a vertex may lie from its collision, in mm.
    pub vertex_distance: f64,
}

impl Default for Acceptance {
    fn default() -> Self {
        Self {
            max_eta: 3.0,
            min_hits: 9,
            max_radius: 24.0,
            displaced_hits: 7,
            displaced_radii: [2.0, 300.0],
            displaced_pt: 0.5,
            vertex_distance: 0.1,
        }
    }
}

impl Validate for Acceptance {
    fn validate(&self) -> Result<(), Invalid> {
        let [near, far] = self.displaced_radii;
        Invalid::unless_in("max_eta", self.max_eta, 0.01..=10.0)?;
        Invalid::unless_in("min_hits", self.min_hits, 1..=1000)?;
        Invalid::unless_in("max_radius", self.max_radius, 0.0..=1e5)?;
        Invalid::unless_in("displaced_hits", self.displaced_hits, 1..=1000)?;
        Invalid::unless_in("displaced_radii", near, 0.0..=1e5)?;
        Invalid::unless_in("displaced_radii", far, near..=1e5)?;
        Invalid::unless_in("displaced_pt", self.displaced_pt, 0.0..=1e4)?;
        Invalid::unless_in("vertex_distance", self.vertex_distance, 1e-4..=100.0)
    }
}

impl Acceptance {
    /// Whether a particle starts near the beam and points into the detector.
    pub(crate) fn is_prompt(&self, particle: &Particle) -> bool {
        particle.eta().abs() < self.max_eta && particle.vertex.xy().norm() < self.max_radius
    }

    /// Whether it counts toward the displaced efficiency.
    pub(crate) fn is_displaced(&self, particle: &Particle) -> bool {
        let [near, far] = self.displaced_radii;
        particle.eta().abs() < self.max_eta
            && particle.pt() > self.displaced_pt
            && particle.hits >= self.displaced_hits
            && (near..=far).contains(&particle.vertex.xy().norm())
    }
}
