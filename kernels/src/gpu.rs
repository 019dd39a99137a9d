//! Finds a CUDA card, and compiles for it.
#![allow(unsafe_code, reason = "loading the driver cannot be checked by the compiler")]

use std::sync::Arc;

use cudarc::driver::{CudaContext, DriverError, sys};
use cudarc::nvrtc::Ptx;

use crate::module::Module;
use crate::{Error, nvrtc};

/// The first compute capability with dp4a.
const FIRST_WITH_DP4A: u32 = 61;

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        Self::Run(format!("CUDA failed: {error}"))
    }
}

/// A card, with a driver and a compiler for it.
pub struct Gpu {
    context: Arc<CudaContext>,
    name: String,
    pub(crate) capability: u32,
}

impl Gpu {
    /// Opens the card of this number, or says what is missing.
    pub fn open(ordinal: usize) -> Result<Self, Error> {
        // SAFETY: it loads NVIDIA's library, whose initialisers are sound.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::Unavailable(
                "no GPU: the NVIDIA driver (libcuda.so) is not installed".into(),
            ));
        }
        let no_card = |error| {
            Error::Unavailable(format!(
                "no GPU: the NVIDIA driver finds no usable card ({error}). Check nvidia-smi and CUDA_VISIBLE_DEVICES"
            ))
        };
        let context = CudaContext::new(ordinal).map_err(no_card)?;
        let (name, (major, minor)) = (context.name()?, context.compute_capability()?);
        let capability = (10 * major + minor) as u32;
        if capability < FIRST_WITH_DP4A {
            return Err(Error::Unavailable(format!(
                "the {name} has no dp4a, which needs compute capability 6.1"
            )));
        }
        nvrtc::require()?;
        let gpu = Self { context, name, capability };
        match gpu.load("__global__ void probe() {}") {
            Ok(_) => Ok(gpu),
            Err(why) => Err(Error::Unavailable(format!(
                "this CUDA toolkit cannot serve the {}: {why}",
                gpu.name
            ))),
        }
    }

    /// The card's model.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn load(&self, source: &str) -> Result<Module, Error> {
        let (cubin, _warnings) = nvrtc::compile_for(self.capability, source)?;
        let unloadable = |error| {
            Error::Run(format!(
                "the driver cannot load what NVRTC compiled ({error}): update the driver, or use a toolkit of its version"
            ))
        };
        let module = self.context.load_module(Ptx::from_binary(cubin)).map_err(unloadable)?;
        Ok(Module { module, stream: self.context.default_stream() })
    }
}
