//! Takes events to their tracks, on the CPU or on a GPU.

use std::iter::zip;
use std::time::Instant;

use gainsmith_events::{Event, Folder};
use gainsmith_kernels::{Target, chain, fit};
use gainsmith_reco::{Chain, Finder, Found, HitFitter, Overflow, Reconstruction, STAGES};

use super::{BATCH, ChainTables};
use crate::gain::{CountedGain, Gain};
use crate::{Error, Result};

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
            Some(Target::Gpu(gpu)) => {
                Self::Gpu(chain::Chain::without_fit(gpu, &tables.view(), in_flight)?)
            }
            _ => Self::Cpu(Box::new(Finder::new(&tables.seeding))),
        })
    }

    /// Finds the n-tuplets of each event. An error names the folder.
    pub fn find(&mut self, folder: &Folder, events: &[&Event]) -> Result<Vec<Found>> {
        let outcomes = match self {
            Self::Cpu(finder) => events.iter().map(|event| finder.find(event)).collect(),
            Self::Gpu(finder) => finder.find(events)?,
        };
        accept(folder, events, outcomes)
    }
}

impl<'a> Engine<'a> {
    pub fn seeding(tables: &'a ChainTables, gpu: Option<&Target>) -> Result<Self> {
        Ok(Self::Seeding(Seeder::new(tables, gpu, BATCH)?, tables.fit.fitter()))
    }

    pub fn on_cpu(tables: &'a ChainTables, gain: &'a Gain) -> Self {
        Self::Cpu(Box::new(Chain::new(&tables.seeding, &tables.fit.ckf, tables.fit.fitter())), gain)
    }

    /// The whole chain, on the GPU if there is one. `kernel` is the GPU's code for the last fit.
    pub fn new(
        tables: &'a ChainTables,
        gain: &'a Gain,
        gpu: Option<&Target>,
        kernel: fit::Kernel,
        in_flight: usize,
    ) -> Result<Self> {
        let Some(gpu) = gpu else { return Ok(Self::on_cpu(tables, gain)) };
        let (header, mut options) = (gain.header(), tables.fit.setup.fit_options());
        (options.header, options.kernel) = (header.as_ref(), kernel);
        Ok(Self::Gpu(chain::Chain::new(gpu, &tables.view(), &options, in_flight)?))
    }

    /// Reconstructs each event. An error names the folder.
    pub fn run(&mut self, folder: &Folder, events: &[&Event]) -> Result<Vec<Reconstruction>> {
        let outcomes = match self {
            Self::Seeding(seeder, fitter) => {
                let found = zip(events, seeder.find(folder, events)?);
                return Ok(found
                    .map(|(event, found)| fit_ntuplets(fitter, event, &found))
                    .collect());
            }
            Self::Cpu(chain, gain) => Vec::from_iter(events.iter().map(|event| {
                let gain = CountedGain::new(gain);
                let mut made = chain.reconstruct(event, &gain)?;
                made.counts.extend(gain.counts());
                Ok(made)
            })),
            Self::Gpu(chain) => chain.reconstruct(events)?,
        };
        accept(folder, events, outcomes)
    }
}

fn fit_ntuplets(fitter: &HitFitter, event: &Event, found: &Found) -> Reconstruction {
    let start = Instant::now();
    let tracks = fitter.fit_ntuplets(event, found);
    let seconds = zip(STAGES, found.seconds).chain([("fit", start.elapsed().as_secs_f64())]);
    Reconstruction { tracks, counts: found.counts.named().collect(), seconds: seconds.collect() }
}

/// Fails with the first event that was refused.
fn accept<T>(
    folder: &Folder,
    events: &[&Event],
    outcomes: Vec<chain::Outcome<T>>,
) -> Result<Vec<T>> {
    let refuse = |event: &Event, why: Overflow| {
        let cause = format!("event {} is refused: {why}", event.number);
        Error::unsuitable(folder.path().display(), cause)
    };
    zip(outcomes, events)
        .map(|(outcome, event)| outcome.map_err(|why| refuse(event, why)))
        .collect()
}
