//! What a user asks of a reconstruction.

use std::path::PathBuf;

use gainsmith_events::BeamSpot;
use gainsmith_files::Validate;
use gainsmith_reco::Physics;

use crate::Result;

/// The tracks that a user wants found. What is `None` is left to the tuning, the events or the default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wanted {
    /// The least pT, GeV.
    pub min_pt: Option<f64>,
    /// How far from the beam they may pass, mm.
    pub max_d0: Option<f64>,
    /// The beam spot's standard deviations across the beam and along it, mm.
    pub beam_size: Option<[f64; 2]>,
    /// Its centre, mm.
    pub beam_centre: Option<[f64; 3]>,
}

/// Which networks help the automaton's cuts.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Selection {
    /// Those of the tuning's selector, if it has one.
    #[default]
    Tuned,
    /// None.
    Cuts,
    /// The classifier in this file, in place of the tuning's at its site.
    Model(PathBuf),
}

impl Selection {
    /// No output may replace it.
    pub(crate) fn file(&self) -> Option<PathBuf> {
        if let Self::Model(file) = self { Some(file.clone()) } else { None }
    }
}

impl Wanted {
    pub(crate) fn over(&self, mut physics: Physics) -> Result<Physics> {
        let BeamSpot { centre, width, length, .. } = &mut physics.beam_spot;
        [*width, *length] = self.beam_size.unwrap_or([*width, *length]);
        *centre = self.beam_centre.unwrap_or(*centre);
        physics.min_pt = self.min_pt.unwrap_or(physics.min_pt);
        physics.max_d0 = self.max_d0.unwrap_or(physics.max_d0);
        Ok(physics.validate().map(|()| physics)?)
    }
}
