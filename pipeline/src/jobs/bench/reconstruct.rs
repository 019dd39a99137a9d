//! Times the whole chain with each fit and each gain, as Liang, Chou and Lai did.

use std::path::PathBuf;

use serde::Serialize;

use super::events::{CoresSpeed, FindOptions, GpuSpeed, Latency, Sample};
use crate::chain::Engine;
use crate::fit::Kernel;
use crate::gain::Gain;
use crate::{Progress, Result};

/// Their whole chain's time with the generic fit and the closed form, over that with the phased fit and the network.
const PUBLISHED_RATIO: f64 = 2.86;
const KERNELS: [Kernel; 4] = [Kernel::Covariance, Kernel::Baseline, Kernel::Phased, Kernel::Tuned];

/// What [`reconstruct`] needs.
#[derive(Clone, Debug)]
pub struct ChainOptions {
    /// The events, their apparatus and the device.
    pub find: FindOptions,
    /// The model whose network is timed beside the closed form.
    pub gain: Option<PathBuf>,
    /// The fits that a GPU is timed with. By default all four.
    pub kernels: Vec<Kernel>,
    /// Whether the CPU is timed on all its threads too.
    pub all_cores: bool,
}

/// The chain's times. None includes reading, writing or tuning.
#[derive(Clone, Debug, Serialize)]
pub struct ChainSpeed {
    /// Those that were timed.
    pub events: usize,
    /// The mean of an event.
    pub hits: f64,
    /// The same.
    pub tracks: f64,
    /// On one thread, with the closed form.
    pub cpu: Latency,
    /// The same with the network, if there is one.
    pub cpu_network: Option<Latency>,
    /// Of the last fit's updates there, the share that the network made.
    pub network_share: Option<f64>,
    /// With the closed form, if it was asked for.
    pub all_cores: Option<CoresSpeed>,
    /// None without a GPU.
    pub cuda: Vec<ChainVariant>,
    /// A lone event's time with the covariance fit and the closed form, over that with the phased fit and the
    /// network. `None` unless both were timed.
    pub ratio: Option<f64>,
    /// The like ratio of Liang, Chou and Lai (2025), for traccc on an RTX 2080 Ti.
    pub published_ratio: f64,
}

/// The chain on a card, with one fit and one gain.
#[derive(Clone, Debug, Serialize)]
pub struct ChainVariant {
    /// Of the last fit.
    pub kernel: Kernel,
    /// Whether that has the network for its gain.
    pub network: bool,
    /// From the hits in host memory to the fitted tracks there.
    #[serde(flatten)]
    pub speed: GpuSpeed,
}

impl ChainOptions {
    /// With the closed form alone.
    pub fn new(find: FindOptions) -> Self {
        Self { find, gain: None, kernels: KERNELS.into(), all_cores: false }
    }
}

/// Times the chain on one core, and on a GPU if there is to be one.
pub fn reconstruct(options: &ChainOptions, progress: &dyn Progress) -> Result<ChainSpeed> {
    let network =
        options.gain.as_deref().map(|path| Gain::read_for(Some(path), None)).transpose()?;
    let sample = Sample::load(&options.find, progress)?;
    let Sample { folder, loaded, finding, card, in_flight, events } = &sample;
    progress.note("timing one core");
    let on_one_core = |gain| sample.on_one_core(Engine::whole((loaded, finding), gain, None)?);
    let (cpu, made) = on_one_core(&Gain::Exact)?;
    let (cpu_network, with_network) = network.as_ref().map(on_one_core).transpose()?.unzip();
    let all_cores = options.all_cores.then(|| {
        progress.note("timing all cores");
        sample.on_all_cores(|| Engine::whole((loaded, finding), &Gain::Exact, None))
    });
    let all_cores = all_cores.transpose()?;

    let mut cuda = Vec::new();
    for (card, &kernel) in
        card.iter().flat_map(|card| options.kernels.iter().map(move |kernel| (card, kernel)))
    {
        progress.note(&format!("timing the {} with the {kernel} fit", card.description()));
        for (gain, network) in [&Gain::Exact].into_iter().chain(&network).zip([false, true]) {
            let mut engine =
                Engine::whole((loaded, finding), gain, Some((card, kernel, *in_flight)))?;
            let speed = sample.on_gpu(card, |events| engine.run(folder, events), &made)?;
            cuda.push(ChainVariant { kernel, network, speed });
        }
    }
    let ms = |wanted| {
        cuda.iter()
            .find(|own| (own.kernel, own.network) == wanted)
            .map(|own| own.speed.alone.ms_per_event)
    };
    let updates = with_network
        .map(|made| ["network_updates", "exact_updates"].map(|name| sample.mean(&made, name)));
    Ok(ChainSpeed {
        events: events.len(),
        hits: events.iter().map(|event| event.hits.len()).sum::<usize>() as f64
            / events.len() as f64,
        tracks: sample.mean(&made, "tracks"),
        cpu,
        cpu_network,
        all_cores,
        network_share: updates.map(|[network, exact]| network / (network + exact)),
        ratio: ms((Kernel::Covariance, false))
            .zip(ms((Kernel::Phased, true)))
            .map(|(before, after)| before / after),
        published_ratio: PUBLISHED_RATIO,
        cuda,
    })
}
