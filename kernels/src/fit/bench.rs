//! Times every kernel with each gain on the same tracks, and says where the speed comes from.

use gainsmith_device::timing::measure;
use gainsmith_device::{Footprint, Pinned};
use rayon::prelude::*;
use serde::Serialize;

use super::Batch;
use super::batch::RawResult;
use super::launcher::{Launcher, Order, Transfer};
use super::options::{Kernel, Options};
use crate::{Error, Gpu};

/// The result of [`bench()`].
#[derive(Clone, Debug, Serialize)]
pub struct Benchmark {
    device_name: String,
    /// The number of tracks that were given. They are repeated to make up a larger number.
    distinct_tracks: usize,
    crossings_per_track: f64,
    hits_per_track: f64,
    /// The three kernels in square-root form with the closed form, then with the network if there is one.
    kernels: Vec<Variant>,
    /// The kernel in covariance form with the closed form, then with the network if there is one.
    covariance_form: Vec<Variant>,
    /// The ratios for the first number of tracks, without transfers.
    speedup: Speedup,
}

/// One kernel with one gain, and its [`Footprint`].
#[derive(Clone, Debug, Serialize)]
struct Variant {
    kernel: Kernel,
    /// `exact` or `network`.
    gain: &'static str,
    registers: u32,
    local_bytes: u32,
    occupancy: f64,
    /// The rates for each number of tracks.
    rates: Vec<Rate>,
}

/// Tracks per second, as the median of the runs.
#[derive(Clone, Copy, Debug, Serialize)]
struct Rate {
    /// The number of tracks in each run.
    tracks: usize,
    /// The rate with inputs and results on the GPU. The time includes the sort, which every kernel gets.
    on_card: f64,
    /// The rate on the GPU without the sort.
    unsorted: f64,
    /// The rate from page-locked memory of the host and back to it, in batches that overlap.
    with_transfers: f64,
    /// The slowest run on the GPU less the fastest, over the median.
    spread: f64,
    /// The number of tracks that the fit lost. With χ²/ndf it shows that each kernel did the same work.
    lost: usize,
    /// The sum of χ² over the sum of the degrees of freedom, for the tracks that were not lost.
    chi2_per_ndf: f64,
}

/// Ratios of rates. One below 1 is a loss.
#[derive(Clone, Copy, Debug, Serialize)]
struct Speedup {
    /// Phased over baseline, with the closed form.
    split: f64,
    /// Tuned over phased, with the closed form.
    tuning: f64,
    /// The network over the closed form, in the tuned kernel.
    network: Option<f64>,
    /// Tuned over baseline, both with the closed form.
    with_exact: f64,
    /// Tuned over baseline, both with the network.
    with_network: Option<f64>,
    /// Tuned over the covariance form, both with the closed form.
    over_covariance: f64,
    /// The network over the closed form, in the covariance form.
    network_in_covariance: Option<f64>,
}

/// Times all four kernels, whichever `options` names, on each of these numbers of tracks: with
/// the closed form, and with the network if `options` has a header.
pub fn bench(
    gpu: &Gpu,
    options: &Options,
    tracks: &Batch,
    sizes: &[usize],
) -> Result<Benchmark, Error> {
    let [crossings, hits] = [tracks.crossings(), tracks.hits()];
    if hits == 0 || sizes.is_empty() || sizes.contains(&0) {
        return Err(Error::Run("there is no track with a hit to time".into()));
    }
    let headers = [None].into_iter().chain(options.header.map(Some));
    let variants: Vec<_> = headers
        .flat_map(|header| Kernel::ALL.map(|kernel| Options { header, kernel, ..*options }))
        .collect();
    let launchers: Vec<_> =
        variants.par_iter().map(|options| Launcher::new(gpu, options)).collect::<Result<_, _>>()?;
    let workload = |&size: &usize| Workload::new(gpu, tracks, size, options.batch.get());
    let mut workloads: Vec<_> = sizes.iter().map(workload).collect::<Result<_, _>>()?;

    // Each launcher is dropped after its turn, and its buffers on the GPU with it.
    let time = |(options, mut launcher): (&Options, Launcher)| {
        let Footprint { registers, local_bytes, occupancy, .. } = launcher.footprint();
        let rates = workloads.iter_mut().map(|workload| workload.time(&mut launcher));
        let rates = rates.collect::<Result<_, Error>>()?;
        let gain = if options.header.is_some() { "network" } else { "exact" };
        Ok(Variant { kernel: options.kernel, gain, registers, local_bytes, occupancy, rates })
    };
    let kernels: Vec<_> = variants.iter().zip(launchers).map(time).collect::<Result<_, Error>>()?;
    let speedup =
        Speedup::new(&Vec::from_iter(kernels.iter().map(|variant| variant.rates[0].on_card)));
    let (covariance_form, kernels) =
        kernels.into_iter().partition(|variant| variant.kernel == Kernel::Covariance);
    Ok(Benchmark {
        device_name: gpu.name().to_owned(),
        distinct_tracks: tracks.len(),
        crossings_per_track: crossings as f64 / tracks.len() as f64,
        hits_per_track: hits as f64 / tracks.len() as f64,
        kernels,
        covariance_form,
        speedup,
    })
}

