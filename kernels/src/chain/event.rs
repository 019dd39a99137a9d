//! An event as `find/event.cuh` and `follow/event.cuh` have it, and what comes back of it.

use bytemuck::{Pod, Zeroable};
use gainsmith_reco::{Counts, MAX_CROWDED_TRIPLETS, MAX_DOUBLETS, Ntuplet, Overflow, Track, ckf};

use super::opaque::{
    BINS, CANDIDATE, CROSSING, DOUBLET, ENTRY, FAN, NODE, PLACE, POINT, RESULT, ROOT, SECTORS,
    SEED, SHELF, WORDS_PER_HIT,
};
use super::tables::{AutomatonTables, FollowTables};

/// The number of arrays of the automaton, and of the CKF and the fit.
pub(super) const ARRAYS: [usize; 2] = [15, 11];
// These are the positions, among all arrays, of those that the host or the fit's kernel is given.
pub(super) const HITS: usize = 0;
pub(super) const COUNTERS: usize = 1;
pub(super) const FOUND: usize = 10;
pub(super) const FOLLOW_COUNTERS: usize = ARRAYS[0];
pub(super) const TRACKS: usize = ARRAYS[0] + 6;
pub(super) const TRACK_HITS: usize = ARRAYS[0] + 7;
pub(super) const BATCH: [usize; 3] = [ARRAYS[0] + 8, ARRAYS[0] + 9, ARRAYS[0] + 10];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Hit {
    pub module: u32,
    pub local: [f32; 2],
    pub variance: [f32; 2],
}

/// The capacities, in elements, of the arrays whose size the hits alone do not give.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Capacities {
    pub doublets: u32,
    pub links: u32,
    pub roots: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pixels {
    pub detector: AutomatonTables,
    /// The address of each of the automaton's arrays. It is named after the first, as in C++.
    pub hits: [u64; ARRAYS[0]],
    pub room: Capacities,
    pub hit_count: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RawEvent {
    pub pixels: Pixels,
    pub detector: FollowTables,
    /// The address of each array of the CKF and the fit. It is named after the first, as in C++.
    pub count: [u64; ARRAYS[1]],
    pub track_room: u32,
    pad: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Counters {
    pub made: Counts,
    pub doublets_tried: u64,
    pub crowded_triplets_tried: u64,
    /// The number of roots in the upper half, and of links in the lower.
    pub linked: u64,
    pub words: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct FollowCounters {
    pub made: ckf::Counts,
    pub entries: u32,
    pub crossings: u32,
}

impl Hit {
    pub fn new(hit: &gainsmith_events::Hit) -> Self {
        let [local, variance] = [hit.local, hit.variance].map(|both| both.map(|x| x as f32));
        Self { module: hit.module, local, variance }
    }
}

impl RawEvent {
    /// An event without hits, room or arrays.
    pub fn new((automaton, following): (AutomatonTables, FollowTables)) -> Self {
        let pixels = Pixels { detector: automaton, ..Zeroable::zeroed() };
        Self { pixels, detector: following, ..Self::zeroed() }
    }

    /// The bytes of each array, in the order of their pointers. `hits` are the most of an event, or of its tracks.
    pub fn sizes(&self, hits: usize) -> [usize; ARRAYS[0] + ARRAYS[1]] {
        let (Pixels { detector, room, .. }, modules) = (self.pixels, self.detector.common.modules);
        let [layers, modules, doublets, links, roots, tracks] =
            [detector.layer_count, modules, room.doublets, room.links, room.roots, self.track_room]
                .map(|count| count as usize);
        [
            hits * size_of::<Hit>(),
            size_of::<Counters>(),
            layers * BINS * 4,
            layers * SECTORS * 4,
            hits * PLACE.size,
            hits * POINT.size,
            hits * FAN.size,
            hits * 8,
            hits * 4,
            hits * 4,
            hits * WORDS_PER_HIT * 4,
            doublets * DOUBLET.size,
            doublets * NODE.size,
            links * 4,
            roots * ROOT.size,
            size_of::<FollowCounters>(),
            modules * SHELF.size,
            hits * 4,
            hits * ENTRY.size,
            hits * 8,
            tracks * CANDIDATE.size,
            tracks * size_of::<Track>(),
            hits * 4,
            self.crossings(hits) * CROSSING.size,
            tracks * SEED.size,
            tracks * RESULT.size,
        ]
    }

    /// The most crossings of all tracks. Each has the perigee and the beam pipe beside its hits.
    pub fn crossings(&self, hits: usize) -> usize {
        hits + 2 * self.track_room as usize
    }

    /// Whether an event had enough room. Where it had not, that grows to a quarter more than it needed.
    pub fn grow(&mut self, counters: &Counters) -> bool {
        let (Capacities { doublets, links, roots }, made) = (&mut self.pixels.room, counters.made);
        let needs = [
            (doublets, made.doublets),
            (links, counters.linked & u64::from(u32::MAX)),
            (roots, counters.linked >> 32),
            (&mut self.track_room, made.tracks),
        ];
        let mut had_room = true;
        for (capacity, needed) in
            needs.into_iter().filter(|(room, needed)| *needed > u64::from(**room))
        {
            (*capacity, had_room) = (u32::try_from(needed + needed / 4).unwrap_or(u32::MAX), false);
        }
        had_room
    }
}

impl Counters {
    pub fn within_limits(self) -> Result<Self, Overflow> {
        match self {
            _ if self.doublets_tried > MAX_DOUBLETS => Err(Overflow::Doublets),
            _ if self.crowded_triplets_tried > MAX_CROWDED_TRIPLETS => Err(Overflow::Triplets),
            _ => Ok(self),
        }
    }
}

/// Reads the n-tuplets from the words of `event::found`.
pub(super) fn ntuplets(mut words: &[u32]) -> Vec<Ntuplet> {
    let next = || {
        let ([count, score], rest) = words.split_first_chunk()?;
        let hits;
        (hits, words) = rest.split_at_checked(*count as usize)?;
        Some(Ntuplet { hits: hits.to_vec(), score: f32::from_bits(*score) })
    };
    std::iter::from_fn(next).collect()
}

/// What became of an event, or why it was refused.
pub type Outcome<T> = std::result::Result<T, Overflow>;
