//! The rounds in which candidates bid for their hits.

use gainsmith_formulas::ckf::ambiguity::{AMBIGUITY_ROUNDS, bid_of, hits_won};
use gainsmith_formulas::ckf::search::Candidate;
use gainsmith_formulas::ckf::tables::Counts;
use rayon::prelude::*;

use crate::bids::Bids;

/// The fewest candidates that are worth a task.
const CANDIDATES: usize = 512;

/// Leaves each candidate the hits that it wins, or none, in an event of so many hits.
pub(super) fn resolve(
    candidates: &mut [(Candidate, Vec<u32>)],
    bids: &mut Bids,
    hits: usize,
) -> Counts {
    let mut counts = Counts::default();
    for (candidate, _) in &*candidates {
        counts.pruned_modules += u64::from(candidate.pruned_modules);
        counts.pruned_branches += u64::from(candidate.pruned_branches);
        counts.candidates += u64::from(candidate.hits > 0);
    }
    bids.reset(hits);
    for round in 0..AMBIGUITY_ROUNDS {
        candidates.par_iter().with_min_len(CANDIDATES).for_each(|(candidate, hits)| {
            hits.iter().for_each(|&hit| bids.place(hit, bid_of(candidate, round)));
        });
        let highest = bids.highest();
        candidates.par_iter_mut().with_min_len(CANDIDATES).for_each(|(candidate, hits)| {
            if hits_won(candidate, hits, highest, round) == 0 {
                candidate.hits = 0;
                hits.clear();
            } else if round + 1 == AMBIGUITY_ROUNDS {
                hits.retain(|&hit| highest[hit as usize] == bid_of(candidate, round));
            }
        });
    }
    for (candidate, hits) in candidates.iter().filter(|(candidate, _)| candidate.hits > 0) {
        counts.lost_hits += u64::from(candidate.hits) - hits.len() as u64;
    }
    counts
}
