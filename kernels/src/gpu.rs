//! Runs the harness on a CUDA card.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use std::sync::Arc;

use cudarc::driver::sys::{self, CUdevice_attribute, CUevent_flags};
use cudarc::driver::{
    CudaContext, CudaModule, CudaStream, DriverError, LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::Ptx;

use crate::harness::Program;
use crate::{Error, nvrtc};

const BLOCK: u32 = 128;
/// Blocks on each multiprocessor in a benchmark: many waves, so that the last one's tail is small.
const BENCH_BLOCKS: u32 = 240;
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
    capability: u32,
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

pub(crate) struct Module {
    module: Arc<CudaModule>,
    stream: Arc<CudaStream>,
}

/// The runs of one kernel of `bench.cu`.
pub(crate) struct Runs {
    pub threads: u32,
    pub seconds: Vec<f64>,
    pub registers: u32,
    pub local_bytes: u32,
}

impl Module {
    /// Times each of `runs` launches with events. `cases` holds `count` of `gain_in`.
    pub fn time(
        &self,
        kernel: &str,
        cases: &[u8],
        count: u32,
        rounds: i32,
        runs: usize,
    ) -> Result<Runs, Error> {
        let function = self.module.load_function(kernel)?;
        let multiprocessors = self
            .stream
            .context()
            .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        let threads = multiprocessors as u32 * BENCH_BLOCKS * BLOCK;
        let (cases, mut sink) =
            (self.stream.clone_htod(cases)?, self.stream.alloc_zeros::<f32>(threads as usize)?);
        let run = |_| {
            let event = || self.stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
            let mut launch = self.stream.launch_builder(&function);
            launch.arg(&cases).arg(&count).arg(&mut sink).arg(&rounds).arg(&0.0_f32);
            let start = event()?;
            // SAFETY: every kernel of bench.cu has these parameters, and writes one float a thread.
            unsafe { launch.launch(grid(threads)) }?;
            Ok(f64::from(start.elapsed_ms(&event()?)?) / 1e3)
        };
        let seconds = (0..runs).map(run).collect::<Result<_, Error>>()?;
        Ok(Runs {
            threads,
            seconds,
            registers: function.num_regs()? as u32,
            local_bytes: function.local_size_bytes()? as u32,
        })
    }
}

impl Program for Module {
    fn call(
        &self,
        function: &str,
        input: &[u8],
        rows: usize,
        output_bytes: usize,
    ) -> Result<Vec<u8>, Error> {
        let (kernel, rows) =
            (self.module.load_function(&format!("{function}_kernel"))?, rows as u32);
        let input = self.stream.clone_htod(input)?;
        // Poisoned, so that a row that is never written cannot pass.
        let mut output = self.stream.clone_htod(&vec![0xa5_u8; output_bytes])?;
        let mut launch = self.stream.launch_builder(&kernel);
        launch.arg(&input).arg(&mut output).arg(&rows);
        // SAFETY: every kernel of verify.cuh has these parameters, and the caller sizes the buffers.
        unsafe { launch.launch(grid(rows)) }?;
        let result = self.stream.clone_dtoh(&output)?;
        self.stream.synchronize()?;
        Ok(result)
    }
}

fn grid(threads: u32) -> LaunchConfig {
    LaunchConfig {
        grid_dim: (threads.div_ceil(BLOCK), 1, 1),
        block_dim: (BLOCK, 1, 1),
        shared_mem_bytes: 0,
    }
}
