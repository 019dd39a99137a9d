//! What the benchmarks on whole events share: the events in memory, and their timing.

use std::collections::HashSet;
use std::hash::Hash;
use std::path::PathBuf;
use std::time::Instant;

use gainsmith_device::timing::{Timed, measure};
use gainsmith_kernels::Target;
use gainsmith_reco::Reconstruction;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::chain::{ChainTables, Engine, EventData, Events, LoadedSetup, one_thread};
use crate::{Device, Error, FinderOptions, Matching, Progress, Result, Setup, device};

/// A timed run of a GPU has so many times the events that are in flight.
const TURNS: usize = 8;

/// What [`find`](super::find()) needs.
#[derive(Clone, Debug)]
pub struct FindOptions {
    /// A folder of events.
    pub data: PathBuf,
    /// The detector and the field that the events were recorded in.
    pub setup: Setup,
    /// The settings of the finder.
    pub finder: FinderOptions,
    /// The number of events that are held in memory and timed.
    pub events: usize,
    /// The GPU that is timed beside the CPU, if any.
    pub device: Device,
    /// The number of events that the GPU works on at once.
    pub in_flight: usize,
}

/// The time of an event that is worked on alone, from its hits in host memory to its tracks there.
#[derive(Clone, Debug, Serialize)]
pub struct Latency {
    /// The median of the runs in ms.
    pub ms_per_event: f64,
    /// The slowest run less the fastest, over the median.
    pub spread: f64,
    /// The time of each stage in its fastest run, in ms. On a GPU, binning includes the copies.
    #[serde(serialize_with = "as_map")]
    pub stage_ms: Vec<(&'static str, f64)>,
}

/// The speed of a GPU.
#[derive(Clone, Debug, Serialize)]
pub struct GpuSpeed {
    /// The name of the GPU.
    pub device_name: String,
    /// The number of events that the GPU worked on at once.
    pub in_flight: usize,
    /// The median rate of the runs with `in_flight` events in flight.
    pub events_per_second: f64,
    /// The slowest run less the fastest, over the median.
    pub spread: f64,
    /// The time of a lone event.
    pub alone: Latency,
    /// The share of all found tracks that the GPU and the CPU both found, hit for hit.
    pub agreement: f64,
}

/// The speed of all of the CPU's threads.
#[derive(Clone, Debug, Serialize)]
pub struct CoresSpeed {
    /// The number of threads.
    pub threads: usize,
    /// The median rate of the runs with an event in flight on each thread.
    pub events_per_second: f64,
    /// The slowest run less the fastest, over the median.
    pub spread: f64,
    /// The time of a lone event that all threads work on.
    pub alone: Latency,
}

/// The events that are timed, and what they need.
pub(super) struct Sample<'a> {
    pub source: Events<'a>,
    pub tables: ChainTables<'a>,
    pub gpu: Option<Target>,
    pub in_flight: usize,
    pub events: Vec<EventData>,
}

/// What a timed function makes of an event.
pub(super) trait Outcome {
    fn seconds(&self) -> Vec<(&'static str, f64)>;

    /// The hits of each track.
    fn tracks(&self) -> Vec<Vec<u32>>;
}

impl<'a> Sample<'a> {
    /// Loads the events, and the tables for seeds or for whole tracks.
    pub fn load(
        (options, matching): (&FindOptions, Matching),
        setup: &'a LoadedSetup,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let source = Events::open(&options.data, setup)?;
        let gpu = device::gpu_target(options.device, progress)?;
        let (finder, unread) = (&options.finder, &mut Default::default());
        let tables = match matching {
            Matching::Tracks => setup.chain_tables(finder, Some(&source), unread, progress)?,
            Matching::Seeds => setup.seeding_tables(finder, &source, unread, progress)?,
        };
        let numbers = source.folder.numbers().take(options.events.max(1));
        let events = numbers
            .map(|number| source.event(number, progress).map(EventData::from))
            .collect::<Result<_>>()?;
        Ok(Self { source, tables, gpu, in_flight: options.in_flight.max(1), events })
    }

    pub fn on_one_core(&self, mut engine: Engine) -> Result<(Latency, Vec<Reconstruction>)> {
        one_thread()?.install(move || self.alone(|events| engine.run(&self.source.folder, events)))
    }

