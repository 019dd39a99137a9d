//! Times the straw finder on one core, and on a GPU beside it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use gainsmith_device::timing::measure;
use gainsmith_events::{Collisions, Event, ForwardGun, Simulation};
use gainsmith_files::{Invalid, Validate};
use gainsmith_kernels::{Target, fit};
use gainsmith_reco::straws::{self, Batch, Found};
use rayon::prelude::*;
use serde::Serialize;

use crate::chain::{Events, LoadedSetup, StrawGpu, Straws};
use crate::{Device, Error, Progress, Result, Setup, device};

/// One core is timed on so many of the events at most.
const CPU_EVENTS: usize = 1024;
/// A timed run on a card takes so many batches for each that is in flight.
const BATCHES_PER_LANE: usize = 8;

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
    /// So many events make a batch. A folder that has fewer is taken again from its start.
    pub events: usize,
    /// The GPU that is timed beside the CPU, if any.
    pub device: Device,
    /// The batches that it works on at once.
    pub in_flight: usize,
}

/// The straw finder's rates, from hits in host memory to tracks there.
#[derive(Clone, Debug, Serialize)]
pub struct StrawSpeed {
    /// Those of a batch.
    pub events: usize,
    /// The mean of an event.
    pub hits: f64,
    /// The same.
    pub tracks: f64,
    /// On one thread.
    pub cpu: StrawRates,
    /// `None` without a GPU.
    pub cuda: Option<StrawGpuSpeed>,
}

/// Without the last fit, and with it.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct StrawRates {
    /// To the tracks' hits and sides.
    pub find: EventRate,
    /// To their fitted parameters.
    pub reconstruct: EventRate,
}

/// Of several runs.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct EventRate {
    /// Their median.
    pub events_per_second: f64,
    /// The slowest less the fastest, over the median.
    pub spread: f64,
}

/// What a card does.
#[derive(Clone, Debug, Serialize)]
pub struct StrawGpuSpeed {
    /// The card's model.
    pub device_name: String,
    /// The batches that it worked on at once.
    pub in_flight: usize,
    /// With so many.
    #[serde(flatten)]
    pub rates: StrawRates,
    /// Of the tracks that either found, the share that the card and the CPU both found, with each hit and side.
    pub agreement: f64,
}

impl StrawOptions {
    /// With every other option at its default.
    pub fn new(setup: Setup) -> Self {
        let (collisions, gun) = Default::default();
        Self {
            setup,
            data: None,
            collisions,
            gun,
            events: 8192,
            device: Device::Auto,
            in_flight: 8,
        }
    }
}

/// Times the finder with and without the last fit: on one core, and on a GPU if there is to be one.
pub fn straws(options: &StrawOptions, progress: &dyn Progress) -> Result<StrawSpeed> {
    let StrawOptions { setup, collisions, gun, events, in_flight, .. } = options;
    collisions.validate().and(gun.validate())?;
    Invalid::unless_in("events", *events, 1..=100_000)?;
    Invalid::unless_in("in_flight", *in_flight, 1..=64)?;
    let loaded = setup.load(progress)?;
    let finder = Straws::new(&loaded, &collisions.beam_spot)?;
    let card = device::gpu(options.device, progress)?.map(Target::Gpu);
    let (source, mut events) = sample(options, &loaded, progress)?;
    let batch = finder.pack(&source, &events)?;
    let found = straws::find(&finder.tables, &batch);

    progress.note("timing one core");
    let mut few = Vec::from_iter(events.iter_mut().take(CPU_EVENTS));
    let small = finder.pack(&source, few.iter().map(|event| &**event))?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let cpu = pool.map_err(|why| Error::unsuitable("the benchmark", why))?.install(|| {
        Ok::<_, Error>(StrawRates {
            find: rate(few.len(), || Ok(straws::find(&finder.tables, &small)))?,
            reconstruct: rate(few.len(), || finder.run(&small, &mut few, None))?,
        })
    })?;
    let cuda = card.map(|card| {
        progress.note(&format!("timing the {}", card.description()));
        on_gpu(&finder, &card, (&batch, &found), *in_flight)
    });
    let [hits, tracks] =
        [batch.hits().len(), found.rows.len()].map(|all| all as f64 / events.len() as f64);
    Ok(StrawSpeed { events: events.len(), hits, tracks, cpu, cuda: cuda.transpose()? })
}

/// The events, and where they are from.
fn sample(
    options: &StrawOptions,
    loaded: &LoadedSetup,
    progress: &dyn Progress,
) -> Result<(String, Vec<Event>)> {
    let Some(data) = &options.data else {
        let spectrometer = loaded.spectrometer.as_ref().expect("the finder has taken it");
        let simulation = Simulation::new(&loaded.geometry, &loaded.field, options.collisions);
        let event =
            |number| simulation.forward_event(number, spectrometer, &options.gun).event().clone();
        return Ok((
            "the simulation".into(),
            (0..options.events as u64).into_par_iter().map(event).collect(),
        ));
    };
    let all = Events::open(data, loaded)?;
    let read = all.folder.numbers().take(options.events).map(|number| all.event(number, progress));
    let read = read.collect::<Result<Vec<_>>>()?;
    Ok((data.display().to_string(), read.iter().cycle().take(options.events).cloned().collect()))
}

fn on_gpu(
    finder: &Straws,
    card: &Target,
    (batch, on_cpu): (&Batch, &Found),
    in_flight: usize,
) -> Result<StrawGpuSpeed> {
    let stream = vec![batch; in_flight * BATCHES_PER_LANE];
    let time = |own: &mut StrawGpu| {
        rate(stream.len() * batch.events(), || Ok(own.finder.find(&stream)?))
    };
    let mut whole = finder.on_gpu(card, Some(fit::Kernel::Tuned), in_flight)?;
    let rates = StrawRates {
        find: time(&mut finder.on_gpu(card, None, in_flight)?)?,
        reconstruct: time(&mut whole)?,
    };
    let found = whole.finder.find(&[batch])?.remove(0);
    let [own, cpus] = [&found, on_cpu].map(|found| {
        HashSet::<_>::from_iter(found.rows.iter().map(|row| (row.event, found.hits_of(row))))
    });
    let (both, either) = (own.intersection(&cpus).count(), own.union(&cpus).count());
    let agreement = if either == 0 { 1.0 } else { both as f64 / either as f64 };
    Ok(StrawGpuSpeed { device_name: card.description().to_owned(), in_flight, rates, agreement })
}

fn rate<T>(events: usize, mut run: impl FnMut() -> Result<T>) -> Result<EventRate> {
    let timed = measure(|| {
        let start = Instant::now();
        run().map(|_| start.elapsed().as_secs_f64())
    })?;
    Ok(EventRate { events_per_second: events as f64 / timed.seconds, spread: timed.spread })
}
