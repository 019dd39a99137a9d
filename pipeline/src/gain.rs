//! Where a fit's Kalman gain comes from.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use gainsmith_export::Header;
use gainsmith_files::Hint;
use gainsmith_kernels::Target;
use gainsmith_physics::{GainMatrix, Measurement, State};
use gainsmith_surrogate::{ModelFile, Status};

use crate::{Error, Result};

const HEADER_EXTENSIONS: [&str; 6] = ["cuh", "h", "hh", "hpp", "hxx", "inc"];

/// Where the Kalman gain comes from.
pub(crate) enum Gain {
    Exact,
    Model(Box<ModelFile>),
    Header(Header, PathBuf),
}

impl Gain {
    /// From a model or a header. Without either it is the closed form.
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::Exact) };
        let extension = path.extension().unwrap_or_default();
        if !HEADER_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            return Ok(Self::Model(Box::new(ModelFile::read(path)?)));
        }
        let header = Header::read(path)?;
        if !header.offers("gain") {
            return Err(Error::unsuitable(
                path.display(),
                "this header is not one of a Kalman gain, or must be exported again",
            ));
        }
        Ok(Self::Header(header, path.to_owned()))
    }

    /// Refuses a header where there is no card.
    pub fn check_runs_on(&self, gpu: Option<&Target>) -> Result<()> {
        let (Self::Header(_, path), None) = (self, gpu) else { return Ok(()) };
        Err(Error::unsuitable(path.display(), Hint::UseGpu.after("a header runs on a GPU only")))
    }

    /// Reads a gain that is to run on this GPU, or else on the CPU.
    pub fn read_for(path: Option<&Path>, gpu: Option<&Target>) -> Result<Self> {
        let gain = Self::read(path)?;
        gain.check_runs_on(gpu).map(|()| gain)
    }

    /// `None` for the closed form.
    pub fn header(&self) -> Option<Header> {
        match self {
            Self::Exact => None,
            Self::Model(file) => Some(Header::new(&**file, None)),
            Self::Header(header, _) => Some(header.clone()),
        }
    }
}

/// A gain on the CPU, which counts how much of the work its network does.
pub(crate) struct CountedGain<'a> {
    model: Option<&'a ModelFile>,
    /// The updates by the closed form, and those by the network.
    updates: [AtomicU64; 2],
}

impl<'a> CountedGain<'a> {
    pub fn new(gain: &'a Gain) -> Self {
        let model = if let Gain::Model(file) = gain { Some(&**file) } else { None };
        Self { model, updates: Default::default() }
    }

    /// None without a network.
    pub fn counts(self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        let has_network = self.model.is_some();
        let named = ["exact_updates", "network_updates"]
            .into_iter()
            .zip(self.updates.map(AtomicU64::into_inner));
        named.filter(move |_| has_network)
    }
}

impl gainsmith_physics::Gain for CountedGain<'_> {
    fn gain(&self, predicted: &State, measurement: &Measurement) -> Option<GainMatrix> {
        let Some(file) = self.model else { return measurement.exact_gain(&predicted.covariance) };
        let (status, gain) = file.model().surrogate.evaluate(predicted, measurement);
        self.updates[usize::from(status == Status::Network)].fetch_add(1, Ordering::Relaxed);
        (status != Status::Invalid).then_some(gain)
    }

    fn is_exact(&self) -> bool {
        self.model.is_none()
    }
}
