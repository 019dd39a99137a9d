//! Follows loopers in batches, one in each SIMD lane.

use gainsmith_formulas::ckf::crossing::{Columns, Crossing};
use gainsmith_formulas::ckf::hits::HitIndex;
use gainsmith_formulas::ckf::replay::Trails;
use gainsmith_formulas::ckf::search::{Candidate, follow_looper};
use gainsmith_formulas::ckf::tables::Tables;
use gainsmith_formulas::lanes::{Index, Job, MAX_LANES, Operations, Real, Solo, gather, in_lanes};
use rayon::prelude::*;

use super::search::of_lanes;
use crate::{Track, Tracks};

/// The loopers of one task.
const LOOPERS: usize = 2 * MAX_LANES;

/// The work on some loopers.
struct Loopers<'a> {
    tables: &'a Tables<'a>,
    index: &'a HitIndex<'a>,
    rows: &'a [Track],
    track_hits: &'a [u32],
}

/// Sorts the positions of some tracks, and returns what each gains, with those hits.
pub(super) fn candidates(
    tables: &Tables,
    index: &HitIndex,
    tracks: &Tracks,
    rows: &mut [usize],
) -> Vec<(Candidate, Vec<u32>)> {
    // Those of like slope meet the same layers, which keeps lanes in step.
    rows.sort_by_key(|&row| tracks.rows[row].perigee[3].to_bits());
    let (rows, track_hits) =
        (Vec::from_iter(rows.iter().map(|&row| tracks.rows[row])), &tracks.hits);
    rows.par_chunks(LOOPERS)
        .flat_map_iter(|rows| in_lanes(Loopers { tables, index, rows, track_hits }))
        .collect()
}

impl Job for Loopers<'_> {
    type Output = Vec<(Candidate, Vec<u32>)>;

    #[inline(always)]
    fn run<S: Real>(self) -> Self::Output {
        let mut columns =
            Columns { neighbours: Default::default(), candidates: Default::default() };
        let mut crossing = Crossing::<S>::new(self.tables, self.index, &mut columns);
        let mut trails = Trails { current: Default::default(), best: Default::default() };
        let mut candidates = Vec::new();
        for batch in self.rows.chunks(S::LANES) {
            let (track, is_used) =
                (gather(batch, S::Index::lanes()), S::Index::lanes().below(batch.len() as u32));
            let made =
                follow_looper(&Solo, &mut crossing, &track, self.track_hits, is_used, &mut trails);
            candidates.extend(of_lanes(&made, &trails).take(batch.len()));
        }
        candidates
    }
}
