//! Compiles and runs a header, and compares it with its model.

use std::path::PathBuf;

use gainsmith_export::Header;

use crate::data::Sample;
use crate::{Data, Device, Error, Progress, Result, Verification, device};

/// What [`verify`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// A `model.safetensors`.
    pub model: PathBuf,
    /// The data to run the header on, beside inputs that data seldom hold.
    pub data: Data,
    /// The header. By default the one that would be exported.
    pub header: Option<PathBuf>,
    /// Where to run the header.
    pub device: Device,
}

impl Options {
    /// With every other option at its default.
    pub fn new(model: impl Into<PathBuf>, data: Data) -> Self {
        Self { model: model.into(), data, header: None, device: Device::Auto }
    }
}

/// Verifies a header. That runs the header's code, so give it only one that you would compile yourself.
pub fn verify(options: &Options, progress: &dyn Progress) -> Result<Verification> {
    let model = &*gainsmith_surrogate::read(&options.model)?;
    let header =
        options.header.as_deref().map_or_else(|| Ok(Header::new(model, None)), Header::read)?;
    let sample = Sample::read(&options.data, model, progress)?;
    let target = device::target(options.device, progress)?;
    sample.with(model, |inputs| Verification::new(&target, model, &header, inputs)).map_err(|why| {
        Error::unsuitable(options.header.as_ref().unwrap_or(&options.model).display(), why)
    })
}
