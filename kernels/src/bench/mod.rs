//! Times a model, always beside the closed form if it has one.

mod cpu;
mod gpu;

use gainsmith_device::timing::Timed;
use gainsmith_device::{Error, Result, Source};
use gainsmith_graph::Graph;
use gainsmith_quantize::IntNetwork;
use gainsmith_surrogate::{Inputs, Kind};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

/// The throughputs of a model.
#[derive(Clone, Debug, Serialize)]
pub struct Benchmark {
    /// Where the model ran: `cuda` or `cpu`.
    pub device: &'static str,
    /// The GPU's name, or the CPU's instructions.
    pub device_name: String,
    /// The number of updates, or of rows of a table's inputs, that the threads took in turn.
    pub updates: usize,
    /// The share of the updates that `gain` hands to its closed form.
    pub fallback: f64,
    /// The network's cost in dp4a instructions, and zero for a graph.
    pub dp4a: usize,
    /// On a GPU: `gain`, the `closed_form`, the `network` without its encoding, and as many bare
    /// `dp4a`. Then `gain` with its `weights_in_memory`, and `warp_gain` and `warp_network` on
    /// tensor cores. Last come `batch_dp4a` and `batch_mma`, the only ones whose inputs are not in
    /// registers. A table's model has `infer` in place of the kernels of a gain. One that was
    /// made from another model has that as `fp32`, and for divergent callers `sparse_fp32` and `sparse_queue`.
    pub kernels: Vec<Timing>,
}

/// One kernel's result.
#[derive(Clone, Debug, Serialize)]
pub struct Timing {
    /// The kernel's name.
    pub name: &'static str,
    /// The rate in the median run.
    pub gains_per_second: f64,
    /// The slowest run less the fastest, over the median.
    pub spread: f64,
    /// The registers of each thread of a GPU, and zero on a CPU.
    pub registers: u32,
    /// The local memory of each thread. Any at all means that an array has left the registers.
    pub local_bytes: u32,
}

impl Benchmark {
    /// A benchmark without any timing yet.
    fn new(
        device: &'static str,
        device_name: String,
        model: &dyn Kind,
        inputs: Inputs,
    ) -> Result<Self> {
        let (updates, network) =
            (inputs.count(), model.networks().map(|networks| networks.integer));
        if updates == 0 {
            return Err(Error::Run("there is no two-dimensional update to time".into()));
        }
        let taken =
            network.map_or(updates, |network| model.encode(inputs).len() / network.inputs());
        let (fallback, dp4a) =
            ((updates - taken) as f64 / updates as f64, network.map_or(0, IntNetwork::dp4a_count));
        Ok(Self { device, device_name, updates, fallback, dp4a, kernels: Vec::new() })
    }
}

impl Timing {
    /// The timing of runs that take so many rows each.
    fn new(name: &'static str, rows: f64, Timed { seconds, spread }: Timed) -> Self {
        Self { name, gains_per_second: rows / seconds, spread, registers: 0, local_bytes: 0 }
    }
}

/// Adds to a harness the plain code of the model's source, and both as functions of a row.
fn with_source(harness: Source, model: &dyn Kind, source: &Graph) -> Source {
    harness
        .define("HARNESS_CLASSIFIES", u8::from(model.classification().is_some()))
        .include("source.cuh", &gainsmith_export::plain_code(source))
        .include("answers.cuh", include_str!("../../cuda/harness/answers.cuh"))
}

fn random_codes(network: &IntNetwork, rows: usize) -> Vec<u8> {
    let mut codes = vec![0; rows * network.inputs()];
    ChaCha8Rng::seed_from_u64(0).fill_bytes(&mut codes);
    codes
}
