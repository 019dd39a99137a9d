//! What the compilers of both languages check of the straw finder: the structs and the numbers that they share.

use bytemuck::{Pod, Zeroable};
use gainsmith_device::{Layout, shared};
use gainsmith_reco::straws::tables::{
    GRID, MAX_PLANES, MAX_VIEW, Node, Plane, Settings, Straw, View,
};
use gainsmith_reco::straws::{Counts, DriftHit, MAX_HITS, MAX_REPEATS, Row};

use crate::chain::opaque::{CROSSING, RESULT, SEED, opaque};

/// The arrays of `straws::batch`, in its order.
#[derive(Clone, Copy)]
pub(super) enum Array {
    Starts,
    Hits,
    Count,
    PlaneStarts,
    Front,
    Places,
    LineBids,
    TrackBids,
    Anchors,
    Lines,
    Segments,
    Candidates,
    Rows,
    TrackHits,
    Crossings,
    Seeds,
    Results,
}

pub(super) const ARRAYS: usize = Array::Results as usize + 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RawBatch {
    /// The addresses of the tables.
    pub detector: [u64; 7],
    /// The address of each array. It is named after the first, as in C++.
    pub starts: [u64; ARRAYS],
    pub events: u32,
    pub planes: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Counters {
    pub made: Counts,
    pub anchors: u32,
    pub rear_anchors: u32,
    pub rows: u32,
    pub track_hits: u32,
    crossings: u32,
}

impl Array {
    /// The size of one element.
    pub fn bytes(self) -> usize {
        use Array::*;

        match self {
            PlaneStarts | TrackHits => 2,
            Starts | Places | LineBids | TrackBids => 4,
            Hits => size_of::<DriftHit>(),
            Count => size_of::<Counters>(),
            Rows => size_of::<Row>(),
            Front => RANGE.size,
            Anchors => ANCHOR.size,
            Lines => LINE.size,
            Segments => SEGMENT.size,
            Candidates => CANDIDATE.size,
            Crossings => CROSSING.size,
            Seeds => SEED.size,
            Results => RESULT.size,
        }
    }
}

const RANGE: Layout = opaque("gainsmith::straws::range", 8);
const ANCHOR: Layout = opaque("gainsmith::straws::anchor", 8);
const LINE: Layout = opaque("gainsmith::straws::line", 60);
const SEGMENT: Layout = opaque("gainsmith::straws::segment", 64);
const CANDIDATE: Layout = opaque("gainsmith::straws::candidate", 296);
/// The structs that only C++ reads, whose sizes Rust allocates.
pub(super) const OPAQUE: &[Layout] =
    &[RANGE, ANCHOR, LINE, SEGMENT, CANDIDATE, CROSSING, SEED, RESULT];
pub(super) const SHARED: &[Layout] = &[
    shared!(Straw = "gainsmith::straws::straw", 12, { place: 0, ends: 4 }),
    shared!(Plane = "gainsmith::straws::plane", 32, { z: 0, cos: 4, sin: 8, radius: 12, height: 16, sign: 20, x0: 24, first_straw: 28 }),
    shared!(Node = "gainsmith::straws::node", 24, { z: 0, scattering: 4, plane: 8, field: 12, density: 16 }),
    shared!(View = "gainsmith::straws::view", 152, {
        planes: 0, wander: 64, slope_wander: 128, count: 132, split: 136, fewest: 140, pivot: 144, window: 148
    }),
    shared!(Settings = "gainsmith::straws::settings", 508, {
        front: 0, rear: 152, skewed: 304, roll: 456, target: 464, target_variance: 472, kick: 480, soft_qop: 484,
        fewest: 488, planes: 492, nodes: 496, straws: 500, walls: 504
    }),
    shared!(DriftHit = "gainsmith::straws::hit", 12, { straw: 0, radius: 4, variance: 8 }),
    shared!(Row = "gainsmith::straws::row", 104, { event: 0, track: 4 }),
    shared!(Counts = "gainsmith::straws::counts", 20, { front_lines: 0, rear_lines: 4, segments: 8, links: 12, candidates: 16 }),
    shared!(Counters = "gainsmith::straws::counters", 40, {
        made: 0, anchors: 20, rear_anchors: 24, rows: 28, track_hits: 32, crossings: 36
    }),
    shared!(RawBatch = "gainsmith::straws::batch", 200, { detector: 0, starts: 56, events: 192, planes: 196 }),
];

/// Has the C++ compiler check the numbers that both sides use.
pub(super) fn constants() -> String {
    format!(
        "namespace gainsmith::straws {{ static_assert(max_planes == {MAX_PLANES} && max_view == {MAX_VIEW} && grid == {GRID} \
         && max_event_hits == {MAX_HITS} && max_repeats == {MAX_REPEATS}, \"Rust has other constants\"); }}"
    )
}
