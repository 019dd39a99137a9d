//! What the stages of a fit share: its options, and what it gives for a track.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use gainsmith_kernels::fit::Kernel;
use gainsmith_physics::{Failure, Fit};

use crate::{Data, Device, Error, FieldChoice, MapOptions};

/// What [`fit`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// Generated tracks or `states` files.
    pub data: Data,
    /// By default that of generated tracks.
    pub field: Option<FieldChoice>,
    /// What the file of a map does not say.
    pub map: MapOptions,
    /// A model or, on a GPU, an exported header. By default the gain is exact.
    pub gain: Option<PathBuf>,
    /// In GeV. By default that of generated tracks, or else the muon's.
    pub mass: Option<f64>,
    /// A hit whose predicted χ² is above this is left out.
    pub outlier_chi2: f64,
    /// The CPU fits in double precision, and a GPU in single.
    pub device: Device,
    /// On a GPU: which code runs.
    pub kernel: Kernel,
    /// On a GPU: the most tracks in one batch. By default 65,536.
    pub batch: Option<NonZeroUsize>,
}

impl Options {
    /// With every other option at its default.
    pub fn new(data: Data) -> Self {
        Self {
            data,
            field: None,
            map: MapOptions::default(),
            gain: None,
            mass: None,
            outlier_chi2: f64::INFINITY,
            device: Device::Cpu,
            kernel: Kernel::Tuned,
            batch: None,
        }
    }
}

/// What became of one track.
#[derive(Clone, Copy, Debug)]
pub struct Fitted {
    /// Its number in its file.
    pub track: u64,
    /// Its fit, or why it was lost.
    pub fit: std::result::Result<Fit, Failure>,
}

/// For a thread that could not be started, or has gone without a word.
pub(super) fn thread_failed(why: impl std::fmt::Display) -> Error {
    gainsmith_device::Error::Run(format!("a thread of the fit failed: {why}")).into()
}
