//! What the benchmarks on whole events share: the events in memory, and their timing.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use gainsmith_device::timing::measure;
use gainsmith_events::{Event, Folder};
use gainsmith_kernels::Target;
use gainsmith_reco::Reconstruction;
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::chain::{Engine, Events, Finding, LoadedSetup};
use crate::{Device, Error, Progress, Result, Selection, Setup, Wanted, device};

/// A timed run on a card takes so many events for each that is in flight.
const EVENTS_PER_LANE: usize = 32;

/// What [`find`](super::find()) needs.
#[derive(Clone, Debug)]
pub struct FindOptions {
    /// A folder of events.
    pub data: PathBuf,
    /// What they were recorded in.
    pub setup: Setup,
    /// A `tuning.toml` or its folder. Without one, it is derived from the apparatus and any events.
    pub tuning: Option<PathBuf>,
    /// Which networks help the automaton's cuts.
    pub selector: Selection,
    /// The tracks to find.
    pub wanted: Wanted,
    /// So many of the first events are held in memory and timed.
    pub events: usize,
    /// The GPU that is timed beside the CPU, if any.
    pub device: Device,
    /// The events that it works on at once.
    pub in_flight: usize,
}

/// The time of an event that is worked on alone, from its hits in host memory to its tracks there.
#[derive(Clone, Debug, Serialize)]
pub struct Latency {
    /// The median of the runs.
    pub ms_per_event: f64,
    /// The slowest run less the fastest, over the median.
    pub spread: f64,
    /// Of each stage, in its fastest run. On a card, binning includes the copies.
    #[serde(serialize_with = "as_map")]
    pub stage_ms: Vec<(&'static str, f64)>,
}

/// What a card does.
#[derive(Clone, Debug, Serialize)]
pub struct GpuSpeed {
    /// The card's model.
    pub device_name: String,
    /// The events that it worked on at once.
    pub in_flight: usize,
    /// With so many in flight: the median of the runs.
    pub events_per_second: f64,
    /// The slowest of these runs less the fastest, over the median.
    pub spread: f64,
    /// With one.
    pub alone: Latency,
    /// Of the tracks that either found, the share that the card and the CPU both found, hit for hit.
    pub agreement: f64,
}

/// What all of the CPU's threads do.
#[derive(Clone, Debug, Serialize)]
pub struct CoresSpeed {
    /// Their number.
    pub threads: usize,
    /// With an event in flight on each: the median of the runs.
    pub events_per_second: f64,
    /// The slowest of these runs less the fastest, over the median.
    pub spread: f64,
    /// With all at work on one.
    pub alone: Latency,
}

/// The events that are timed, and what they need.
pub(super) struct Sample<'a> {
    pub folder: Folder,
    pub loaded: LoadedSetup<'a>,
    pub finding: Finding,
    pub card: Option<Target>,
    pub in_flight: usize,
    pub events: Vec<Event>,
}

/// What a timed function makes of an event.
pub(super) trait Timed {
    fn seconds(&self) -> Vec<(&'static str, f64)>;

    /// The hits of each track.
    fn tracks(&self) -> Vec<Vec<u32>>;
}

impl FindOptions {
    /// With every other option at its default.
    pub fn new(data: impl Into<PathBuf>, setup: Setup) -> Self {
        let (data, wanted, device) = (data.into(), Wanted::default(), Device::Auto);
        Self {
            data,
            setup,
            tuning: None,
            selector: Selection::Tuned,
            wanted,
            events: 4,
            device,
            in_flight: 8,
        }
    }
}

impl<'a> Sample<'a> {
    pub fn load(options: &'a FindOptions, progress: &dyn Progress) -> Result<Self> {
        let FindOptions { data, setup, tuning, selector, wanted, events, device, in_flight } =
            options;
        let loaded = setup.load(progress)?;
        let all = Events::open(data, &loaded)?;
        let card = device::gpu(*device, progress)?.map(Target::Gpu);
        let finding = loaded.finding(
            (tuning.as_deref(), wanted, selector),
            Some(&all),
            &mut Default::default(),
            progress,
        )?;
        let read = |number| all.event(number, progress);
        let events = all.folder.numbers().take(*events.max(&1)).map(read).collect::<Result<_>>()?;
        let folder = all.into_folder();
        Ok(Self { folder, loaded, finding, card, in_flight: *in_flight.max(&1), events })
    }

