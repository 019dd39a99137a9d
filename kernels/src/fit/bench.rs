//! Times every kernel with each gain on the same tracks, and says where the speed comes from.

use cudarc::driver::PinnedHostSlice;
use rayon::prelude::*;
use serde::Serialize;

use super::batch::RawResult;
use super::card::{Footprint, Launcher, Transfer};
use super::{Batch, Kernel, Options};
use crate::bench::{TIMED_RUNS, WARM_UP_RUNS, median_and_spread};
use crate::{Error, Gpu};

/// The result of [`bench()`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Benchmark {
    /// The card.
    pub device_name: String,
    /// The tracks that were given. They are repeated to make up a larger number.
    pub distinct_tracks: usize,
    /// Their mean number of surfaces.
    pub crossings_per_track: f64,
    /// Their mean number of hits.
    pub hits_per_track: f64,
    /// The three kernels with the closed form, then with the network if there is one.
    pub kernels: Vec<Variant>,
    /// For the first number of tracks, on the card.
    pub speedup: Speedup,
}

/// One kernel with one gain.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Variant {
    /// Which kernel.
    pub kernel: Kernel,
    /// `exact` or `network`.
    pub gain: &'static str,
    /// For each thread.
    pub registers: u32,
    /// The local memory of each thread, to which registers spill.
    pub local_bytes: u32,
    /// The threads that a multiprocessor can hold of this kernel, over the most that it can hold.
    pub occupancy: f64,
    /// For each number of tracks.
    pub rates: Vec<Rate>,
}

/// Tracks per second, as the median of the runs.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Rate {
    /// In each run.
    pub tracks: usize,
    /// With inputs and results on the card. The tuned kernel's time includes its sort.
    pub on_card: f64,
    /// From page-locked memory of the host and back to it, in batches that overlap.
    pub with_transfers: f64,
    /// On the card: the slowest run less the fastest, over the median.
    pub spread: f64,
    /// The tracks that the fit lost. It and the next show that each kernel did the same work.
    pub lost: usize,
    /// Of the others, summed over all.
    pub chi2_per_ndf: f64,
}

/// Ratios of rates. One below 1 is a loss.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Speedup {
    /// Phased over baseline, with the closed form.
    pub split: f64,
    /// Tuned over phased, with the closed form.
    pub tuning: f64,
    /// The network over the closed form, in the tuned kernel.
    pub network: Option<f64>,
    /// Tuned over baseline, both with the closed form.
    pub with_exact: f64,
    /// Tuned over baseline, both with the network.
    pub with_network: Option<f64>,
}

/// Times all three kernels, whichever `options` names, on each of these numbers of tracks: with
/// the closed form, and with the network if `options` has a header.
pub fn bench(
    gpu: &Gpu,
    options: &Options,
    tracks: &Batch,
    sizes: &[usize],
) -> Result<Benchmark, Error> {
    let [crossings, hits] = tracks.crossings_and_hits();
    if hits == 0 || sizes.is_empty() || sizes.contains(&0) {
        return Err(Error::Run("there is no track with a hit to time".into()));
    }
    let headers = [None].into_iter().chain(options.header.map(Some));
    let variants: Vec<_> = headers
        .flat_map(|header| Kernel::ALL.map(|kernel| Options { header, kernel, ..*options }))
        .collect();
    let launchers: Vec<_> =
        variants.par_iter().map(|options| Launcher::new(gpu, options)).collect::<Result<_, _>>()?;
    let workload = |&size: &usize| Workload::new(&launchers[0], tracks, size, options.batch.get());
    let mut workloads: Vec<_> = sizes.iter().map(workload).collect::<Result<_, _>>()?;

    // Each launcher is dropped after its turn, and its buffers on the card with it.
    let measure = |(options, mut launcher): (&Options, Launcher)| {
        let Footprint { registers, local_bytes, occupancy } = launcher.footprint()?;
        let rates = workloads.iter_mut().map(|workload| workload.time(&mut launcher));
        let rates = rates.collect::<Result<_, Error>>()?;
        let gain = if options.header.is_some() { "network" } else { "exact" };
        Ok(Variant { kernel: options.kernel, gain, registers, local_bytes, occupancy, rates })
    };
    let kernels: Vec<_> =
        variants.iter().zip(launchers).map(measure).collect::<Result<_, Error>>()?;
    let rates: Vec<_> = kernels.iter().map(|variant| variant.rates[0].on_card).collect();
    Ok(Benchmark {
        device_name: gpu.name().to_owned(),
        distinct_tracks: tracks.len(),
        crossings_per_track: crossings as f64 / tracks.len() as f64,
        hits_per_track: hits as f64 / tracks.len() as f64,
        speedup: Speedup::new(&rates),
        kernels,
    })
}

