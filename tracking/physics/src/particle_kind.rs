//! The kinds of particle that are simulated and reconstructed differently.

use serde::{Deserialize, Serialize};

use crate::units::{ELECTRON_MASS, PION_MASS};

/// A particle with a smaller mass in GeV radiates as an electron does.
const MAX_RADIATING_MASS: f64 = 0.01;

/// What a track is taken to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ParticleKind {
    /// A pion, which stands for every particle that only scatters and ionises.
    #[default]
    Pion,
    /// An electron or a positron, which also loses energy by bremsstrahlung.
    Electron,
}

impl ParticleKind {
    /// The kind of a particle with this mass in GeV.
    pub fn of_mass(mass: f64) -> Self {
        if mass < MAX_RADIATING_MASS { Self::Electron } else { Self::Pion }
    }

    /// Its mass in GeV.
    pub fn mass(self) -> f64 {
        match self {
            Self::Pion => PION_MASS,
            Self::Electron => ELECTRON_MASS,
        }
    }

    /// Whether it loses energy by bremsstrahlung.
    pub fn radiates(self) -> bool {
        self == Self::Electron
    }
}
