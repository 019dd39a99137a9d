//! Times the straw finder on one core, and on a GPU beside it.

use std::collections::HashSet;
use std::path::PathBuf;

use gainsmith_events::{Collisions, Event, ForwardGun, Simulation};
use gainsmith_files::{Invalid, Validate};
use gainsmith_kernels::{Target, fit};
use gainsmith_reco::straws::{self, Batch, Found};
use rayon::prelude::*;
use serde::Serialize;

use super::events::{agreement, wall_time};
use crate::chain::one_thread;
use crate::chain::{Events, LoadedSetup, StrawGpu, Straws};
use crate::{Device, Error, Progress, Result, Setup, device};

/// The most events that one core is timed on.
const CPU_EVENTS: usize = 1024;
/// The number of batches that each of a GPU's streams takes in a timed run.
const BATCHES_PER_STREAM: usize = 8;

/// What [`straws`] needs.
#[derive(Clone, Debug)]
pub struct StrawOptions {
    /// A forward spectrometer and its field.
    pub setup: Setup,
    /// A folder of events. Without one they are simulated.
    pub data: Option<PathBuf>,
    /// The beam spot, and the noise and the seed of a simulation.
    pub collisions: Collisions,
    /// The tracks of a simulated event.
    pub gun: ForwardGun,
    /// The number of events in a batch. A folder that has fewer is taken again from its start.
    pub events: usize,
    /// The GPU that is timed beside the CPU, if any.
    pub device: Device,
    /// The number of batches that the GPU works on at once.
    pub in_flight: usize,
}

/// The straw finder's rates, from hits in host memory to tracks there.
#[derive(Clone, Debug, Serialize)]
pub struct StrawSpeed {
    /// The number of events in a batch.
    pub events: usize,
    /// The mean number of hits in an event.
    pub hits: f64,
    /// The mean number of tracks in an event.
    pub tracks: f64,
    /// The rates of one thread.
    pub cpu: StrawRates,
    /// The rates of the GPU, if there is one.
    pub cuda: Option<StrawGpuSpeed>,
}

/// The rates without the last fit and with it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct StrawRates {
    /// The rate of finding the tracks' hits and their sides.
    pub find: EventRate,
    /// The rate of finding and fitting the tracks.
    pub reconstruct: EventRate,
}

/// A rate that was measured in several runs.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct EventRate {
    /// The median rate of the runs.
    pub events_per_second: f64,
    /// The slowest run less the fastest, over the median.
    pub spread: f64,
}

/// The speed of a GPU.
#[derive(Clone, Debug, Serialize)]
pub struct StrawGpuSpeed {
    /// The name of the GPU.
    pub device_name: String,
    /// The number of batches that the GPU worked on at once.
    pub in_flight: usize,
    /// The rates with `in_flight` batches in flight.
    #[serde(flatten)]
    pub rates: StrawRates,
    /// The share of all found tracks that the GPU and the CPU both found, with each hit and side.
    pub agreement: f64,
}

/// Times the finder with and without the last fit: on one core, and on a GPU if there is to be one.
pub fn straws(options: &StrawOptions, progress: &dyn Progress) -> Result<StrawSpeed> {
    let StrawOptions { setup, collisions, gun, events, in_flight, .. } = options;
    collisions.validate().and(gun.validate())?;
    Invalid::unless_in("events", *events, 1..=100_000)?;
    Invalid::unless_in("in_flight", *in_flight, 1..=64)?;
    let setup = setup.load(progress)?;
    let finder = Straws::new(&setup, &collisions.beam_spot)?;
    let gpu = device::gpu_target(options.device, progress)?;
    let (source, mut events) = sample(options, &setup, progress)?;
    let batch = finder.pack(&source, &events)?;
    let found = straws::find(&finder.tables, &batch);

    progress.note("timing one core");
    let mut few = Vec::from_iter(events.iter_mut().take(CPU_EVENTS));
    let small = finder.pack(&source, few.iter().map(|event| &**event))?;
    let cpu = one_thread()?.install(|| {
        Ok::<_, Error>(StrawRates {
            find: rate(few.len(), || Ok(straws::find(&finder.tables, &small)))?,
            reconstruct: rate(few.len(), || finder.run(&small, &mut few, None))?,
        })
    })?;
    let cuda = gpu.map(|gpu| {
        progress.note(&format!("timing the {}", gpu.description()));
        on_gpu(&finder, &gpu, &batch, &found, *in_flight)
    });
    let [hits, tracks] =
        [batch.hits().len(), found.rows.len()].map(|all| all as f64 / events.len() as f64);
    Ok(StrawSpeed { events: events.len(), hits, tracks, cpu, cuda: cuda.transpose()? })
}

/// Reads or simulates the events, and returns them with the name of their source.
fn sample(
    options: &StrawOptions,
    setup: &LoadedSetup,
    progress: &dyn Progress,
) -> Result<(String, Vec<Event>)> {
    let Some(data) = &options.data else {
        let spectrometer = setup.spectrometer.as_ref().expect("the finder has taken it");
        let simulation = Simulation::new(&setup.geometry, &setup.field, options.collisions);
        let event =
            |number| simulation.forward_event(number, spectrometer, &options.gun).event().clone();
        let events = (0..options.events as u64).into_par_iter().map(event).collect();
        return Ok(("the simulation".into(), events));
    };
    let all = Events::open(data, setup)?;
    let read = all.folder.numbers().take(options.events).map(|number| all.event(number, progress));
    let read = read.collect::<Result<Vec<_>>>()?;
    Ok((data.display().to_string(), read.iter().cycle().take(options.events).cloned().collect()))
}

fn on_gpu(
    finder: &Straws,
    gpu: &Target,
    batch: &Batch,
    on_cpu: &Found,
    in_flight: usize,
) -> Result<StrawGpuSpeed> {
    let queue = vec![batch; in_flight * BATCHES_PER_STREAM];
    let time =
        |gpu: &mut StrawGpu| rate(queue.len() * batch.events(), || Ok(gpu.finder.find(&queue)?));
    let mut whole = finder.on_gpu(gpu, Some(fit::Kernel::Tuned), in_flight)?;
    let rates = StrawRates {
        find: time(&mut finder.on_gpu(gpu, None, in_flight)?)?,
        reconstruct: time(&mut whole)?,
    };
    let found = whole.finder.find(&[batch])?.remove(0);
    let [gpu_tracks, cpu_tracks] = [&found, on_cpu].map(|found| {
        HashSet::<_>::from_iter(found.rows.iter().map(|row| (row.event, found.hits_of(row))))
    });
    let agreement = agreement(&gpu_tracks, &cpu_tracks);
    Ok(StrawGpuSpeed { device_name: gpu.description().to_owned(), in_flight, rates, agreement })
}

fn rate<T>(events: usize, run: impl FnMut() -> Result<T>) -> Result<EventRate> {
    let timed = wall_time(run)?;
    Ok(EventRate { events_per_second: events as f64 / timed.seconds, spread: timed.spread })
}
