//! Takes events to their tracks, on the CPU or on a GPU.

use std::iter::zip;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use gainsmith_events::{Event, Folder};
use gainsmith_kernels::{Target, chain, fit};
use gainsmith_reco::{
    CellEvent, Chain, Counts, Finder, Found, HitFitter, Overflow, Reconstruction, RoundedHit,
    STAGES,
};

use super::{ChainTables, EventData, Events};
use crate::gain::{CountedGain, Gain};
use crate::{Error, Result};

/// The streams that a job's workers share. They spend most of their time on files.
const GPU_STREAMS: usize = 4;

pub(crate) enum Engine<'a> {
    /// Seeding alone, followed by the CPU's fit of the n-tuplets.
    Seeding(Seeder<'a>, HitFitter<'a>),
    /// The whole chain on the CPU.
    Cpu(Box<Chain<'a>>, &'a Gain),
    /// The whole chain on a GPU.
    Gpu(chain::Chain),
}

/// The cellular automaton that finds n-tuplets in the pixels.
pub(crate) enum Seeder<'a> {
    Cpu(Box<Finder<'a>>),
    Gpu(chain::Chain),
}

impl<'a> Seeder<'a> {
    /// Without a GPU it runs on the CPU, which takes one event at a time.
    pub fn new(tables: &'a ChainTables, gpu: Option<&Target>, in_flight: usize) -> Result<Self> {
        Ok(match gpu {
            Some(gpu) => Self::Gpu(chain::Chain::new(
                gpu,
                &tables.view(),
                &tables.fit.fit_options(),
                chain::Job::Find,
                in_flight,
            )?),
            _ => Self::Cpu(Box::new(Finder::new(&tables.seeding))),
        })
    }

    /// Finds the n-tuplets of each event. An error names the folder.
    pub fn find(&mut self, folder: &Folder, events: &[&EventData]) -> Result<Vec<Found>> {
        let outcomes = match self {
            Self::Cpu(finder) => events.iter().map(|read| finder.find(&read.hits)).collect(),
            Self::Gpu(finder) => finder.find(&hits_of(events))?,
        };
        accept(folder, events, outcomes)
    }
}

impl<'a> Engine<'a> {
    pub fn seeding(tables: &'a ChainTables, gpu: Option<&Target>) -> Result<Self> {
        Ok(Self::Seeding(Seeder::new(tables, gpu, 1)?, tables.fit.fitter()))
    }

    pub fn on_cpu(tables: &'a ChainTables, gain: &'a Gain) -> Self {
        Self::on_cpu_with(tables, gain, fit::Kernel::Tuned)
    }

    fn on_cpu_with(tables: &'a ChainTables, gain: &'a Gain, kernel: fit::Kernel) -> Self {
        Self::Cpu(Box::new(tables.chain().with_own_fit(kernel == fit::Kernel::Tuned)), gain)
    }

    /// The whole chain, on the GPU if there is one. `kernel` is the GPU's code for the last fit. On either device,
    /// only the tuned one gives the closed form the chain's own fit.
    pub fn new(
        tables: &'a ChainTables,
        gain: &'a Gain,
        gpu: Option<&Target>,
        kernel: fit::Kernel,
        in_flight: usize,
    ) -> Result<Self> {
        let Some(gpu) = gpu else { return Ok(Self::on_cpu_with(tables, gain, kernel)) };
        let (header, mut options) = (gain.header(), tables.fit.fit_options());
        (options.header, options.kernel) = (header.as_ref(), kernel);
        Ok(Self::Gpu(chain::Chain::new(
            gpu,
            &tables.view(),
            &options,
            chain::Job::Reconstruct,
            in_flight,
        )?))
    }

