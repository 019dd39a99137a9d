//! Times a model, always beside the closed form if it has one.

mod cpu;
mod gpu;

use gainsmith_device::timing::Timed;
use gainsmith_device::{Error, Result};
use gainsmith_quantize::IntNetwork;
use gainsmith_surrogate::{Inputs, Kind};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

/// The throughputs of a model.
#[derive(Clone, Debug, Serialize)]
pub struct Benchmark {
    /// `cuda` or `cpu`: where it ran.
    pub device: &'static str,
    /// The card, or the CPU's instructions.
    pub device_name: String,
    /// The updates, or the rows of a table's inputs, that the threads took in turn.
    pub updates: usize,
    /// The share of them that `gain` hands to its closed form.
    pub fallback: f64,
    /// The network's cost.
    pub dp4a: usize,
    /// On a GPU: `gain`, the `closed_form`, the `network` without its encoding, and as many bare
    /// `dp4a`. Then `gain` with its `weights_in_memory`, and `warp_gain` and `warp_network` on
    /// tensor cores. Last come `batch_dp4a` and `batch_mma`, the only ones whose inputs are not in
    /// registers. A table's model has `infer` in place of the kernels of a gain.
    pub kernels: Vec<Timing>,
}

/// One kernel's result.
#[derive(Clone, Debug, Serialize)]
pub struct Timing {
    /// Which kernel.
    pub name: &'static str,
    /// The median of its runs.
    pub gains_per_second: f64,
    /// The slowest run less the fastest, over the median.
    pub spread: f64,
    /// For each thread of a GPU, and zero on a CPU.
    pub registers: u32,
    /// The local memory of each thread. Any at all means that an array has left the registers.
    pub local_bytes: u32,
}

impl Benchmark {
    /// Without any timing yet.
    fn new(
        device: &'static str,
        device_name: String,
        model: &dyn Kind,
        inputs: Inputs,
    ) -> Result<Self> {
        let (network, updates) = (model.networks().integer, inputs.count());
        if updates == 0 {
            return Err(Error::Run("there is no two-dimensional update to time".into()));
        }
        let taken = model.encode(inputs).len() / network.inputs();
        let (fallback, dp4a) = ((updates - taken) as f64 / updates as f64, network.dp4a_count());
        Ok(Self { device, device_name, updates, fallback, dp4a, kernels: Vec::new() })
    }
}

impl Timing {
    /// Of runs of so many rows.
    fn new(name: &'static str, rows: f64, Timed { seconds, spread, .. }: Timed) -> Self {
        Self { name, gains_per_second: rows / seconds, spread, registers: 0, local_bytes: 0 }
    }
}

fn random_codes(network: &IntNetwork, rows: usize) -> Vec<u8> {
    let mut codes = vec![0; rows * network.inputs()];
    ChaCha8Rng::seed_from_u64(0).fill_bytes(&mut codes);
    codes
}
