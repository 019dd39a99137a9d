//! Ambiguity resolution. Candidates bid for their hits with their scores, and each hit goes to the best. One that
//! loses too many is dropped, and the others bid again. So no two tracks share a hit.

use crate::ckf::search::Candidate;
use crate::track::Track;

/// The rounds of bidding.
pub const AMBIGUITY_ROUNDS: u32 = 3;

/// What a candidate bids for each of its hits. A later round outbids an earlier one.
#[inline]
pub fn bid_of(candidate: &Candidate, round: u32) -> u64 {
    (((round + 1) as u64) << 60)
        | (((candidate.score.to_bits() >> 3) as u64) << 32)
        | candidate.key as u64
}

/// The number of its hits that a candidate has won in a round, or 0 if it has lost too many.
#[inline]
pub fn hits_won(candidate: &Candidate, hits: &[u32], bids: &[u64], round: u32) -> u32 {
    let (bid, mut won) = (bid_of(candidate, round), 0);
    for k in 0..candidate.hits {
        won += (bids[hits[k as usize] as usize] == bid) as u32;
    }
    let tolerance = if round == 0 { 0.5 } else { 0.3 };
    if won >= 3 && (candidate.hits - won) as f32 <= tolerance * candidate.hits as f32 {
        won
    } else {
        0
    }
}

/// The track that a candidate becomes in a kind of pass. It has won so many hits, which are listed from `first` on.
#[inline]
pub fn track_of(candidate: &Candidate, pass: u32, first: u32, won: u32) -> Track {
    let mut track = Track::unfitted(first, won, candidate.score, &candidate.start);
    track.pass = pass;
    track.part_scores = candidate.part_scores;
    track
}