impl Speedup {
    /// From the rates in the order of [`Benchmark::kernels`].
    fn new(rates: &[f64]) -> Self {
        let ([baseline, phased, tuned], with_network) =
            ([rates[0], rates[1], rates[2]], rates.get(3..6));
        Self {
            split: phased / baseline,
            tuning: tuned / phased,
            network: with_network.map(|network| network[2] / tuned),
            with_exact: tuned / baseline,
            with_network: with_network.map(|network| network[2] / network[0]),
        }
    }
}

/// The same tracks twice: as one batch that stays on the card, and in batches to send.
struct Workload {
    whole: Batch,
    parts: Vec<([PinnedHostSlice<u8>; 3], PinnedHostSlice<u8>)>,
}

impl Workload {
    fn new(launcher: &Launcher, tracks: &Batch, size: usize, batch: usize) -> Result<Self, Error> {
        let part = |start: usize| {
            let part = tracks.cycle(start..size.min(start.saturating_add(batch)))?;
            let [a, b, c] = part.arrays().map(|array| launcher.page_locked(array));
            let results = launcher.page_locked(&vec![0; part.len() * size_of::<RawResult>()])?;
            Ok(([a?, b?, c?], results))
        };
        let parts = (0..size).step_by(batch).map(part).collect::<Result<_, Error>>()?;
        Ok(Self { whole: tracks.cycle(0..size)?, parts })
    }

    fn time(&mut self, launcher: &mut Launcher) -> Result<Rate, Error> {
        let tracks = self.whole.len();
        let mut results = vec![<RawResult as bytemuck::Zeroable>::zeroed(); tracks];
        let bytes = bytemuck::cast_slice_mut(&mut results);
        launcher.stream([Transfer { inputs: self.whole.arrays(), results: bytes }].into_iter())?;
        let (on_card, spread) = time_runs(|| launcher.repeat())?;
        let (with_transfers, _) = time_runs(|| launcher.stream(self.transfers()?))?;

        let (mut lost, mut chi2, mut ndf) = (0, 0.0, 0);
        for result in &results {
            match result.unpack()? {
                Ok(fit) => (chi2, ndf) = (chi2 + fit.chi2, ndf + fit.ndf),
                Err(_) => lost += 1,
            }
        }
        Ok(Rate {
            tracks,
            on_card: tracks as f64 / on_card,
            with_transfers: tracks as f64 / with_transfers,
            spread,
            lost,
            chi2_per_ndf: chi2 / ndf as f64,
        })
    }

    fn transfers(&mut self) -> Result<impl Iterator<Item = Transfer<'_>>, Error> {
        let mut transfers = Vec::new();
        for ([a, b, c], results) in &mut self.parts {
            let inputs = [a.as_slice()?, b.as_slice()?, c.as_slice()?];
            transfers.push(Transfer { inputs, results: results.as_mut_slice()? });
        }
        Ok(transfers.into_iter())
    }
}

fn time_runs(mut run: impl FnMut() -> Result<f64, Error>) -> Result<(f64, f64), Error> {
    let mut runs: Vec<_> =
        (0..WARM_UP_RUNS + TIMED_RUNS).map(|_| run()).collect::<Result<_, _>>()?;
    Ok(median_and_spread(&mut runs[WARM_UP_RUNS..]))
}
