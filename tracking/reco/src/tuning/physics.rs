//! The tracks that are to be found.

use gainsmith_events::BeamSpot;
use gainsmith_files::{Invalid, Validate};
use serde::Deserialize;

/// The tracks that are to be found.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Physics {
    /// The least transverse momentum in GeV.
    pub min_pt: f64,
    /// The largest distance of closest approach to the beam in mm.
    pub max_d0: f64,
    /// The region from which the tracks come.
    pub beam_spot: BeamSpot,
}

impl Default for Physics {
    fn default() -> Self {
        Self { min_pt: 0.5, max_d0: 1.5, beam_spot: BeamSpot::default() }
    }
}

impl Validate for Physics {
    fn validate(&self) -> Result<(), Invalid> {
        Invalid::unless_in("min_pt", self.min_pt, 0.1..=100.0)?;
        Invalid::unless_in("max_d0", self.max_d0, 0.0..=300.0)?;
        self.beam_spot.validate().map_err(|invalid| invalid.within("beam_spot"))
    }
}
