//! The CKF and its ambiguity resolution on the CPU. Their formulas are in `gainsmith_formulas::ckf`.

mod ambiguity;
mod edges;
mod field;
mod hits;
mod loopers;
mod probes;
mod search;
mod tables;
#[cfg(test)]
mod tests;

use std::time::Instant;

use gainsmith_formulas::ckf::ambiguity::track_of;
use gainsmith_formulas::ckf::looper::turns_back;
use gainsmith_formulas::ckf::tables::{Counts, Tables as View};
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
    /// The tracks of one pass, each with the start of its fit, and the seconds of the search and of the ambiguity
    /// resolution.
    pub fn run(
        &mut self,
        tables: &View,
        (hits, is_used): (&[Hit], &[bool]),
        ntuplets: &[Ntuplet],
    ) -> (Tracks, Counts, [f64; 2]) {
        let start = Instant::now();
        let mut candidates =
            search::candidates(tables, &self.hits.index(tables, hits, is_used), ntuplets);
        let search = start.elapsed().as_secs_f64();
        let mut counts = ambiguity::resolve(&mut candidates, &mut self.bids, hits.len());
        let mut tracks = Tracks::default();
        for (candidate, hits) in candidates.iter().filter(|(_, hits)| !hits.is_empty()) {
            let (first, won) = (tracks.hits.len() as u32, hits.len() as u32);
            tracks.rows.push(track_of(candidate, tables.settings.pass.kind, first, won));
            tracks.hits.extend(hits);
        }
        (counts.tracks, counts.track_hits) = (tracks.rows.len() as u64, tracks.hits.len() as u64);
        (tracks, counts, [search, start.elapsed().as_secs_f64() - search])
    }

    /// Follows on those of the tracks from the row `first` on that turn back, and gives them the hits that they win.
    pub fn follow_loopers(
        &mut self,
        tables: &View,
        (hits, is_used): (&[Hit], &mut [bool]),
        tracks: &mut Tracks,
        first: usize,
    ) -> Counts {
        let (index, mut rows) =
            (&self.hits.index(tables, hits, is_used), Vec::from_iter(first..tracks.rows.len()));
        rows.retain(|&row| turns_back(tables, &tracks.rows[row]));
        let mut candidates = loopers::candidates(tables, index, tracks, &mut rows);
        let resolved = ambiguity::resolve(&mut candidates, &mut self.bids, hits.len());
        let mut counts = Counts { candidates: 0, ..resolved };
        for (row, (_, gained)) in
            std::iter::zip(rows, candidates).filter(|(_, (_, hits))| !hits.is_empty())
        {
            gained.iter().for_each(|&hit| is_used[hit as usize] = true);
            (counts.loopers, counts.track_hits) =
                (counts.loopers + 1, counts.track_hits + gained.len() as u64);
            tracks.add_looped(row, &gained);
        }
        counts
    }
}