    pub fn on_one_core(&self, mut engine: Engine) -> Result<(Latency, Vec<Reconstruction>)> {
        one_thread()?.install(move || self.alone(|events| engine.run(&self.folder, events)))
    }

    pub fn on_all_cores<'e>(&self, engine: impl Fn() -> Result<Engine<'e>>) -> Result<CoresSpeed> {
        let (threads, mut shared) = (rayon::current_num_threads(), engine()?);
        let (alone, _) = self.alone(|events| shared.run(&self.folder, events))?;
        let lanes = (0..threads).map(|_| Ok((one_thread()?, engine()?)));
        let (mut lanes, events) =
            (lanes.collect::<Result<Vec<_>>>()?, Vec::from_iter(&self.events));
        let together = measure(|| {
            let start = Instant::now();
            let run = lanes.par_iter_mut().with_max_len(1).try_for_each(|(thread, engine)| {
                thread.install(|| engine.run(&self.folder, &events).map(drop))
            });
            run.map(|()| start.elapsed().as_secs_f64())
        })?;
        let events_per_second = (threads * events.len()) as f64 / together.seconds;
        Ok(CoresSpeed { threads, events_per_second, spread: together.spread, alone })
    }

    pub fn on_gpu<T: Timed>(
        &self,
        card: &Target,
        mut run: impl FnMut(&[&Event]) -> Result<Vec<T>>,
        on_cpu: &[Reconstruction],
    ) -> Result<GpuSpeed> {
        let (alone, made) = self.alone(&mut run)?;
        let stream =
            Vec::from_iter(self.events.iter().cycle().take(self.in_flight * EVENTS_PER_LANE));
        let together = measure(|| {
            let start = Instant::now();
            run(&stream).map(|_| start.elapsed().as_secs_f64())
        })?;
        let [own, cpus] = [all_tracks(&made), all_tracks(on_cpu)];
        let (both, either) = (own.intersection(&cpus).count(), own.union(&cpus).count());
        Ok(GpuSpeed {
            device_name: card.description().to_owned(),
            in_flight: self.in_flight,
            events_per_second: stream.len() as f64 / together.seconds,
            spread: together.spread,
            alone,
            agreement: if either == 0 { 1.0 } else { both as f64 / either as f64 },
        })
    }

    /// Of one of the counts, over the events.
    pub fn mean(&self, made: &[Reconstruction], name: &str) -> f64 {
        let counts = made.iter().flat_map(|own| &own.counts).filter(|(own, _)| *own == name);
        counts.map(|(_, count)| count).sum::<u64>() as f64 / self.events.len() as f64
    }

    /// Takes the events one at a time.
    fn alone<T: Timed>(
        &self,
        mut run: impl FnMut(&[&Event]) -> Result<Vec<T>>,
    ) -> Result<(Latency, Vec<T>)> {
        let (count, mut made, mut stage_ms) = (self.events.len() as f64, Vec::new(), Vec::new());
        let per_event = measure(|| {
            made.clear();
            let start = Instant::now();
            self.events.iter().try_for_each(|event| run(&[event]).map(|own| made.extend(own)))?;
            let (seconds, laps) =
                (start.elapsed().as_secs_f64(), Vec::from_iter(made.iter().map(T::seconds)));
            if stage_ms.is_empty() {
                stage_ms.extend(laps[0].iter().map(|&(name, _)| (name, f64::INFINITY)));
            }
            for (stage, (_, best)) in stage_ms.iter_mut().enumerate() {
                *best = best.min(1e3 * laps.iter().map(|own| own[stage].1).sum::<f64>() / count);
            }
            Ok::<_, Error>(seconds / count)
        })?;
        Ok((
            Latency { ms_per_event: 1e3 * per_event.seconds, spread: per_event.spread, stage_ms },
            made,
        ))
    }
}

impl Timed for Reconstruction {
    fn seconds(&self) -> Vec<(&'static str, f64)> {
        self.seconds.clone()
    }

    fn tracks(&self) -> Vec<Vec<u32>> {
        self.tracks.rows.iter().map(|track| self.tracks.hits_of(track).to_vec()).collect()
    }
}

fn one_thread() -> Result<rayon::ThreadPool> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    pool.map_err(|why| Error::unsuitable("the benchmark", why))
}

/// Each with the position of its event.
fn all_tracks(events: &[impl Timed]) -> HashSet<(usize, Vec<u32>)> {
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
