//! What a user asks of a reconstruction.

use std::path::{Path, PathBuf};

use gainsmith_events::BeamSpot;
use gainsmith_files::Validate;
use gainsmith_physics::ParticleKind;
use gainsmith_reco::{Physics, Site};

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

/// Which classifiers help the chain's cuts. By default they are those of the tuning.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// Whether the tuning's classifiers are left out.
    pub without_tuned: bool,
    /// The files of classifiers that take the place of the tuning's. One without a site goes where its inputs show.
    pub models: Vec<(Option<Site>, PathBuf)>,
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

    /// The files that it names, which no output may replace.
    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.tuning_file().into_iter().chain(self.selector.files())
    }
}

/// The `tuning.toml` that a user means by a file or a folder.
pub(crate) fn tuning_file(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(TUNING_FILE) } else { path.to_owned() }
}

impl Selection {
    /// Reads a user's words, each of which is `cuts`, `MODEL` or `PLACE=MODEL`.
    pub fn of(words: &[PathBuf]) -> Self {
        let (cuts, files): (Vec<_>, Vec<_>) = words.iter().partition(|word| **word == *"cuts");
        let placed = |word: &Path| {
            let (site, file) = word.to_str()?.split_once('=')?;
            Some((Some(site.parse().ok()?), file.into()))
        };
        let models = files.into_iter().map(|word| placed(word).unwrap_or((None, word.clone())));
        Self { without_tuned: !cuts.is_empty(), models: models.collect() }
    }

    /// The classifiers' files, which no output may replace.
    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.models.iter().map(|(_, file)| file.clone())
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
