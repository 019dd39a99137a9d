//! What a user asks of a reconstruction.

use std::path::{Path, PathBuf};

use gainsmith_events::BeamSpot;
use gainsmith_files::Validate;
use gainsmith_physics::ParticleKind;
use gainsmith_reco::Physics;

use crate::Result;
use crate::outputs::TUNING_FILE;

/// The tracks that a user wants found. What is `None` is left to the tuning, the events or the default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wanted {
    /// What the tracks are taken to be.
    pub particle: ParticleKind,
    /// Whether whole tracks are followed by their primary vertices.
    pub vertices: bool,
    /// The least pT in GeV.
    pub min_pt: Option<f64>,
    /// The largest distance from the beam in mm.
    pub max_d0: Option<f64>,
    /// The beam spot's standard deviations across the beam and along it, in mm.
    pub beam_size: Option<[f64; 2]>,
    /// The beam spot's centre in mm.
    pub beam_centre: Option<[f64; 3]>,
}

/// Which networks help the automaton's cuts.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Selection {
    /// The networks of the tuning's selector, if it has one.
    #[default]
    Tuned,
    /// No network: the cuts alone decide.
    Cuts,
    /// The classifier in this file, in place of the tuning's at its site.
    Model(PathBuf),
}

/// The settings of the track finder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FinderOptions {
    /// A `tuning.toml` or its folder. Without one, a tuning is derived from the setup and any events.
    pub tuning: Option<PathBuf>,
    /// Which networks help the automaton's cuts.
    pub selector: Selection,
    /// The tracks to find.
    pub wanted: Wanted,
}

impl FinderOptions {
    pub(crate) fn tuning_file(&self) -> Option<PathBuf> {
        self.tuning.as_deref().map(tuning_file)
    }
}

/// The `tuning.toml` that a user means by a file or a folder.
pub(crate) fn tuning_file(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(TUNING_FILE) } else { path.to_owned() }
}

impl Selection {
    /// The classifier's file, which no output may replace.
    pub(crate) fn file(&self) -> Option<PathBuf> {
        if let Self::Model(file) = self { Some(file.clone()) } else { None }
    }
}

impl Wanted {
    /// Overrides `physics` with what is stated here, and checks the result.
    pub(crate) fn over(&self, mut physics: Physics) -> Result<Physics> {
        let BeamSpot { centre, width, length, .. } = &mut physics.beam_spot;
        [*width, *length] = self.beam_size.unwrap_or([*width, *length]);
        *centre = self.beam_centre.unwrap_or(*centre);
        physics.min_pt = self.min_pt.unwrap_or(physics.min_pt);
        physics.max_d0 = self.max_d0.unwrap_or(physics.max_d0);
        Ok(physics.validate().map(|()| physics)?)
    }
}
