//! Times the automaton on one core, and on a GPU beside it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use gainsmith_device::timing::{Timed, measure};
use gainsmith_events::{Event, Folder};
use gainsmith_kernels::{Gpu, Target};
use gainsmith_reco::tables::Tables;
use gainsmith_reco::{Found, HitFitter, STAGES};
use serde::{Serialize, Serializer};

use crate::chain::{Automaton, Finding};
use crate::progress::warn_of;
use crate::{Apparatus, Device, Error, Progress, Result, Wanted, device};

/// A timed run on a card takes so many events for each that is in flight.
const EVENTS_PER_LANE: usize = 32;

/// What [`find()`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FindOptions {
    /// A folder of events.
    pub data: PathBuf,
    /// What they were recorded in.
    pub apparatus: Apparatus,
    /// A `tuning.toml` or its folder. Without one, a simulation of the apparatus is tuned on.
    pub tuning: Option<PathBuf>,
    /// The tracks to find.
    pub wanted: Wanted,
    /// So many of the first events are held in memory and timed.
    pub events: usize,
    /// The GPU that is timed beside the CPU, if any.
    pub device: Device,
    /// The events that it works on at once.
    pub in_flight: usize,
}

/// The automaton's times. None includes reading, writing or tuning.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FindSpeed {
    /// Those that were timed.
    pub events: usize,
    /// The mean of an event.
    pub pixel_hits: f64,
    /// The same.
    pub ntuplets: f64,
    /// On one thread.
    pub cpu: CoreSpeed,
    /// `None` without a GPU.
    pub cuda: Option<CardSpeed>,
}

/// From an event's hits in memory to its fitted n-tuplets.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CoreSpeed {
    /// The median of the runs.
    pub ms_per_event: f64,
    /// The slowest run less the fastest, over the median.
    pub spread: f64,
    /// Of each stage, in its fastest run.
    #[serde(serialize_with = "as_map")]
    pub stage_ms: Vec<(&'static str, f64)>,
}

/// From an event's hits in host memory to its n-tuplets in host memory, without the last fit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CardSpeed {
    /// The card's model.
    pub device_name: String,
    /// The events that it worked on at once.
    pub in_flight: usize,
    /// With so many in flight: the median of the runs.
    pub events_per_second: f64,
    /// The slowest of these runs less the fastest, over the median.
    pub spread: f64,
    /// The time of an event that has the card to itself.
    pub latency_ms: f64,
    /// Of each stage of such an event, in its fastest run. Binning includes the copies.
    #[serde(serialize_with = "as_map")]
    pub stage_ms: Vec<(&'static str, f64)>,
    /// Of the n-tuplets that either found, the share that the card and the CPU both found, hit for hit.
    pub agreement: f64,
}

impl FindOptions {
    /// With every other option at its default.
    pub fn new(data: impl Into<PathBuf>, apparatus: Apparatus) -> Self {
        let (data, wanted, device) = (data.into(), Wanted::default(), Device::Auto);
        Self { data, apparatus, tuning: None, wanted, events: 4, device, in_flight: 8 }
    }
}

/// Times the automaton and the fit on one core, and the automaton on a GPU if there is to be one.
pub fn find(options: &FindOptions, progress: &dyn Progress) -> Result<FindSpeed> {
    let FindOptions { data, apparatus, tuning, wanted, events, device, in_flight } = options;
    let (folder, setup) = (Folder::open(data)?, apparatus.load(progress)?);
    let (gpu, mut conditions) = (device::gpu(*device, progress)?, setup.conditions(&folder));
    let Finding { tables, material } =
        setup.finding((tuning.as_deref(), wanted), &folder, &mut conditions, progress)?;
    let fitter = HitFitter::new(&setup.geometry, &setup.field, &material, HitFitter::PION_MASS);

    let mut warnings = Vec::new();
    let read = |number| folder.event(number, &setup.geometry, &mut warnings);
    let events = folder.numbers().take(*events.max(&1)).map(read);
    let events = events.collect::<gainsmith_files::Result<Vec<_>>>()?;
    warn_of(progress, &warnings);
    let sample = Sample { folder: &folder, tables: &tables, events: events.iter().collect() };

    progress.note("timing one core");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let pool = pool.map_err(|why| Error::unsuitable("the benchmark", why))?;
    let (cpu, found) = pool.install(|| sample.on_one_core(&fitter))?;
    let cuda = gpu.map(|gpu| {
        progress.note(&format!("timing the {}", gpu.name()));
        sample.on_card(gpu, *in_flight.max(&1), &found)
    });
    let mean = |count: fn(&Found) -> u64| {
        found.iter().map(count).sum::<u64>() as f64 / events.len() as f64
    };
    Ok(FindSpeed {
        events: events.len(),
        pixel_hits: mean(|found| found.counts.pixel_hits),
        ntuplets: mean(|found| found.counts.tracks),
        cpu,
        cuda: cuda.transpose()?,
    })
}

