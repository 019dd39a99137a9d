//! Times the whole chain with each fit and each gain, as Liang, Chou and Lai did.

use std::path::PathBuf;

use serde::Serialize;

use super::events::{CoresSpeed, FindOptions, GpuSpeed, Latency, Sample};
use crate::chain::{Engine, LastFit};
use crate::fit::Kernel;
use crate::gain::Gain;
use crate::{Matching, Progress, Result};

/// The published time of the whole chain with the generic fit and the closed form, over that with the phased fit and
/// the network.
const PUBLISHED_RATIO: f64 = 2.86;
const KERNELS: [Kernel; 4] = [Kernel::Covariance, Kernel::Baseline, Kernel::Phased, Kernel::Tuned];

/// What [`reconstruct`] needs.
#[derive(Clone, Debug)]
pub struct ChainOptions {
    /// The events, their setup and the device.
    pub find: FindOptions,
    /// The model whose network is timed beside the closed form.
    pub gain: Option<PathBuf>,
    /// The fits that a GPU is timed with. If there are none, all four are timed.
    pub kernels: Vec<Kernel>,
    /// Whether the CPU is timed on all its threads too.
    pub all_cores: bool,
}

/// The chain's times. None includes reading, writing or tuning.
#[derive(Clone, Debug, Serialize)]
pub struct ChainSpeed {
    /// The number of events that were timed.
    pub events: usize,
    /// The mean number of hits in an event.
    pub hits: f64,
    /// The mean number of tracks in an event.
    pub tracks: f64,
    /// The time on one thread, with the closed form.
    pub cpu: Latency,
    /// The time on one thread with the network, if there is one.
    pub cpu_network: Option<Latency>,
    /// The share of the last fit's updates that the network made on the CPU.
    pub network_share: Option<f64>,
    /// The speed of all threads with the closed form, if it was asked for.
    pub all_cores: Option<CoresSpeed>,
    /// The speed of the GPU, if there is one, with each fit and each gain.
    pub cuda: Vec<ChainVariant>,
    /// A lone event's time with the covariance fit and the closed form, over that with the phased fit and the
    /// network. `None` unless both were timed.
    pub ratio: Option<f64>,
    /// The value of `ratio` that Liang, Chou and Lai (2025) found for traccc on an RTX 2080 Ti.
    pub published_ratio: f64,
}

/// The chain on a GPU, with one fit and one gain.
#[derive(Clone, Debug, Serialize)]
pub struct ChainVariant {
    /// The code of the last fit.
    pub kernel: Kernel,
    /// Whether the last fit takes its gain from the network.
    pub network: bool,
    /// The speed from the hits in host memory to the fitted tracks there.
    #[serde(flatten)]
    pub speed: GpuSpeed,
}

/// Times the chain on one core, and on a GPU if there is to be one.
pub fn reconstruct(options: &ChainOptions, progress: &dyn Progress) -> Result<ChainSpeed> {
    let particle = options.find.finder.wanted.particle;
    let usual = if particle.radiates() { &[Kernel::Tuned][..] } else { &KERNELS };
    let kernels = if options.kernels.is_empty() { usual } else { &options.kernels };
    for &kernel in kernels {
        LastFit::check(
            Some(&LastFit { gain: options.gain.clone(), kernel, states: false }),
            particle,
        )?;
    }
    let network =
        options.gain.as_deref().map(|path| Gain::read_for(Some(path), None)).transpose()?;
    let setup = options.find.setup.load(progress)?;
    let sample = Sample::load((&options.find, Matching::Tracks), &setup, progress)?;
    let Sample { source, tables, gpu, in_flight, events } = &sample;
    progress.note("timing one core");
    let on_one_core = |gain| sample.on_one_core(Engine::on_cpu(tables, gain));
    let (cpu, made) = on_one_core(&Gain::Exact)?;
    let (cpu_network, with_network) = network.as_ref().map(on_one_core).transpose()?.unzip();
    let all_cores = options.all_cores.then(|| {
        progress.note("timing all cores");
        sample.on_all_cores(|| Engine::on_cpu(tables, &Gain::Exact))
    });
    let all_cores = all_cores.transpose()?;

    let mut cuda = Vec::new();
    for (gpu, &kernel) in gpu.iter().cycle().zip(kernels) {
        progress.note(&format!("timing the {} with the {kernel} fit", gpu.description()));
        for (gain, network) in [&Gain::Exact].into_iter().chain(&network).zip([false, true]) {
            let mut engine = Engine::new(tables, gain, Some(gpu), kernel, *in_flight)?;
            let speed = sample.on_gpu(gpu, |events| engine.run(&source.folder, events), &made)?;
            cuda.push(ChainVariant { kernel, network, speed });
        }
    }
    let ms = |wanted| {
        let variant = cuda.iter().find(|variant| (variant.kernel, variant.network) == wanted)?;
        Some(variant.speed.alone.ms_per_event)
    };
    let published_pair = ms((Kernel::Covariance, false)).zip(ms((Kernel::Phased, true)));
    let hits: usize = events.iter().map(|event| event.hits.len()).sum();
    let updates = with_network
        .map(|made| ["network_updates", "exact_updates"].map(|name| sample.mean(&made, name)));
    Ok(ChainSpeed {
        events: events.len(),
        hits: hits as f64 / events.len() as f64,
        tracks: sample.mean(&made, "tracks"),
        cpu,
        cpu_network,
        all_cores,
        network_share: updates.map(|[network, exact]| network / (network + exact)),
        ratio: published_pair.map(|(before, after)| before / after),
        published_ratio: PUBLISHED_RATIO,
        cuda,
    })
}
