//! The seeding, the CKF and the fit from hits in C++, on a GPU or through the host's compiler.

mod host;
mod program;
mod source;
mod stream;
mod tables;

use std::sync::Arc;

use gainsmith_device::{Error, Result};
use gainsmith_formulas::capacities::MAX_EVENT_HITS;
use gainsmith_formulas::clusters::{Cell, Readout};
use gainsmith_formulas::device::chain::Counters;
use gainsmith_formulas::device::clustering::Cluster;
use gainsmith_formulas::track::{Hit, Track};
use gainsmith_reco::{CellEvent, Found, Ntuplet, Overflow, Reconstruction, Tracks};

use self::host::Host;
use self::program::Program;
pub use self::source::{compile_for, field_header, selector_header};
use self::stream::ChainStream;
pub use self::tables::Tables;
use crate::plan::on_streams;
use crate::{Target, fit};

/// The most streams of a GPU. More events in flight make the batches larger.
const STREAMS: usize = 32;
/// The most events of a batch.
const BATCH: usize = 32;

/// What became of an event, or why it was refused.
pub type Outcome<T> = std::result::Result<T, Overflow>;

/// What a chain is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// [`Chain::find`].
    Find,
    /// [`Chain::reconstruct`].
    Reconstruct,
    /// [`Chain::fit`].
    Fit,
}

/// The chain, compiled for one set of tables.
pub struct Chain {
    runner: Runner,
    /// The most events that it takes together.
    batch: usize,
}

enum Runner {
    Gpu(Arc<Program>, Vec<ChainStream>),
    Host(Host),
}

/// The cells of a lone event, and the readout of each module.
#[derive(Clone, Copy)]
struct Cells<'a> {
    cells: &'a [Cell],
    readouts: &'a [Readout],
}

/// What became of a batch.
struct Made {
    counters: Counters,
    /// The tracks of each event, unless the batch is too dense.
    events: Vec<Tracks>,
    clusters: Vec<Cluster>,
    /// The seconds of each stage.
    seconds: Vec<f64>,
}

impl Chain {
    /// Compiles the chain for a job, and on the host for all three. Up to `in_flight` events are worked on at once. With
    /// the closed form and the tuned kernel, `reconstruct` ends in the chain's own fit.
    pub fn new(
        target: &Target,
        tables: &Tables,
        fit: &fit::Options,
        job: Job,
        in_flight: usize,
    ) -> Result<Self> {
        Ok(match target {
            Target::Gpu(gpu) => {
                let (program, count) =
                    (Program::new(gpu, tables, fit, job)?, in_flight.clamp(1, STREAMS));
                let streams =
                    (0..count).map(|_| ChainStream::new(&program)).collect::<Result<_>>()?;
                Self {
                    runner: Runner::Gpu(Arc::new(program), streams),
                    batch: (in_flight / count).clamp(1, BATCH),
                }
            }
            Target::Host(compiler) => Self {
                runner: Runner::Host(Host::new(compiler, tables, fit)?),
                batch: in_flight.clamp(1, BATCH),
            },
        })
    }

    /// Another chain on the same GPU, with a stream of its own and the same kernels.
    pub fn sibling(&self) -> Result<Self> {
        let Runner::Gpu(program, _) = &self.runner else {
            return Err(Error::Run("only a GPU has several streams".into()));
        };
        Ok(Self { runner: Runner::Gpu(program.clone(), vec![ChainStream::new(program)?]), ..*self })
    }

    /// The n-tuplets among the hits of each event, in their order. Of a batch, the first has all counts and seconds.
    pub fn find(&mut self, events: &[&[Hit]]) -> Result<Vec<Outcome<Found>>> {
        self.for_each(Job::Find, events, |seeds, made| {
            let ntuplets = seeds
                .rows
                .iter()
                .map(|seed| Ntuplet { hits: seeds.hits_of(seed).to_vec(), score: seed.score });
            let (counts, seconds) =
                made.map(|made| (made.counters.seeds, made.laps())).unwrap_or_default();
            Found::new(ntuplets.collect(), counts, seconds)
        })
    }

    /// The tracks of each event, in their order. On a GPU an event stays there from its hits to its tracks.
    pub fn reconstruct(&mut self, events: &[&[Hit]]) -> Result<Vec<Outcome<Reconstruction>>> {
        self.for_each(Job::Reconstruct, events, |tracks, made| {
            let (seeding, ckf, seconds) = made
                .map(|made| (made.counters.seeds, made.counters.tracks, made.laps()))
                .unwrap_or_default();
            Reconstruction::whole(tracks, &seeding, &ckf, seconds)
        })
    }

