//! Takes one batch of events after another through a GPU, on one stream.

use std::time::Instant;

use bytemuck::Zeroable;
use gainsmith_device::{Error, Result};
use gainsmith_formulas::device::chain::{BINNING, Batch, Counters};
use gainsmith_formulas::device::clustering::Cluster;
use gainsmith_formulas::lanes::Device;
use gainsmith_formulas::track::{Hit, Row, Track};
use gainsmith_reco::{Tracks, Vertices};

use super::program::Program;
use super::{Cells, Job, Made};
use crate::plan::PlannedStream;

/// A CUDA stream with the buffers of one batch.
pub(super) struct ChainStream {
    stream: PlannedStream,
    batch: Batch,
}

impl ChainStream {
    pub fn new(program: &Program) -> Result<Self> {
        Ok(Self { stream: PlannedStream::new(&program.kernels)?, batch: program.empty })
    }

    /// Finds the n-tuplets or the tracks of some events. Only a lone one may have cells. `is_alone` says that no
    /// other stream has work.
    pub fn run(
        &mut self,
        program: &Program,
        job: Job,
        events: &[&[Hit]],
        cells: Option<Cells>,
        is_alone: bool,
    ) -> Result<Made> {
        let start = Instant::now();
        let hit_count = match cells {
            Some(cells) => self.cluster(events[0], cells),
            None => self.send(events, is_alone),
        };
        let Self { stream, batch } = self;
        batch.allow_for_misalignment(stream, hit_count);
        // A batch that needs more room than any before it grows the buffers, and is run again.
        let mut counters = loop {
            stream.take_laps()?;
            batch.reserve(stream, events.len() as u32, hit_count, is_alone);
            match job {
                Job::Reconstruct => {
                    batch.find_tracks(stream, &program.passes, program.passes.len() as u32)
                }
                _ => batch.seed(stream, &program.passes[0]),
            }
            if job == Job::Reconstruct && program.generic.is_none() {
                batch.fit(stream);
                batch.select_tracks(stream);
            }
            let counters = stream.fetch(batch.count, 1, |counters| counters[0])?;
            if counters.is_too_dense() {
                return Ok(Made {
                    counters,
                    events: Vec::new(),
                    clusters: Vec::new(),
                    seconds: Vec::new(),
                });
            }
            if batch.had_room(&counters) {
                break counters;
            }
        };
        if program.generic.is_some() {
            self.fit_generically(
                program,
                counters.tracks.tracks as u32,
                counters.tracks.track_hits as u32,
            )?;
            self.batch.select_tracks(&mut self.stream);
            counters = self.stream.fetch(self.batch.count, 1, |counters| counters[0])?;
        }
        let events =
            if job == Job::Find { self.seeds(&counters)? } else { self.tracks(&counters)? };
        let clusters = cells.map_or(Ok(Vec::new()), |_| self.clusters())?;
        // What the later stages did not take on the GPU counts as binning. It is mostly the copies.
        let mut seconds = self.stream.take_laps()?;
        seconds[BINNING] += start.elapsed().as_secs_f64() - seconds.iter().sum::<f64>();
        Ok(Made { counters, events, clusters, seconds })
    }

    /// See [`Chain::fit`](super::Chain::fit).
    pub fn fit(
        &mut self,
        program: &Program,
        hits: &[Hit],
        track_hits: &[u32],
        rows: &[Track],
    ) -> Result<Vec<Track>> {
        let (hit_count, Self { stream, batch }) = (self.send(&[hits], true), &mut *self);
        batch.allow_for_misalignment(stream, hit_count);
        let mut given = Counters::zeroed();
        given.tracks.tracks = rows.len() as u64;
        stream.upload(&mut batch.count, &[&[given]], true);
        stream.upload(
            &mut batch.rows,
            &[&Vec::from_iter(rows.iter().map(|&track| Row { event: 0, track }))],
            true,
        );
        stream.upload(&mut batch.track_hits, &[track_hits], true);
        if batch.fits_electrons() {
            batch.fit(stream);
        } else {
            self.fit_generically(program, rows.len() as u32, track_hits.len() as u32)?;
        }
        let fitted = self.stream.fetch(self.batch.rows, rows.len() as u64, |rows| {
            rows.iter().map(|row| row.track).collect()
        })?;
        self.stream.take_laps().map(|_| fitted)
    }

