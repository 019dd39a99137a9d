//! What the stages of a fit share: its options, and what it gives for a track.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use gainsmith_kernels::fit::Kernel;
use gainsmith_physics::{Failure, Fit};

use crate::{Data, Device, Error, FieldChoice, MapOptions};

/// What [`fit`](super::fit) needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// Generated tracks or `states` files.
    pub data: Data,
    /// The magnetic field. By default it is the one that generated tracks record.
    pub field: Option<FieldChoice>,
    /// The units and the symmetry of a field map, where its file does not state them.
    pub map: MapOptions,
    /// The source of the gain: a model or, on a GPU, an exported header. By default the gain is exact.
    pub gain: Option<PathBuf>,
    /// The particle's mass in GeV. By default it is that of generated tracks, or else the muon's.
    pub mass: Option<f64>,
    /// A hit whose predicted χ² is above this is left out.
    pub outlier_chi2: f64,
    /// Where the tracks are fitted: on the CPU in double precision, or on a GPU in single.
    pub device: Device,
    /// The code that runs on a GPU.
    pub kernel: Kernel,
    /// The most tracks in one batch of a GPU. By default it is 65,536.
    pub batch: Option<NonZeroUsize>,
}

/// What became of one track.
#[derive(Clone, Copy, Debug)]
pub struct Fitted {
    /// The track's number in its file.
    pub track: u64,
    /// The fit, or why the track was lost.
    pub fit: std::result::Result<Fit, Failure>,
}

/// The error of a thread that could not be started, or has ended without a result.
pub(super) fn thread_failed(why: impl std::fmt::Display) -> Error {
    gainsmith_device::Error::Run(format!("a thread of the fit failed: {why}")).into()
}
