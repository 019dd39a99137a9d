//! Follows n-tuplets in batches, one in each SIMD lane.

use std::f32::consts::PI;

use gainsmith_formulas::ckf::crossing::{Columns, Crossing};
use gainsmith_formulas::ckf::hits::HitIndex;
use gainsmith_formulas::ckf::replay::{Seed, Trails, group_of};
use gainsmith_formulas::ckf::search::{Candidate, follow};
use gainsmith_formulas::ckf::tables::Tables;
use gainsmith_formulas::lanes::{
    Index, Job, Lanewise, MAX_LANES, Operations, Real, Solo, gather, in_lanes,
};
use gainsmith_formulas::math::rough_azimuth;
use rayon::prelude::*;

use crate::Ntuplet;

/// The n-tuplets of one task.
const SEEDS: usize = 4 * MAX_LANES;

/// The work on some n-tuplets.
pub(super) struct Search<'a> {
    pub tables: &'a Tables<'a>,
    pub index: &'a HitIndex<'a>,
    pub ntuplets: &'a [&'a Ntuplet],
}

/// What each n-tuplet becomes, with its hits. They come in no order.
pub(super) fn candidates(
    tables: &Tables,
    index: &HitIndex,
    ntuplets: &[Ntuplet],
) -> Vec<(Candidate, Vec<u32>)> {
    // In the order of φ, a track finds the modules of the last one in the cache.
    let mut sorted = Vec::from_iter(ntuplets);
    sorted.sort_by_cached_key(|ntuplet| {
        let place = tables.surfaces[index.hits[ntuplet.hits[0] as usize].module as usize].origin;
        (
            group_of(place.z, place.xy().norm(), ntuplet.score),
            (rough_azimuth(place.x, place.y) + PI).to_bits(),
        )
    });
    sorted
        .par_chunks(SEEDS)
        .flat_map_iter(|ntuplets| in_lanes(Search { tables, index, ntuplets }))
        .collect()
}

impl Job for Search<'_> {
    type Output = Vec<(Candidate, Vec<u32>)>;

    #[inline(always)]
    fn run<S: Real>(self) -> Self::Output {
        let (mut seeds, mut seed_hits, mut candidates) = (Vec::new(), Vec::new(), Vec::new());
        for Ntuplet { hits, score } in self.ntuplets {
            seeds.push(Seed {
                event: 0,
                first: seed_hits.len() as u32,
                hits: hits.len() as u32,
                score: *score,
            });
            seed_hits.extend(hits);
        }
        let mut columns =
            Columns { neighbours: Default::default(), candidates: Default::default() };
        let mut crossing = Crossing::<S>::new(self.tables, self.index, &mut columns);
        let mut trails = Trails { current: Default::default(), best: Default::default() };
        for batch in seeds.chunks(S::LANES) {
            let (seed, is_used) =
                (gather(batch, S::Index::lanes()), S::Index::lanes().below(batch.len() as u32));
            let made = follow(&Solo, &mut crossing, &seed, &seed_hits, is_used, &mut trails);
            candidates.extend(of_lanes(&made, &trails).take(batch.len()));
        }
        candidates
    }
}

/// The candidate of each lane, with its hits.
#[inline(always)]
pub(super) fn of_lanes<S: Real>(
    made: &Candidate<S>,
    trails: &Trails<S>,
) -> impl Iterator<Item = (Candidate, Vec<u32>)> {
    (0..S::LANES).map(|lane| {
        let candidate = made.lane(lane);
        (candidate, (0..candidate.hits).map(|k| trails.current.at(k).lane(lane)).collect())
    })
}