    /// Engines like this one, for the workers on so many events: one for each thread, or a few that share a GPU.
    pub fn for_workers(self, events: usize) -> Result<Vec<Self>> {
        let is_on_gpu = matches!(self, Self::Gpu(_) | Self::Seeding(Seeder::Gpu(_), _));
        let count = rayon::current_num_threads().min(events).min(if is_on_gpu {
            GPU_STREAMS
        } else {
            usize::MAX
        });
        let sibling = |_| {
            Ok(match &self {
                Self::Seeding(Seeder::Cpu(finder), fitter) => {
                    Self::Seeding(Seeder::Cpu(Box::new(finder.sibling())), *fitter)
                }
                Self::Seeding(Seeder::Gpu(chain), fitter) => {
                    Self::Seeding(Seeder::Gpu(chain.sibling()?), *fitter)
                }
                Self::Cpu(chain, gain) => Self::Cpu(Box::new(chain.sibling()), gain),
                Self::Gpu(chain) => Self::Gpu(chain.sibling()?),
            })
        };
        let others = (1..count).map(sibling).collect::<Result<Vec<_>>>()?;
        Ok([self].into_iter().chain(others).collect())
    }

    /// Reads one event, and reconstructs it with an engine that is locked only for that. A GPU does the clustering too.
    pub fn load_and_run(
        engine: &Mutex<Self>,
        is_on_gpu: bool,
        events: &Events,
        number: u64,
    ) -> Result<(EventData, Reconstruction)> {
        let (lock, with_truth) =
            (|| engine.lock().unwrap_or_else(PoisonError::into_inner), events.folder.has_truth());
        let on_device = |event: &CellEvent| {
            let Self::Gpu(chain) = &mut *lock() else { unreachable!("the engine is a GPU's") };
            chain.reconstruct_cells(event)?.map_err(|why| too_dense(&events.folder, number, why))
        };
        let (read, made) = match is_on_gpu {
            true => events.load_on_device(number, with_truth, on_device)?,
            false => (events.load(number, with_truth)?, None),
        };
        let made = made.map_or_else(
            || lock().run(&events.folder, &[&read]).map(|mut all| all.remove(0)),
            Ok,
        )?;
        Ok((read, made))
    }

    /// Reconstructs each event. An error names the folder.
    pub fn run(&mut self, folder: &Folder, events: &[&EventData]) -> Result<Vec<Reconstruction>> {
        let outcomes = match self {
            Self::Seeding(seeder, fitter) => {
                let found = zip(events, seeder.find(folder, events)?);
                return Ok(found
                    .map(|(event, found)| fit_ntuplets(fitter, &event.event, &found))
                    .collect());
            }
            Self::Cpu(chain, gain) => Vec::from_iter(events.iter().map(|event| {
                let gain = CountedGain::new(gain);
                let mut made = chain.reconstruct((&event.event, &event.hits), &gain)?;
                made.counts.extend(gain.counts());
                Ok(made)
            })),
            Self::Gpu(chain) => chain.reconstruct(&hits_of(events))?,
        };
        accept(folder, events, outcomes)
    }
}

fn hits_of<'a>(events: &[&'a EventData]) -> Vec<&'a [RoundedHit]> {
    events.iter().map(|read| &read.hits[..]).collect()
}

fn fit_ntuplets(fitter: &HitFitter, event: &Event, found: &Found) -> Reconstruction {
    let start = Instant::now();
    let tracks = fitter.fit_ntuplets(event, found);
    let seconds = zip(STAGES, found.seconds).chain([("fit", start.elapsed().as_secs_f64())]);
    Reconstruction { tracks, counts: found.counts.named(), seconds: seconds.collect() }
}

/// Fails with the first event that was refused.
fn accept<T>(
    folder: &Folder,
    events: &[&EventData],
    outcomes: Vec<chain::Outcome<T>>,
) -> Result<Vec<T>> {
    let accept = |(outcome, read): (chain::Outcome<T>, &&EventData)| {
        outcome.map_err(|why| too_dense(folder, read.event.number, why))
    };
    zip(outcomes, events).map(accept).collect()
}

pub(crate) fn too_dense(folder: &Folder, event: u64, why: Overflow) -> Error {
    Error::unsuitable(folder.path().display(), format!("event {event} is refused: {why}"))
}
