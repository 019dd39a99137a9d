//! The CKF and its ambiguity resolution on the CPU. Their formulas are in `gainsmith_formulas::ckf`.

mod ambiguity;
mod edges;
mod field;
mod hits;
mod probes;
mod search;
mod tables;
#[cfg(test)]
mod tests;

use std::time::Instant;

use gainsmith_formulas::ckf::tables::Counts;
use gainsmith_formulas::track::Hit;

pub use self::edges::edges_of;
use self::hits::SortedHits;
pub use self::probes::FieldProbe;
pub use self::tables::Tables;
use crate::bids::Bids;
use crate::{Ntuplet, Tracks};

/// The CKF on all of rayon's threads. It keeps its memory for the next event.
#[derive(Default)]
pub(crate) struct Ckf {
    hits: SortedHits,
    bids: Bids,
}

impl Ckf {
    /// The tracks of an event, each with the start of its fit, and the seconds of the search and of the ambiguity
    /// resolution.
    pub fn run(
        &mut self,
        tables: &Tables,
        hits: &[Hit],
        ntuplets: &[Ntuplet],
    ) -> (Tracks, Counts, [f64; 2]) {
        let (tables, start) = (tables.view(), Instant::now());
        let candidates = search::candidates(&tables, &self.hits.index(&tables, hits), ntuplets);
        let search = start.elapsed().as_secs_f64();
        let (tracks, counts) = ambiguity::resolve(candidates, &mut self.bids, hits.len());
        (tracks, counts, [search, start.elapsed().as_secs_f64() - search])
    }
}
