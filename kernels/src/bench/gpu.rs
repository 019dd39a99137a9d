//! Times a header on the GPU.

use gainsmith_export::Name;
use gainsmith_quantize::IntNetwork;
use gainsmith_surrogate::ModelFile;
use gainsmith_surrogate::table::TableFile;

use super::{Benchmark, TIMED_RUNS, Timing, WARM_UP_RUNS, fallback_share, random_codes};
use crate::cases::{Case, Update};
use crate::module::{Module, Work};
use crate::{Error, Gpu, Header};

const NETWORK: &str = include_str!("../../cuda/bench/network.cuh");
const PEER: &str = include_str!("../../cuda/bench/peer.cuh");
const GAIN: &str = include_str!("../../cuda/bench/gain.cuh");
const TABLE: &str = include_str!("../../cuda/bench/table.cuh");

const TABLE_ROWS: usize = 4096;
/// What a batch kernel reads and writes: far more than any card's cache.
const BATCH_BYTES: usize = 1 << 30;
/// Each kernel, with the rounds that make a launch last some tens of milliseconds.
const GAIN_KERNELS: &[(&str, i32)] = &[
    ("gain", 100),
    ("closed_form", 3000),
    ("network", 100),
    ("dp4a", 100),
    ("weights_in_memory", 100),
    ("warp_gain", 200),
    ("warp_network", 300),
];
const TABLE_KERNELS: &[(&str, i32)] =
    &[("infer", 300), ("network", 300), ("dp4a", 300), ("warp_infer", 300), ("warp_network", 300)];

/// Times the model's header on these updates, taken as if H were [I 0].
pub fn bench(gpu: &Gpu, file: &ModelFile, updates: &[Update]) -> Result<Benchmark, Error> {
    let surrogate = &file.model().surrogate;
    let fallback = fallback_share(surrogate, updates)?;
    let (header, kernels) =
        (Header::export(file, &Name::default()), [NETWORK, PEER, GAIN].concat());
    let module = gpu.load(&header.with_harness(surrogate, &kernels))?;
    let cases: Vec<Case> = updates.iter().copied().map(Case::new).collect();
    let work = Work::repeated(bytemuck::cast_slice(&cases), cases.len());
    Ok(Benchmark {
        device: "cuda",
        device_name: gpu.name().to_owned(),
        updates: updates.len(),
        fallback,
        dp4a: surrogate.network().dp4a_count(),
        kernels: time_all(&module, surrogate.network(), work, GAIN_KERNELS)?,
    })
}

impl Gpu {
    /// Times the header of a table's model. It has no branch, so any inputs take the same time.
    pub fn bench_table(&self, file: &TableFile) -> Result<Benchmark, Error> {
        let (function, header) = (file.function(), Header::export_table(file, &Name::default()));
        let module = self.load(&header.with_harness(function, &[NETWORK, TABLE].concat()))?;
        let inputs = function.scaling().random_inputs(TABLE_ROWS);
        let work = Work::repeated(bytemuck::cast_slice(&inputs), TABLE_ROWS);
        Ok(Benchmark {
            device: "cuda",
            device_name: self.name().to_owned(),
            updates: TABLE_ROWS,
            fallback: 0.0,
            dp4a: function.network().dp4a_count(),
            kernels: time_all(&module, function.network(), work, TABLE_KERNELS)?,
        })
    }
}

/// These kernels on inputs in registers, and then the two batch kernels.
fn time_all(
    module: &Module,
    network: &IntNetwork,
    work: Work,
    in_registers: &[(&'static str, i32)],
) -> Result<Vec<Timing>, Error> {
    let rows = BATCH_BYTES / (network.inputs() + size_of::<f32>() * network.outputs());
    let codes = random_codes(network, rows);
    let batch = Work { cases: &codes, count: rows as u32, outputs: Some(network.outputs()) };
    let repeated = in_registers.iter().map(|&(name, rounds)| time(module, name, work, rounds));
    repeated.chain(["batch_dp4a", "batch_mma"].map(|name| time(module, name, batch, 1))).collect()
}

fn time(module: &Module, name: &'static str, work: Work, rounds: i32) -> Result<Timing, Error> {
    let mut runs =
        module.time(&format!("bench_{name}"), work, rounds, WARM_UP_RUNS + TIMED_RUNS)?;
    let rows = f64::from(runs.rows) * f64::from(rounds);
    let timing = Timing::new(name, rows, &mut runs.seconds[WARM_UP_RUNS..]);
    Ok(Timing { registers: runs.registers, local_bytes: runs.local_bytes, ..timing })
}
