//! Ambiguity resolution. Candidates bid for their hits with their scores, and each hit goes to the best. One
//! that loses too many is dropped, and the others bid again. So no two tracks share a hit.

use super::search::Candidate;
use crate::seeding::grid::refill;

/// The share of its hits that a candidate may lose in each round.
const TOLERANCES: [f32; 3] = [0.5, 0.3, 0.3];

/// Leaves each candidate that stays with the hits that it has won. Returns the hits that these have lost.
pub(super) fn resolve(candidates: &mut Vec<Candidate>, bids: &mut Vec<u64>, hits: usize) -> u64 {
    refill(bids, hits, 0);
    let mut lost = 0;
    for (tolerance, round) in TOLERANCES.into_iter().zip(1..) {
        // A later round outbids an earlier one.
        let bid = |own: &Candidate| {
            round << 60 | u64::from(own.score.to_bits() >> 3) << 32 | u64::from(own.key)
        };
        for own in candidates.iter() {
            own.hits.iter().for_each(|&hit| bids[hit as usize] = bids[hit as usize].max(bid(own)));
        }
        candidates.retain_mut(|own| {
            let (bid, all) = (bid(own), own.hits.len());
            let won = own.hits.iter().filter(|&&hit| bids[hit as usize] == bid).count();
            let stays = won >= 3 && (all - won) as f32 <= tolerance * all as f32;
            if stays && round == TOLERANCES.len() as u64 {
                own.hits.retain(|&hit| bids[hit as usize] == bid);
                lost += (all - won) as u64;
            }
            stays
        });
    }
    lost
}
