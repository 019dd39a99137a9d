//! Takes one event after another through a GPU, on one stream.

use std::time::Instant;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut};
use gainsmith_device as device;
use gainsmith_device::{Buffer, Error, Pinned, Result, Stream};
use gainsmith_events::Event;
use gainsmith_reco::{Found, Reconstruction, Track, Tracks};
use rayon::prelude::*;

use super::event::{Outcome, *};
use super::opaque::WORDS_PER_HIT;
use super::program::{AUTOMATON, FITTING, FOLLOWING, Program};
use crate::fit::View;

/// The hits of a lone event that one thread rounds.
const CHUNK: usize = 1 << 14;

/// A CUDA stream with the buffers of one event.
pub(super) struct EventStream {
    /// Whether no other stream has an event in flight.
    pub is_alone: bool,
    stream: Stream,
    event: RawEvent,
    /// The number of hits for which the arrays have room.
    room: usize,
    arrays: Vec<Buffer>,
    /// What the fit's kernel stores.
    steps: Buffer,
    /// The hits on their way to the GPU, and then whatever is on its way back.
    staging: Pinned,
    /// The point in the stream after each stage.
    marks: Vec<device::Event>,
}

impl EventStream {
    pub fn new(program: &Program) -> Result<Self> {
        let (stream, event) = (program.gpu.stream()?, program.empty_event);
        Ok(Self {
            is_alone: true,
            event,
            room: 0,
            arrays: event.sizes(0).iter().map(|_| stream.allocate(0)).collect::<Result<_>>()?,
            steps: stream.allocate(0)?,
            staging: Pinned::new(&program.gpu, 0)?,
            marks: (0..=AUTOMATON.len() + FOLLOWING.len())
                .map(|_| stream.mark())
                .collect::<Result<_>>()?,
            stream,
        })
    }

    pub fn find(&mut self, program: &Program, event: &Event) -> Result<Outcome<Found>> {
        let (counters, start) = match self.run(program, event, false)? {
            Ok(run) => run,
            Err(overflow) => return Ok(Err(overflow)),
        };
        let ntuplets = ntuplets(&self.fetch(FOUND, counters.words)?);
        Ok(Ok(Found::new(ntuplets, counters.made, self.seconds(start)?)))
    }

    pub fn reconstruct(
        &mut self,
        program: &Program,
        event: &Event,
    ) -> Result<Outcome<Reconstruction>> {
        let (counters, start) = match self.run(program, event, true)? {
            Ok(run) => run,
            Err(overflow) => return Ok(Err(overflow)),
        };
        let made = self.fetch::<FollowCounters>(FOLLOW_COUNTERS, 1)?[0].made;
        let tracks = Tracks {
            rows: self.fetch(TRACKS, made.tracks)?,
            hits: self.fetch(TRACK_HITS, made.track_hits)?,
        };
        Ok(Ok(Reconstruction::whole(tracks, (counters.made, made), self.seconds(start)?)))
    }

    /// See [`Chain::fit`](super::Chain::fit).
    pub fn fit(
        &mut self,
        program: &Program,
        event: &Event,
        hits: &[u32],
        rows: &[Track],
    ) -> Result<Vec<Track>> {
        self.event.track_room = self.event.track_room.max(rows.len() as u32);
        self.send(program, event, hits.len())?;
        let mut given = FollowCounters::zeroed();
        given.made.tracks = rows.len() as u64;
        for (array, bytes) in [
            (FOLLOW_COUNTERS, bytes_of(&given)),
            (TRACKS, cast_slice(rows)),
            (TRACK_HITS, cast_slice(hits)),
        ] {
            self.stream.upload(bytes, &mut self.arrays[array])?;
        }
        self.launch_fit(program).and(self.stream.finish())?;
        self.fetch(TRACKS, rows.len() as u64)
    }

    /// An event that needs more room than any before it grows the buffers, and is run again. Returns when
    /// its last run began.
    fn run(
        &mut self,
        program: &Program,
        event: &Event,
        is_whole: bool,
    ) -> Result<Outcome<(Counters, Instant)>> {
        loop {
            let start = Instant::now();
            self.send(program, event, 0)?;
            // The stream finishes after an error too, since the GPU may still be using the page-locked memory.
            self.launch(program, is_whole).and(self.stream.finish())?;
            match self.fetch::<Counters>(COUNTERS, 1)?[0].within_limits() {
                Ok(counters) if !self.event.grow(&counters) => {}
                outcome => return Ok(outcome.map(|counters| (counters, start))),
            }
        }
    }