impl Speedup {
    /// Takes the rates of [`Kernel::ALL`] with the closed form, and then perhaps with the network.
    fn new(rates: &[f64]) -> Self {
        let [baseline, phased, tuned, covariance] = [0, 1, 2, 3].map(|k| rates[k]);
        let with_network = rates.get(4..8);
        Self {
            split: phased / baseline,
            tuning: tuned / phased,
            network: with_network.map(|network| network[2] / tuned),
            with_exact: tuned / baseline,
            with_network: with_network.map(|network| network[2] / network[0]),
            over_covariance: tuned / covariance,
            network_in_covariance: with_network.map(|network| network[3] / covariance),
        }
    }
}

/// The same tracks twice: as one batch that stays on the GPU, and in batches to send.
struct Workload {
    whole: Batch,
    parts: Vec<Part>,
}

struct Part {
    inputs: [Pinned; 3],
    crossings: usize,
    results: Pinned,
}

impl Workload {
    fn new(gpu: &Gpu, tracks: &Batch, size: usize, batch: usize) -> Result<Self, Error> {
        let pinned = |bytes: &[u8]| {
            let mut pinned = Pinned::new(gpu, bytes.len())?;
            pinned.bytes()?[..bytes.len()].copy_from_slice(bytes);
            Ok::<_, Error>(pinned)
        };
        let part = |start: usize| {
            let part = tracks.cycle(start..size.min(start.saturating_add(batch)))?;
            let [a, b, c] = part.arrays().map(pinned);
            let results = Pinned::new(gpu, part.len() * size_of::<RawResult>())?;
            Ok(Part { inputs: [a?, b?, c?], crossings: part.crossings(), results })
        };
        let parts = (0..size).step_by(batch).map(part).collect::<Result<_, Error>>()?;
        Ok(Self { whole: tracks.cycle(0..size)?, parts })
    }

    fn time(&mut self, launcher: &mut Launcher) -> Result<Rate, Error> {
        let tracks = self.whole.len();
        let mut results = bytemuck::zeroed_vec::<RawResult>(tracks);
        let bytes = bytemuck::cast_slice_mut(&mut results);
        let (inputs, crossings) = (self.whole.arrays(), self.whole.crossings());
        launcher.run([Transfer { inputs, crossings, results: bytes }])?;
        let on_card = measure(|| launcher.repeat(Order::Sorted))?;
        let unsorted = measure(|| launcher.repeat(Order::AsGiven))?;
        let with_transfers = measure(|| launcher.run(self.transfers()?))?;

        let (mut lost, mut chi2, mut ndf) = (0, 0.0, 0);
        for result in &results {
            match result.unpack()? {
                Ok(fit) => (chi2, ndf) = (chi2 + fit.chi2, ndf + fit.ndf),
                Err(_) => lost += 1,
            }
        }
        Ok(Rate {
            tracks,
            on_card: tracks as f64 / on_card.seconds,
            unsorted: tracks as f64 / unsorted.seconds,
            with_transfers: tracks as f64 / with_transfers.seconds,
            spread: on_card.spread,
            lost,
            chi2_per_ndf: chi2 / ndf as f64,
        })
    }

    fn transfers(&mut self) -> Result<Vec<Transfer<'_>>, Error> {
        let mut transfers = Vec::new();
        for Part { inputs: [a, b, c], crossings, results } in &mut self.parts {
            let inputs = [&*a.bytes()?, b.bytes()?, c.bytes()?];
            transfers.push(Transfer { inputs, crossings: *crossings, results: results.bytes()? });
        }
        Ok(transfers)
    }
}
