//! Launches the kernels of the harness.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use std::sync::Arc;

use cudarc::driver::sys::{CUdevice_attribute, CUevent_flags};
use cudarc::driver::{CudaModule, CudaStream, LaunchConfig, PushKernelArg};

use crate::Error;
use crate::harness::Program;

const BLOCK: u32 = 128;
/// Blocks on each multiprocessor in a benchmark: many waves, so that the last one's tail is small.
const BENCH_BLOCKS: u32 = 240;

/// Compiled code on a card.
pub(crate) struct Module {
    pub module: Arc<CudaModule>,
    pub stream: Arc<CudaStream>,
}

/// What a kernel of a benchmark is given.
#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    /// `count` of the kernel's inputs.
    pub cases: &'a [u8],
    pub count: u32,
    /// The floats that a batch kernel writes for each case. Any other writes one for each thread.
    pub outputs: Option<usize>,
}

impl<'a> Work<'a> {
    /// Each thread takes one of the cases, and works on it round after round.
    pub fn repeated(cases: &'a [u8], count: usize) -> Self {
        Self { cases, count: count as u32, outputs: None }
    }
}

/// The runs of one kernel of a benchmark.
pub(crate) struct Runs {
    /// In each round.
    pub rows: u32,
    pub seconds: Vec<f64>,
    pub registers: u32,
    pub local_bytes: u32,
}

impl Module {
    /// Times each of `runs` launches with events.
    pub fn time(
        &self,
        kernel: &str,
        Work { cases, count, outputs }: Work,
        rounds: i32,
        runs: usize,
    ) -> Result<Runs, Error> {
        let function = self.module.load_function(kernel)?;
        let multiprocessors = self
            .stream
            .context()
            .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        let threads = multiprocessors as u32 * BENCH_BLOCKS * BLOCK;
        let (rows, floats) = outputs.map_or((threads, 1), |floats| (count, floats));
        let cases = self.stream.clone_htod(cases)?;
        let mut sink = self.stream.alloc_zeros::<f32>(rows as usize * floats)?;
        let run = |_| {
            let event = || self.stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
            let mut launch = self.stream.launch_builder(&function);
            launch.arg(&cases).arg(&count).arg(&mut sink).arg(&rounds).arg(&0.0_f32);
            let start = event()?;
            // SAFETY: every kernel of a benchmark has these parameters, and writes what `Work` says.
            unsafe { launch.launch(grid(threads)) }?;
            Ok(f64::from(start.elapsed_ms(&event()?)?) / 1e3)
        };
        let seconds = (0..runs).map(run).collect::<Result<_, Error>>()?;
        Ok(Runs {
            rows,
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
