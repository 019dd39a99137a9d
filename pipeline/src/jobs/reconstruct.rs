//! The whole chain: it finds n-tuplets, follows them through the detector, resolves ambiguities and fits.

use std::path::PathBuf;

use crate::fit::Kernel;
use crate::{Apparatus, Progress, Result, TrackReport, find};

/// What [`reconstruct`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// The events, their apparatus, the device and the folder to write.
    pub find: find::Options,
    /// Of the last fit: a model or, on a GPU, an exported header. By default the gain is exact.
    pub gain: Option<PathBuf>,
    /// On a GPU: the code of the last fit.
    pub kernel: Kernel,
    /// Whether to write `track_states.csv`, with each hit's smoothed state and unbiased residual.
    pub states: bool,
}

impl Options {
    /// With every other option at its default.
    pub fn new(data: impl Into<PathBuf>, apparatus: Apparatus, out: impl Into<PathBuf>) -> Self {
        find::Options::new(data, apparatus, out).into()
    }
}

impl From<find::Options> for Options {
    fn from(find: find::Options) -> Self {
        Self { find, gain: None, kernel: Kernel::Tuned, states: false }
    }
}

/// Writes the tracks of every event, or nothing.
pub fn reconstruct(options: &Options, progress: &dyn Progress) -> Result<TrackReport> {
    find::run(&options.find, Some(options), progress)
}