    /// Returns the number of hits.
    fn send(&mut self, events: &[&[Hit]], is_alone: bool) -> u32 {
        let starts = super::starts_of(events);
        self.stream.upload(&mut self.batch.hits, events, is_alone);
        self.stream.upload(&mut self.batch.starts, &[&starts], is_alone);
        starts[events.len()]
    }

    /// Queues the clustering, and returns the number of places for hits.
    fn cluster(&mut self, hits: &[Hit], Cells { cells, readouts }: Cells) -> u32 {
        let (Self { stream, batch }, all) = (self, (hits.len() + cells.len()) as u32);
        Device::<Batch>::reserve(stream, &mut batch.hits, all.into());
        stream.upload(&mut batch.hits, &[hits], false);
        stream.upload(&mut batch.starts, &[&[0, all]], false);
        stream.upload(&mut batch.clustering.cells, &[cells], false);
        stream.upload(&mut batch.clustering.readouts, &[readouts], false);
        let modules = batch.detector.settings.modules;
        batch.clustering.reserve::<Batch>(stream, modules, hits.len() as u32, cells.len() as u32);
        batch.cluster(stream);
        all
    }

    fn clusters(&mut self) -> Result<Vec<Cluster>> {
        let (stream, clustering) = (&mut self.stream, &self.batch.clustering);
        let count = stream.fetch(clustering.count, 1, |count| count[0].clusters)?;
        stream.fetch(clustering.clusters, count.into(), <[_]>::to_vec)
    }

    fn fit_generically(&mut self, program: &Program, tracks: u32, their_hits: u32) -> Result<()> {
        let Self { stream, batch } = self;
        let fit = program
            .generic
            .as_ref()
            .ok_or_else(|| Error::Run("this chain was compiled for another job".into()))?;
        batch.prepare_generic_fit(stream, tracks, their_hits);
        stream.fit_generically(fit, batch.detector.surfaces, &batch.generic);
        batch.collect_generic_fit(stream);
        Ok(())
    }

    /// Each event's n-tuplets, as tracks without parameters.
    fn seeds(&mut self, counters: &Counters) -> Result<Vec<Tracks>> {
        let (Self { stream, batch }, needed) = (self, counters.pass.needed);
        let hits = stream.fetch(batch.seed_hits, needed.seed_hits, <[_]>::to_vec)?;
        stream.fetch(batch.seeds, needed.seeds, |seeds| {
            let rows = seeds.iter().map(|seed| Row {
                event: seed.event,
                track: Track::unfitted(seed.first, seed.hits, seed.score, &Zeroable::zeroed()),
            });
            by_event(batch.events, &Vec::from_iter(rows), &hits)
        })
    }

    fn tracks(&mut self, counters: &Counters) -> Result<Vec<Tracks>> {
        let Self { stream, batch } = self;
        let slabs = batch.detector.settings.slabs as usize;
        if slabs > 0 {
            batch.find_vertices(stream, counters.tracks.tracks);
        }
        let hits = stream.fetch(batch.track_hits, counters.listed_hits.into(), <[_]>::to_vec)?;
        let mut events = stream.fetch(batch.rows, counters.tracks.tracks, |rows| {
            by_event(batch.events, rows, &hits)
        })?;
        if slabs > 0 {
            stream.fetch(batch.slabs, batch.slab_count().into(), |all| {
                for (tracks, own) in events.iter_mut().zip(all.chunks(slabs)) {
                    tracks.vertices = Vertices::of_slabs(own, &mut tracks.rows);
                }
            })?;
        }
        Ok(events)
    }
}

/// The tracks of each of so many events, in the order of their first hits. Those that the selector has
/// left without hits are passed over.
fn by_event(events: u32, rows: &[Row], hits: &[u32]) -> Vec<Tracks> {
    let mut orders = vec![Vec::new(); events as usize];
    for (row, position) in rows.iter().zip(0..).filter(|(row, _)| row.track.hits > 0) {
        orders[row.event as usize].push(u64::from(hits[row.track.first as usize]) << 32 | position);
    }
    let tracks = |mut order: Vec<u64>| {
        order.sort_unstable();
        let mut tracks = Tracks {
            rows: Vec::with_capacity(order.len()),
            hits: Vec::with_capacity(hits.len() / events as usize),
            ..Tracks::default()
        };
        for track in order.into_iter().map(|key| &rows[key as u32 as usize].track) {
            tracks.rows.push(Track { first: tracks.hits.len() as u32, ..*track });
            tracks.hits.extend(&hits[track.first as usize..][..track.hits as usize]);
        }
        tracks
    };
    orders.into_iter().map(tracks).collect()
}
