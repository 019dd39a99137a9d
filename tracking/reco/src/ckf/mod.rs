//! Following: each n-tuplet is extended through the whole detector, and rivals for a hit are resolved.
//!
//! The twin in C++ is `kernels/cuda/follow`, where the stages have the same names. No result depends on the order of
//! the n-tuplets, or of a module's hits.

mod ambiguity;
mod crossing;
mod field;
mod filter;
mod meeting;
mod module;
mod occupancy;
mod probes;
mod route;
mod search;
mod surface;
mod tables;

use std::time::Instant;

use bytemuck::{Pod, Zeroable};
use gainsmith_events::Event;
use rayon::prelude::*;

pub use self::field::FieldGrid;
pub use self::module::Module;
use self::occupancy::Occupancy;
pub use self::probes::FieldProbe;
use self::search::Search;
pub use self::surface::Surface;
pub use self::tables::{Layer, MAX_HITS, Member, Settings, Tables};
use crate::{Ntuplet, Tracks};

/// What became of an event's n-tuplets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    /// Those that were followed to a high enough score.
    pub candidates: u64,
    /// Those of them that kept most of their hits.
    pub tracks: u64,
    /// The hits that these kept.
    pub track_hits: u64,
    /// The hits that they lost to better tracks.
    pub lost_hits: u64,
}

impl Counts {
    /// Each with the name of its field.
    pub(crate) fn named(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        ["candidates", "tracks", "track_hits", "lost_hits"]
            .into_iter()
            .zip(bytemuck::cast::<_, [u64; 4]>(*self))
    }
}

/// The following on the CPU. It works on all of rayon's threads, and keeps its memory for the next event.
pub struct Follower<'a> {
    tables: &'a Tables,
    occupancy: Occupancy,
    bids: Vec<u64>,
}

impl<'a> Follower<'a> {
    /// For events in the detector of these tables.
    pub fn new(tables: &'a Tables) -> Self {
        Self { tables, occupancy: Occupancy::default(), bids: Vec::new() }
    }

    /// The tracks of an event, each with the seed of its fit, and the seconds of the following and
    /// of the resolution of ambiguities.
    pub fn follow(&mut self, event: &Event, ntuplets: &[Ntuplet]) -> (Tracks, Counts, [f64; 2]) {
        let (Self { tables, occupancy, bids }, start) = (self, Instant::now());
        occupancy.fill(tables, event);
        let search = Search { tables, occupancy, event };
        let mut candidates: Vec<_> =
            ntuplets.par_iter().filter_map(|own| search.follow(own)).collect();
        let (followed, following) = (candidates.len() as u64, start.elapsed().as_secs_f64());

        let lost_hits = ambiguity::resolve(&mut candidates, bids, event.hits.len());
        let mut tracks = Tracks::default();
        candidates.iter().for_each(|own| tracks.push(&own.hits, own.score, own.seed));
        let (kept, track_hits) = (tracks.rows.len() as u64, tracks.hits.len() as u64);
        let counts = Counts { candidates: followed, tracks: kept, track_hits, lost_hits };
        (tracks, counts, [following, start.elapsed().as_secs_f64() - following])
    }
}
