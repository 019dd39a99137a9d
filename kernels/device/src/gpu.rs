//! Finds a CUDA GPU, and compiles for it.
#![allow(unsafe_code, reason = "loading the driver cannot be checked by the compiler")]

use std::str::FromStr;
use std::sync::Arc;

use cudarc::driver::sys::{CUdevice_attribute, CUresult};
use cudarc::driver::{CudaContext, DriverError, sys};
use cudarc::nvrtc::Ptx;

use crate::{Error, Module, Result, Source, Stream, cache, nvrtc};

/// The first compute capability with dp4a.
const FIRST_WITH_DP4A: u32 = 61;
/// The oldest CUDA, as in the feature of cudarc in `Cargo.toml`, which decides what is looked up in the driver.
const OLDEST_CUDA: i32 = 12;

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        Self::Run(match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                "CUDA has too little free memory: nvidia-smi shows what else uses the GPU".into()
            }
            _ => format!("CUDA failed: {}", describe(error)),
        })
    }
}

/// Where a user wants work done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// The first GPU if there is one, or else the CPU.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// The GPU of this number.
    Cuda(usize),
}

impl FromStr for Device {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            _ => {
                let number = text.strip_prefix("cuda:").and_then(|number| number.parse().ok());
                number.map(Self::Cuda).ok_or("expected auto, cpu, cuda or cuda:N")
            }
        }
    }
}

/// A GPU, with a driver and a compiler for it.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) context: Arc<CudaContext>,
    name: String,
    capability: u32,
    multiprocessors: u32,
}

impl Gpu {
    /// Opens the GPU of this number, or says what is missing.
    pub fn open(ordinal: usize) -> Result<Self> {
        // SAFETY: it loads NVIDIA's library, whose initialisers are sound.
        if !unsafe { sys::is_culib_present() } {
            return Err(Lack::Driver.into());
        }
        let driver = driver_version()?;
        if driver[0] < OLDEST_CUDA {
            return Err(Lack::OldDriver { driver }.into());
        }
        let count = CudaContext::device_count().map_err(|e| Lack::Gpu(describe(e)))? as usize;
        if ordinal >= count {
            return Err(Lack::Number { ordinal, count }.into());
        }
        let context = CudaContext::new(ordinal)?;
        let (name, (major, minor)) = (context.name()?, context.compute_capability()?);
        let capability = (10 * major + minor) as u32;
        if capability < FIRST_WITH_DP4A {
            return Err(Lack::Dp4a { name }.into());
        }
        let toolkit = nvrtc::version()?;
        let probe = Source::default().line("__global__ void probe() {}");
        let cubin = cache::cubin(capability, &probe).map_err(|why| Lack::Support {
            name: name.clone(),
            toolkit,
            why: why.to_string(),
        })?;
        let attribute = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        let multiprocessors = context.attribute(attribute)? as u32;
        let gpu = Self { context, name, capability, multiprocessors };
        match gpu.load(cubin) {
            Err(_) if driver < toolkit => Err(Lack::NewDriver { driver, toolkit }.into()),
            loaded => loaded.map(|_| gpu),
        }
    }

    /// The name of the GPU's model.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The compute capability, such as 90.
    pub fn capability(&self) -> u32 {
        self.capability
    }

    /// The number of multiprocessors.
    pub fn multiprocessors(&self) -> u32 {
        self.multiprocessors
    }

    /// Compiles for this GPU, and loads the code.
    pub fn compile(&self, source: &Source) -> Result<Module> {
        self.load(nvrtc::compile(self.capability, source)?.0)
    }

    /// Like [`Self::compile`], for a source that later runs will need too. The code is kept in the user's cache folder.
    pub fn compile_once(&self, source: &Source) -> Result<Module> {
        self.load(cache::cubin(self.capability, source)?)
    }

    /// A new queue of work, which runs beside the others.
    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream(self.context.new_stream()?))
    }

    fn load(&self, cubin: Vec<u8>) -> Result<Module> {
        let module = self.context.load_module(Ptx::from_binary(cubin))?;
        Ok(Module { module, context: self.context.clone() })
    }
}

/// Why a GPU cannot be used, and what to do about it.
#[derive(Debug, thiserror::Error)]
enum Lack {
    #[error(
        "no GPU: the NVIDIA driver (libcuda.so) is not installed. Install it, or in a container pass the GPU in"
    )]
    Driver,
    #[error("the NVIDIA driver knows CUDA {}.{} only: update it to one for CUDA 12.0 or later", driver[0], driver[1])]
    OldDriver { driver: [i32; 2] },
    #[error(
        "no GPU: the NVIDIA driver finds no usable GPU ({0}). Check nvidia-smi and CUDA_VISIBLE_DEVICES"
    )]
    Gpu(String),
    #[error(
        "no GPU has the number {ordinal}: CUDA shows {count}, numbered from 0. Check nvidia-smi and CUDA_VISIBLE_DEVICES"
    )]
    Number { ordinal: usize, count: usize },
    #[error("the {name} has no dp4a: choose a GPU of compute capability 6.1 or more, or the CPU")]
    Dp4a { name: String },
    #[error(
        "NVRTC {}.{} cannot compile for the {name}: put a toolkit that knows this GPU first in LD_LIBRARY_PATH (CUDA 12 for one older than Turing). {why}",
        toolkit[0], toolkit[1]
    )]
    Support { name: String, toolkit: [i32; 2], why: String },
    #[error(
        "the toolkit (CUDA {}.{}) is newer than the driver (CUDA {}.{}), which cannot load its code: update the driver, or put the folder of an older NVRTC first in LD_LIBRARY_PATH",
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
fn driver_version() -> Result<[i32; 2]> {
    let mut version = 0;
    // SAFETY: `version` outlives the call.
    unsafe { sys::cuDriverGetVersion(&raw mut version) }.result()?;
    Ok([version / 1000, version % 1000 / 10])
}

fn describe(error: DriverError) -> String {
    let text = error.error_string().map(|text| text.to_string_lossy());
    text.map_or_else(|_| format!("{:?}", error.0), |text| format!("{:?}: {text}", error.0))
}
