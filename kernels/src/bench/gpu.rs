//! Times a header on the GPU.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use gainsmith_device::timing::measure;
use gainsmith_device::{Footprint, Result, Source};
use gainsmith_surrogate::{Inputs, Kind, Stage};

use super::{Benchmark, Timing, random_codes, with_source};
use crate::harness::BLOCK;
use crate::{Gpu, Header, harness};

/// The bytes that a batch kernel reads and writes: far more than any GPU's cache.
const BATCH_BYTES: usize = 1 << 30;
/// The blocks on each multiprocessor: many waves, so that the last one's tail is small.
const WAVES: u32 = 240;
/// The instructions of one thread in a launch that lasts some tens of milliseconds.
const THREAD_WORK: f64 = 2e5;
/// The most inputs for which the queues of a block fit into its shared memory.
const MOST_QUEUED: usize = 88;

/// What a timing is called, its kernel, and the rounds of a launch.
type Kernel = (&'static str, &'static str, i32);

/// The CUDA of a model's benchmark, and its kernels with inputs in registers.
fn program(model: &dyn Kind) -> (Source, Vec<Kernel>) {
    let (harness, origin) = (model.harness(), model.card().source.as_ref());
    let (of_kind, named) = harness.benchmarks();
    let mut kernels = Vec::from_iter(named.iter().map(|&(name, rounds)| (name, name, rounds)));
    let mut source = harness::source(model, &Header::new(model, None))
        .include("kernel.cuh", include_str!("../../cuda/harness/kernel.cuh"));
    if model.networks().is_some() {
        source = source
            .include("bench.cuh", include_str!("../../cuda/harness/bench.cuh"))
            .include("peer.cuh", include_str!("../../cuda/harness/peer.cuh"))
            .include("kind_bench.cuh", &of_kind);
    }
    let (Some(origin), Some(graph)) = (origin, model.graph(Stage::Final)) else {
        return (source, kernels);
    };

    let rounds = |cost: f64| 2 * (0.5 * THREAD_WORK / cost).clamp(1.0, 500.0) as i32;
    let [plain, thread, warp] =
        [origin.cost().thread, graph.cost().thread, graph.cost().warp].map(rounds);
    let names = if model.classification().is_some() {
        ["classify", "warp_classify"]
    } else {
        ["infer", "warp_infer"]
    };
    let (has_queues, sparse) =
        (model.inputs().len() <= MOST_QUEUED, rounds(4.0 * origin.cost().thread).max(16));
    let first = [
        ("fp32", "source", plain),
        (names[0], "thread", thread),
        (names[1], "warp", warp),
        ("sparse_fp32", "sparse_source", sparse),
    ];
    kernels.retain(|(name, ..)| first.iter().all(|(other, ..)| other != name));
    kernels.splice(
        ..0,
        first.into_iter().chain(has_queues.then_some(("sparse_queue", "sparse_queue", sparse))),
    );
    let source = with_source(source, model, origin)
        .define("HARNESS_BLOCK", BLOCK)
        .define("HARNESS_QUEUES", u8::from(has_queues))
        .include("against_source.cuh", include_str!("../../cuda/harness/against_source.cuh"));
    (source, kernels)
}

impl Benchmark {
    /// Compiles a model's benchmark for a compute capability such as 90, and returns the CUBIN with the compiler's
    /// log. It needs no GPU.
    pub fn compile(capability: u32, model: &dyn Kind) -> Result<(Vec<u8>, String)> {
        gainsmith_device::compile(capability, &program(model).0)
    }

    /// Times the model's header: the kernels of its kind with these inputs in registers, and then an
    /// INT8 network alone from memory. Updates are taken as if H were [I 0].
    pub fn gpu(gpu: &Gpu, model: &dyn Kind, inputs: Inputs) -> Result<Self> {
        let mut benchmark = Self::new("cuda", gpu.name().to_owned(), model, inputs)?;
        let (source, in_registers) = program(model);
        let (module, stream) = (gpu.compile(&source)?, gpu.stream()?);
        let blocks = gpu.multiprocessors() * WAVES;

        // A launch reads `count` cases, and each round gives `rows` rows of so many floats.
        let mut time =
            |kernels: &[Kernel], cases: &[u8], count: usize, [rows, floats]: [usize; 2]| {
                let (cases, sink) =
                    (stream.copy_of(cases)?, stream.allocate(rows * floats * size_of::<f32>())?);
                let (from, count, to) = (cases.address(), count as u32, sink.address());
                for &(name, kernel, rounds) in kernels {
                    let kernel = module.kernel(&format!("bench_{kernel}"))?;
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
        time(
            &in_registers,
            &model.harness().cases(inputs),
            inputs.count(),
            [(blocks * BLOCK) as usize, 1],
        )?;
        let Some(network) = model.networks().map(|networks| networks.integer) else {
            return Ok(benchmark);
        };
        let rows = BATCH_BYTES / (network.inputs() + size_of::<f32>() * network.outputs());
        let batches = ["batch_dp4a", "batch_mma"].map(|name| (name, name, 1));
        time(&batches, &random_codes(network, rows), rows, [rows, network.outputs()])?;
        Ok(benchmark)
    }
}