/// The events that are timed.
struct Sample<'a> {
    folder: &'a Folder,
    tables: &'a Tables,
    events: Vec<&'a Event>,
}

/// What [`Sample::time`] gives.
struct Runs {
    per_event: Timed,
    stage_ms: Vec<(&'static str, f64)>,
    found: Vec<Found>,
}

impl Sample<'_> {
    fn on_one_core(&self, fitter: &HitFitter) -> Result<(CoreSpeed, Vec<Found>)> {
        let fit = |event: &Event, found: &Found| drop(fitter.fit_ntuplets(event, found));
        let mut automaton = Automaton::new(None, self.tables, 1)?;
        let Runs { per_event, stage_ms, found } = self.time(&mut automaton, Some(&fit))?;
        let (ms_per_event, spread) = (1e3 * per_event.seconds, per_event.spread);
        Ok((CoreSpeed { ms_per_event, spread, stage_ms }, found))
    }

    fn on_card(&self, gpu: Gpu, in_flight: usize, on_cpu: &[Found]) -> Result<CardSpeed> {
        let (device_name, target) = (gpu.name().to_owned(), Target::Gpu(gpu));
        let mut automaton = Automaton::new(Some(&target), self.tables, in_flight)?;
        let alone = self.time(&mut automaton, None)?;
        let stream = self.events.iter().copied().cycle();
        let stream = Vec::from_iter(stream.take(in_flight * EVENTS_PER_LANE));
        let together = measure(|| {
            let start = Instant::now();
            automaton.find(self.folder, &stream).map(|_| start.elapsed().as_secs_f64())
        })?;
        Ok(CardSpeed {
            device_name,
            in_flight,
            events_per_second: stream.len() as f64 / together.seconds,
            spread: together.spread,
            latency_ms: 1e3 * alone.per_event.seconds,
            stage_ms: alone.stage_ms,
            agreement: agreement(on_cpu, &alone.found),
        })
    }

    /// Takes the events one at a time.
    fn time(
        &self,
        automaton: &mut Automaton,
        fit: Option<&dyn Fn(&Event, &Found)>,
    ) -> Result<Runs> {
        let (count, mut found) = (self.events.len() as f64, Vec::new());
        let names = STAGES.into_iter().chain(fit.map(|_| "fit"));
        let mut stage_ms = Vec::from_iter(names.map(|name| (name, f64::INFINITY)));
        let per_event = measure(|| {
            found.clear();
            let (start, mut seconds) = (Instant::now(), [0.0; STAGES.len() + 1]);
            for &event in &self.events {
                let own = automaton.find(self.folder, &[event])?.remove(0);
                let fitting = Instant::now();
                fit.inspect(|fit| fit(event, &own));
                let laps = own.seconds.into_iter().chain([fitting.elapsed().as_secs_f64()]);
                seconds.iter_mut().zip(laps).for_each(|(sum, lap)| *sum += lap);
                found.push(own);
            }
            for ((_, best), seconds) in stage_ms.iter_mut().zip(seconds) {
                *best = best.min(1e3 * seconds / count);
            }
            Ok::<_, Error>(start.elapsed().as_secs_f64() / count)
        })?;
        Ok(Runs { per_event, stage_ms, found })
    }
}

fn agreement(first: &[Found], second: &[Found]) -> f64 {
    let [first, second] = [first, second].map(|events| {
        let all = events.iter().enumerate().flat_map(|(event, found)| {
            found.ntuplets.iter().map(move |ntuplet| (event, &ntuplet.hits))
        });
        HashSet::<_>::from_iter(all)
    });
    match first.union(&second).count() {
        0 => 1.0,
        either => first.intersection(&second).count() as f64 / either as f64,
    }
}

fn as_map<S: Serializer>(stages: &[(&str, f64)], out: S) -> std::result::Result<S::Ok, S::Error> {
    out.collect_map(stages.iter().copied())
}
