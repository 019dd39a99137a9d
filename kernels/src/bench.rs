//! Times a header on the GPU, always beside the closed form.

use gainsmith_export::Name;
use gainsmith_surrogate::{ModelFile, Status};
use serde::Serialize;

use crate::cases::{Case, Update};
use crate::{Error, Gpu, Header};

const WARM_UP_RUNS: usize = 3;
const TIMED_RUNS: usize = 11;
/// Each kernel of `bench.cu`, with the rounds that make a launch last some tens of milliseconds.
const KERNELS: [(&str, i32); 4] =
    [("gain", 100), ("closed_form", 3000), ("network", 100), ("dp4a", 100)];

/// Throughputs with inputs in registers.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Benchmark {
    /// The card.
    pub device_name: String,
    /// The updates that the threads took in turn.
    pub updates: usize,
    /// The share of them that `gain` hands to its closed form.
    pub fallback: f64,
    /// The network's cost.
    pub dp4a: usize,
    /// `gain`, the `closed_form`, the `network` without its encoding, and as many bare `dp4a`.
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
    /// For each thread.
    pub registers: u32,
    /// The local memory of each thread. Any at all means that an array has left the registers.
    pub local_bytes: u32,
}

/// Times the model's header on these updates, taken as if H were [I 0].
pub fn bench(gpu: &Gpu, file: &ModelFile, updates: &[Update]) -> Result<Benchmark, Error> {
    if updates.is_empty() {
        return Err(Error::Run("there is no two-dimensional update to time".into()));
    }
    let surrogate = &file.model().surrogate;
    let module = gpu.load(
        &Header::export(file, &Name::default())
            .with_harness(surrogate, include_str!("../cuda/bench.cu")),
    )?;
    let cases: Vec<Case> = updates.iter().copied().map(Case::new).collect();
    let time = |(name, rounds): (&'static str, i32)| {
        let kernel = format!("bench_{name}");
        let mut runs = module.time(
            &kernel,
            bytemuck::cast_slice(&cases),
            cases.len() as u32,
            rounds,
            WARM_UP_RUNS + TIMED_RUNS,
        )?;
        let seconds = &mut runs.seconds[WARM_UP_RUNS..];
        seconds.sort_by(f64::total_cmp);
        let median = seconds[TIMED_RUNS / 2];
        Ok(Timing {
            name,
            gains_per_second: f64::from(runs.threads) * f64::from(rounds) / median,
            spread: (seconds[TIMED_RUNS - 1] - seconds[0]) / median,
            registers: runs.registers,
            local_bytes: runs.local_bytes,
        })
    };
    let fallbacks = updates
        .iter()
        .filter(|(state, hit)| surrogate.evaluate(state, hit).0 != Status::Network)
        .count();
    Ok(Benchmark {
        device_name: gpu.name().to_owned(),
        updates: updates.len(),
        fallback: fallbacks as f64 / updates.len() as f64,
        dp4a: surrogate.network().dp4a_count(),
        kernels: KERNELS.into_iter().map(time).collect::<Result<_, Error>>()?,
    })
}