    /// Makes room for the event, and for so many hits of tracks, and sends its hits.
    fn send(&mut self, program: &Program, event: &Event, track_hits: usize) -> Result<()> {
        let hits = event.hits.len().max(track_hits);
        self.room = if hits > self.room { hits + hits / 4 } else { self.room };
        let sizes = self.event.sizes(self.room);
        for (array, bytes) in self.arrays.iter_mut().zip(sizes) {
            self.stream.reserve(array, bytes)?;
        }
        let step_bytes = program.fit.as_ref().map_or(0, |fit| fit.step_bytes());
        self.stream.reserve(&mut self.steps, self.event.crossings(self.room) * step_bytes)?;
        const { assert!(4 * WORDS_PER_HIT >= size_of::<Hit>()) };
        let largest = sizes[FOUND].max(sizes[TRACKS]).max(sizes[COUNTERS]);
        if self.staging.bytes()?.len() < largest {
            self.staging = Pinned::new(&program.gpu, largest)?;
        }
        self.event.pixels.hits = std::array::from_fn(|array| self.arrays[array].address());
        self.event.count = std::array::from_fn(|array| self.arrays[ARRAYS[0] + array].address());
        self.event.pixels.hit_count = event.hits.len() as u32;

        let staging = &mut self.staging.bytes()?[..event.hits.len() * size_of::<Hit>()];
        let convert = |(places, hits): (&mut [Hit], &[_])| {
            places.iter_mut().zip(hits).for_each(|(place, hit)| *place = Hit::new(hit));
        };
        // One core takes longer over the rounding than the GPU over the whole automaton.
        match cast_slice_mut(staging) {
            places if self.is_alone => {
                places.par_chunks_mut(CHUNK).zip(event.hits.par_chunks(CHUNK)).for_each(convert)
            }
            places => convert((places, &event.hits)),
        }
        self.stream.upload(staging, &mut self.arrays[HITS])
    }

    fn launch(&self, program: &Program, is_whole: bool) -> Result<()> {
        let following = FOLLOWING.into_iter().filter(|_| is_whole);
        for (stage, mark) in AUTOMATON.into_iter().chain(following).zip(&self.marks) {
            program.launch(&self.stream, &self.event, stage, self.is_alone)?;
            self.stream.mark_again(mark)?;
        }
        if is_whole { self.launch_fit(program) } else { Ok(()) }
    }

    fn launch_fit(&self, program: &Program) -> Result<()> {
        let fit = program
            .fit
            .as_ref()
            .ok_or_else(|| Error::Run("this chain was compiled without a fit".into()))?;
        let [crossings, tracks, results] = BATCH.map(|array| self.arrays[array].address());
        let (surfaces, size) = (self.event.detector.surfaces[0], self.event.track_room);
        program.launch(&self.stream, &self.event, FITTING[0], self.is_alone)?;
        fit.launch(
            &self.stream,
            View { surfaces, crossings, tracks, results, size, pad: 0 },
            0,
            &self.steps,
        )?;
        program.launch(&self.stream, &self.event, FITTING[1], self.is_alone)?;
        self.stream.mark_again(&self.marks[self.marks.len() - 1])
    }

    /// The first elements of an array.
    fn fetch<T: Pod>(&mut self, array: usize, count: u64) -> Result<Vec<T>> {
        let bytes = &mut self.staging.bytes()?[..count as usize * size_of::<T>()];
        self.stream.download(&self.arrays[array], bytes).and(self.stream.finish())?;
        Ok(cast_slice(bytes).to_vec())
    }

    /// The time that the later stages did not take on the GPU counts as binning: it is mostly the copies.
    fn seconds<const STAGES: usize>(&self, start: Instant) -> Result<[f64; STAGES]> {
        let mut seconds = [0.0; STAGES];
        for (stage, marks) in seconds[1..].iter_mut().zip(self.marks.windows(2)) {
            *stage = marks[1].seconds_since(&marks[0])?;
        }
        seconds[0] = start.elapsed().as_secs_f64() - seconds.iter().sum::<f64>();
        Ok(seconds)
    }
}