    pub fn on_all_cores<'e>(&self, engine: impl Fn() -> Engine<'e>) -> Result<CoresSpeed> {
        let (threads, mut shared) = (rayon::current_num_threads(), engine());
        let (folder, events) = (&self.source.folder, Vec::from_iter(&self.events));
        let (alone, _) = self.alone(|events| shared.run(folder, events))?;
        let workers = (0..threads).map(|_| Ok((one_thread()?, engine())));
        let mut workers = workers.collect::<Result<Vec<_>>>()?;
        let together = wall_time(|| {
            workers.par_iter_mut().with_max_len(1).try_for_each(|(thread, engine)| {
                thread.install(|| engine.run(folder, &events).map(drop))
            })
        })?;
        let events_per_second = (threads * events.len()) as f64 / together.seconds;
        Ok(CoresSpeed { threads, events_per_second, spread: together.spread, alone })
    }

    pub fn on_gpu<T: Outcome>(
        &self,
        gpu: &Target,
        mut run: impl FnMut(&[&EventData]) -> Result<Vec<T>>,
        on_cpu: &[Reconstruction],
    ) -> Result<GpuSpeed> {
        let (alone, made) = self.alone(&mut run)?;
        let queue = Vec::from_iter(self.events.iter().cycle().take(self.in_flight * TURNS));
        let together = wall_time(|| run(&queue))?;
        Ok(GpuSpeed {
            device_name: gpu.description().to_owned(),
            in_flight: self.in_flight,
            events_per_second: queue.len() as f64 / together.seconds,
            spread: together.spread,
            alone,
            agreement: agreement(&all_tracks(&made), &all_tracks(on_cpu)),
        })
    }

    /// The mean over the events of the count of this name.
    pub fn mean(&self, made: &[Reconstruction], name: &str) -> f64 {
        let counts = made.iter().flat_map(|event| &event.counts).filter(|(key, _)| *key == name);
        counts.map(|(_, count)| count).sum::<u64>() as f64 / self.events.len() as f64
    }

    /// Times the events one at a time.
    fn alone<T: Outcome>(
        &self,
        mut run: impl FnMut(&[&EventData]) -> Result<Vec<T>>,
    ) -> Result<(Latency, Vec<T>)> {
        let (count, mut made, mut stage_ms) = (self.events.len() as f64, Vec::new(), Vec::new());
        let per_event = measure(|| {
            made.clear();
            let start = Instant::now();
            for event in &self.events {
                made.extend(run(&[event])?);
            }
            let seconds = start.elapsed().as_secs_f64();
            let laps = Vec::from_iter(made.iter().map(T::seconds));
            if stage_ms.is_empty() {
                stage_ms.extend(laps[0].iter().map(|&(name, _)| (name, f64::INFINITY)));
            }
            for (stage, (_, best)) in stage_ms.iter_mut().enumerate() {
                *best = best.min(1e3 * laps.iter().map(|lap| lap[stage].1).sum::<f64>() / count);
            }
            Ok::<_, Error>(seconds / count)
        })?;
        let Timed { seconds, spread, .. } = per_event;
        Ok((Latency { ms_per_event: 1e3 * seconds, spread, stage_ms }, made))
    }
}

impl Outcome for Reconstruction {
    fn seconds(&self) -> Vec<(&'static str, f64)> {
        self.seconds.clone()
    }

    fn tracks(&self) -> Vec<Vec<u32>> {
        self.tracks.rows.iter().map(|track| self.tracks.hits_of(track).to_vec()).collect()
    }
}

/// Times `run` by the wall clock, without the time that it takes to drop its result.
pub(super) fn wall_time<T>(mut run: impl FnMut() -> Result<T>) -> Result<Timed> {
    measure(|| {
        let start = Instant::now();
        run().map(|_result| start.elapsed().as_secs_f64())
    })
}

/// The share of the tracks in either set that are in both.
pub(super) fn agreement<T: Eq + Hash>(one: &HashSet<T>, other: &HashSet<T>) -> f64 {
    let (both, either) = (one.intersection(other).count(), one.union(other).count());
    if either == 0 { 1.0 } else { both as f64 / either as f64 }
}

/// The sorted hits of every track, each with the position of its event.
fn all_tracks(events: &[impl Outcome]) -> HashSet<(usize, Vec<u32>)> {
    let tracks = events.iter().enumerate().flat_map(|(event, made)| {
        made.tracks().into_iter().map(move |mut hits| {
            hits.sort_unstable();
            (event, hits)
        })
    });
    tracks.collect()
}

fn as_map<S: Serializer>(stages: &[(&str, f64)], out: S) -> std::result::Result<S::Ok, S::Error> {
    out.collect_map(stages.iter().copied())
}
