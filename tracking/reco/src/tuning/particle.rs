//! What the seeding, the CKF and the fit assume of a particle.

use gainsmith_files::{Invalid, Validate};
use gainsmith_physics::units::{ELECTRON_MASS, PION_MASS};
use serde::Deserialize;

/// An electron's `radiation`. Less loses the tracks that radiate most, and more lets others take foreign hits.
const RADIATION: f64 = 5.0;

/// The `[particle]` table of a tuning. `text.rs` writes the meaning of each key into the file.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Particle {
    pub mass: f64,
    pub scattering: f64,
    pub mean_loss: f64,
    pub drift: f64,
    pub displaced: f64,
    /// The relative variance that bremsstrahlung adds to q/p in a radiation length. It follows from the kind of particle.
    #[serde(skip)]
    pub radiation: f64,
}

/// A pion in silicon. Its scattering is Highland's for a few percent of a radiation length, with a third more variance
/// for the tails.
impl Default for Particle {
    fn default() -> Self {
        Self {
            mass: PION_MASS,
            scattering: 0.01342,
            mean_loss: 0.04,
            drift: 1e-4,
            displaced: 0.03,
            radiation: 0.0,
        }
    }
}

impl Particle {
    /// An electron in the same detector.
    pub fn as_electron(self) -> Self {
        Self { mass: ELECTRON_MASS, radiation: RADIATION, ..self }
    }
}

impl Validate for Particle {
    fn validate(&self) -> Result<(), Invalid> {
        Invalid::unless_in("mass", self.mass, 1e-4..=10.0)?;
        Invalid::unless_in("scattering", self.scattering, 1e-3..=0.1)?;
        Invalid::unless_in("mean_loss", self.mean_loss, 0.0..=1.0)?;
        Invalid::unless_in("drift", self.drift, 0.0..=0.1)?;
        Invalid::unless_in("displaced", self.displaced, 1e-4..=1.0)
    }
}
