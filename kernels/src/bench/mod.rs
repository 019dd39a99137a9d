//! Times a model, always beside the closed form if it has one.

mod cpu;
mod gpu;

use gainsmith_quantize::IntNetwork;
use gainsmith_surrogate::{Status, Surrogate};
pub use gpu::bench;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::{Error, Update};

pub(crate) const WARM_UP_RUNS: usize = 3;
pub(crate) const TIMED_RUNS: usize = 11;

/// The throughputs of a model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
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
#[non_exhaustive]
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

impl Timing {
    /// From the `seconds` that each run took for so many rows.
    fn new(name: &'static str, rows: f64, seconds: &mut [f64]) -> Self {
        let (median, spread) = median_and_spread(seconds);
        Self { name, gains_per_second: rows / median, spread, registers: 0, local_bytes: 0 }
    }
}

fn fallback_share(surrogate: &Surrogate, updates: &[Update]) -> Result<f64, Error> {
    if updates.is_empty() {
        return Err(Error::Run("there is no two-dimensional update to time".into()));
    }
    let falls_back = |(state, hit): &&Update| surrogate.evaluate(state, hit).0 != Status::Network;
    Ok(updates.iter().filter(falls_back).count() as f64 / updates.len() as f64)
}

fn random_codes(network: &IntNetwork, rows: usize) -> Vec<u8> {
    let mut codes = vec![0; rows * network.inputs()];
    ChaCha8Rng::seed_from_u64(0).fill_bytes(&mut codes);
    codes
}

/// The median of some runs, and the slowest less the fastest over it.
pub(crate) fn median_and_spread(seconds: &mut [f64]) -> (f64, f64) {
    seconds.sort_by(f64::total_cmp);
    let median = seconds[seconds.len() / 2];
    (median, (seconds[seconds.len() - 1] - seconds[0]) / median)
}