    /// The tracks and the clusters of an event that is clustered where the chain runs. Both go to
    /// [`Clusterer::adopt`](gainsmith_reco::Clusterer::adopt).
    pub fn reconstruct_cells(
        &mut self,
        event: &CellEvent,
    ) -> Result<Outcome<(Reconstruction, Vec<Cluster>)>> {
        let (hits, cells) =
            ([event.hits()], Some(Cells { cells: event.cells(), readouts: event.readouts() }));
        let mut made = match &mut self.runner {
            Runner::Gpu(program, streams) => {
                streams[0].run(program, Job::Reconstruct, &hits, cells, true)?
            }
            Runner::Host(host) => host.run(Job::Reconstruct, &hits, (&[], &[]), cells)?,
        };
        let tracks = made.events.pop().filter(|_| !made.counters.is_too_dense()).ok_or(Overflow);
        let Counters { seeds, tracks: counts, .. } = made.counters;
        Ok(tracks.map(|tracks| {
            (Reconstruction::whole(tracks, &seeds, &counts, made.laps()), made.clusters)
        }))
    }

    /// Does what [`HitFitter::fit`](gainsmith_reco::HitFitter::fit) does, with a generic kernel. Electrons get the chain's own
    /// fit.
    pub fn fit(&mut self, hits: &[Hit], track_hits: &[u32], rows: &mut [Track]) -> Result<()> {
        let is_inside = |row: &Track| {
            row.hits > row.looped && row.first as usize + row.hits as usize <= track_hits.len()
        };
        let total = rows.iter().map(|row| row.hits as usize).sum::<usize>();
        if !(track_hits.iter().all(|&hit| (hit as usize) < hits.len())
            && rows.iter().all(is_inside)
            && total <= track_hits.len())
        {
            return Err(Error::Run(
                "each track to fit needs hits of its own among the event's".into(),
            ));
        }
        if !rows.is_empty() {
            let fitted = match &mut self.runner {
                Runner::Gpu(program, streams) => streams[0].fit(program, hits, track_hits, rows)?,
                Runner::Host(host) => {
                    host.run(Job::Fit, &[hits], (rows, track_hits), None)?
                        .events
                        .swap_remove(0)
                        .rows
                }
            };
            rows.iter_mut().zip(fitted).for_each(|(row, fitted)| *row = fitted);
        }
        Ok(())
    }

    /// `finish` gets each event's tracks, and for the first of a batch what became of that.
    fn for_each<T: Send>(
        &mut self,
        job: Job,
        events: &[&[Hit]],
        finish: impl Fn(Tracks, Option<&Made>) -> T + Sync,
    ) -> Result<Vec<Outcome<T>>> {
        let outcomes = match &mut self.runner {
            Runner::Gpu(program, streams) => {
                let batches = batches(events, self.batch.min(events.len().div_ceil(streams.len())));
                let is_alone = streams.len().min(batches.len()) == 1;
                on_streams(streams, &batches, |stream, batch| {
                    outcomes(
                        batch,
                        &mut |events| stream.run(program, job, events, None, is_alone),
                        &finish,
                    )
                })
            }
            Runner::Host(host) => {
                let batches =
                    batches(events, if job == Job::Find { 1 } else { self.batch }).into_iter();
                batches
                    .map(|batch| {
                        outcomes(
                            batch,
                            &mut |events| host.run(job, events, (&[], &[]), None),
                            &finish,
                        )
                    })
                    .collect()
            }
        };
        Ok(outcomes.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

impl Made {
    fn laps<const STAGES: usize>(&self) -> [f64; STAGES] {
        std::array::from_fn(|stage| self.seconds.get(stage).copied().unwrap_or(0.0))
    }
}

/// Runs a batch. One that is too dense is taken apart, since the limits are those of an event.
fn outcomes<T>(
    batch: &[&[Hit]],
    run: &mut dyn FnMut(&[&[Hit]]) -> Result<Made>,
    finish: &impl Fn(Tracks, Option<&Made>) -> T,
) -> Result<Vec<Outcome<T>>> {
    let mut made = run(batch)?;
    if !made.counters.is_too_dense() {
        let events = std::mem::take(&mut made.events).into_iter().enumerate();
        return Ok(events
            .map(|(index, tracks)| Ok(finish(tracks, (index == 0).then_some(&made))))
            .collect());
    }
    if batch.len() == 1 {
        return Ok(vec![Err(Overflow)]);
    }
    let alone =
        batch.chunks(1).map(|event| outcomes(event, run, finish)).collect::<Result<Vec<_>>>()?;
    Ok(alone.into_iter().flatten().collect())
}

/// Splits events into batches of at most so many, none of which has more hits than one event may have.
fn batches<'a, 'e>(mut events: &'a [&'e [Hit]], most: usize) -> Vec<&'a [&'e [Hit]]> {
    let next = || {
        let ends = starts_of(&events[..most.min(events.len())]);
        let count = (ends.partition_point(|&end| end <= MAX_EVENT_HITS) - 1).max(1);
        events.split_off(..count)
    };
    std::iter::from_fn(next).collect()
}

/// Where each event's hits begin among those of all, and their end.
fn starts_of(events: &[&[Hit]]) -> Vec<u32> {
    let ends = events.iter().scan(0, |end, hits| {
        *end += hits.len() as u32;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}
