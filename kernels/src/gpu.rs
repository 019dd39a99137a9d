//! Finds a CUDA card, and compiles for it.
#![allow(unsafe_code, reason = "loading the driver cannot be checked by the compiler")]

use std::sync::Arc;

use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaContext, DriverError, sys};
use cudarc::nvrtc::Ptx;

use crate::module::Module;
use crate::{Error, nvrtc};

/// The first compute capability with dp4a.
const FIRST_WITH_DP4A: u32 = 61;

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        Self::Run(match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                "CUDA has too little free memory: nvidia-smi shows what else uses the card".into()
            }
            _ => format!("CUDA failed: {}", describe(error)),
        })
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
            return Err(Lack::Driver.into());
        }
        let cards = CudaContext::device_count().map_err(|e| Lack::Card(describe(e)))? as usize;
        if ordinal >= cards {
            return Err(Lack::Number { ordinal, cards }.into());
        }
        let context = CudaContext::new(ordinal)?;
        let (name, (major, minor)) = (context.name()?, context.compute_capability()?);
        let capability = (10 * major + minor) as u32;
        if capability < FIRST_WITH_DP4A {
            return Err(Lack::Dp4a { name }.into());
        }
        let toolkit = nvrtc::version()?;
        let (cubin, _) = nvrtc::compile_for(capability, "__global__ void probe() {}")
            .map_err(|why| Lack::Support { name: name.clone(), toolkit, why: why.to_string() })?;
        let gpu = Self { context, name, capability };
        match (gpu.load_cubin(cubin), driver_version()?) {
            (Err(_), driver) if driver < toolkit => Err(Lack::NewDriver { driver, toolkit }.into()),
            (loaded, _) => loaded.map(|_| gpu),
        }
    }

    /// The card's model.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn load(&self, source: &str) -> Result<Module, Error> {
        self.load_cubin(nvrtc::compile_for(self.capability, source)?.0)
    }

    pub(crate) fn load_cubin(&self, cubin: Vec<u8>) -> Result<Module, Error> {
        let module = self.context.load_module(Ptx::from_binary(cubin))?;
        Ok(Module { module, stream: self.context.default_stream() })
    }
}

/// Why a card cannot be used, and what to do about it.
#[derive(Debug, thiserror::Error)]
enum Lack {
    #[error(
        "no GPU: the NVIDIA driver (libcuda.so) is not installed. Install it, or in a container pass the GPU in"
    )]
    Driver,
    #[error(
        "no GPU: the NVIDIA driver finds no usable card ({0}). Check nvidia-smi and CUDA_VISIBLE_DEVICES"
    )]
    Card(String),
    #[error(
        "no GPU has the number {ordinal}: CUDA shows {cards}, numbered from 0. Check nvidia-smi and CUDA_VISIBLE_DEVICES"
    )]
    Number { ordinal: usize, cards: usize },
    #[error("the {name} has no dp4a: choose a card of compute capability 6.1 or more, or the CPU")]
    Dp4a { name: String },
    #[error(
        "NVRTC {}.{} cannot compile for the {name}: put a toolkit that knows this card first in LD_LIBRARY_PATH (CUDA 12 for one older than Turing). {why}",
        toolkit[0], toolkit[1]
    )]
    Support { name: String, toolkit: [i32; 2], why: String },
    #[error(
        "the toolkit (CUDA {}.{}) is newer than the driver (CUDA {}.{}), which cannot load its code: update the driver, or put an older libnvrtc.so first in LD_LIBRARY_PATH",
        toolkit[0], toolkit[1], driver[0], driver[1]
    )]
    NewDriver { driver: [i32; 2], toolkit: [i32; 2] },
}

impl From<Lack> for Error {
    fn from(lack: Lack) -> Self {
        Self::Unavailable(lack.to_string())
    }
}

/// The newest CUDA that the driver knows.
fn driver_version() -> Result<[i32; 2], DriverError> {
    let mut version = 0;
    // SAFETY: `version` outlives the call.
    unsafe { sys::cuDriverGetVersion(&raw mut version) }.result()?;
    Ok([version / 1000, version % 1000 / 10])
}

fn describe(error: DriverError) -> String {
    let text = error.error_string().map(|text| text.to_string_lossy());
    text.map_or_else(|_| format!("{:?}", error.0), |text| format!("{:?}: {text}", error.0))
}
