//! Times a header on the GPU.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use gainsmith_device::timing::measure;
use gainsmith_device::{Footprint, Result};
use gainsmith_surrogate::{Inputs, Kind};

use super::{Benchmark, Timing, random_codes};
use crate::harness::BLOCK;
use crate::{Gpu, Header, harness};

/// The bytes that a batch kernel reads and writes: far more than any GPU's cache.
const BATCH_BYTES: usize = 1 << 30;
/// The blocks on each multiprocessor: many waves, so that the last one's tail is small.
const WAVES: u32 = 240;

impl Benchmark {
    /// Times the model's header: the kernels of its kind with these inputs in registers, and then the
    /// network alone from memory. Updates are taken as if H were [I 0].
    pub fn gpu(gpu: &Gpu, model: &dyn Kind, inputs: Inputs) -> Result<Self> {
        let mut benchmark = Self::new("cuda", gpu.name().to_owned(), model, inputs)?;
        let (harness, network) = (model.harness(), model.networks().integer);
        let (of_kind, in_registers) = harness.benchmarks();
        let source = harness::source(model, &Header::new(model, None))
            .include("bench.cuh", include_str!("../../cuda/harness/bench.cuh"))
            .include("peer.cuh", include_str!("../../cuda/harness/peer.cuh"))
            .include("kind_bench.cuh", &of_kind);
        let (module, stream) = (gpu.compile(&source)?, gpu.stream()?);
        let blocks = gpu.multiprocessors() * WAVES;

        // A launch reads `count` cases, and each round gives `rows` rows of so many floats.
        let mut time = |kernels: &[(&'static str, i32)],
                        cases: &[u8],
                        count: usize,
                        [rows, floats]: [usize; 2]| {
            let (cases, sink) =
                (stream.copy_of(cases)?, stream.allocate(rows * floats * size_of::<f32>())?);
            let (from, count, to) = (cases.address(), count as u32, sink.address());
            for &(name, rounds) in kernels {
                let kernel = module.kernel(&format!("bench_{name}"))?;
                let launch = || {
                    let launch = stream.launch(&kernel).arg(&from).arg(&count).arg(&to);
                    // SAFETY: every kernel of a benchmark has these parameters, and `sink` holds its rows.
                    unsafe { launch.arg(&rounds).arg(&0.0_f32).run(blocks, BLOCK) }
                };
                let timed = measure(|| stream.time(launch))?;
                let timing = Timing::new(name, rows as f64 * f64::from(rounds), timed);
                let Footprint { registers, local_bytes, .. } = kernel.footprint();
                benchmark.kernels.push(Timing { registers, local_bytes, ..timing });
            }
            Result::Ok(())
        };
        time(in_registers, &harness.cases(inputs), inputs.count(), [(blocks * BLOCK) as usize, 1])?;
        let rows = BATCH_BYTES / (network.inputs() + size_of::<f32>() * network.outputs());
        let batches = [("batch_dp4a", 1), ("batch_mma", 1)];
        time(&batches, &random_codes(network, rows), rows, [rows, network.outputs()])?;
        Ok(benchmark)
    }
}
