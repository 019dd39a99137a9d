//! Where a fit's Kalman gain comes from.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use gainsmith_export::Header;
use gainsmith_files::Hint;
use gainsmith_kernels::Target;
use gainsmith_physics::{GainMatrix, Measurement, State};
use gainsmith_surrogate::{ModelFile, Status, Surrogate};

use crate::{Error, Result};

const HEADER_EXTENSIONS: [&str; 6] = ["cuh", "h", "hh", "hpp", "hxx", "inc"];

pub(crate) enum Gain {
    Exact,
    Model(Box<ModelFile>),
    Header(Header, PathBuf),
}

impl Gain {
    /// Reads a model or a header. Without a path the gain is the closed form.
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::Exact) };
        let extension = path.extension().unwrap_or_default();
        if !HEADER_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            return Ok(Self::Model(Box::new(ModelFile::read(path)?)));
        }
        let header = Header::read(path)?;
        if !header.offers("gain") {
            let cause = "this header is not one of a Kalman gain, or must be exported again";
            return Err(Error::unsuitable(path.display(), cause));
        }
        Ok(Self::Header(header, path.to_owned()))
    }

    /// Refuses a header if there is no GPU.
    pub fn check_runs_on(&self, gpu: Option<&Target>) -> Result<()> {
        let (Self::Header(_, path), None) = (self, gpu) else { return Ok(()) };
        Err(Error::unsuitable(path.display(), Hint::UseGpu.after("a header runs on a GPU only")))
    }

    /// Reads a gain that is to run on this GPU, or else on the CPU.
    pub fn read_for(path: Option<&Path>, gpu: Option<&Target>) -> Result<Self> {
        let gain = Self::read(path)?;
        gain.check_runs_on(gpu).map(|()| gain)
    }

    pub fn model(&self) -> Option<&ModelFile> {
        if let Self::Model(file) = self { Some(file) } else { None }
    }

    /// The header that a GPU compiles, or `None` for the closed form.
    pub fn header(&self) -> Option<Header> {
        match self {
            Self::Exact => None,
            Self::Model(file) => Some(Header::new(&**file, None)),
            Self::Header(header, _) => Some(header.clone()),
        }
    }
}

/// A gain on the CPU, which counts how much of the work its network does.
#[derive(Default)]
pub(crate) struct CountedGain<'a> {
    surrogate: Option<&'a Surrogate>,
    /// The number of updates that the network made.
    network: AtomicU64,
    /// The number of 2D updates that the network left to the closed form.
    fallbacks: AtomicU64,
    /// The number of 1D updates, which always take the closed form.
    one_dimensional: AtomicU64,
}

impl<'a> CountedGain<'a> {
    pub fn new(gain: &'a Gain) -> Self {
        Self { surrogate: gain.model().map(|file| &file.model().surrogate), ..Self::default() }
    }

    /// The counts for a report. There are none without a network.
    pub fn counts(self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        let exact = self.fallbacks.into_inner() + self.one_dimensional.into_inner();
        let counts = [("exact_updates", exact), ("network_updates", self.network.into_inner())];
        self.surrogate.map(|_| counts).into_iter().flatten()
    }

    /// The share of the 2D updates that took the closed form, or `None` without a network.
    pub fn fallback_share(self) -> Option<f64> {
        let (network, fallbacks) = (self.network.into_inner(), self.fallbacks.into_inner());
        self.surrogate.map(|_| fallbacks as f64 / (network + fallbacks) as f64)
    }
}

impl gainsmith_physics::Gain for CountedGain<'_> {
    fn gain(&self, predicted: &State, measurement: &Measurement) -> Option<GainMatrix> {
        let Some(surrogate) = self.surrogate else {
            return measurement.exact_gain(&predicted.covariance);
        };
        let (status, gain) = surrogate.evaluate(predicted, measurement);
        let counter = match status {
            Status::Network => &self.network,
            _ if measurement.projection().dim() == 2 => &self.fallbacks,
            _ => &self.one_dimensional,
        };
        counter.fetch_add(1, Ordering::Relaxed);
        (status != Status::Invalid).then_some(gain)
    }

    fn is_exact(&self) -> bool {
        self.surrogate.is_none()
    }
}
