//! Ambiguity resolution. Lines, and later tracks, bid for their hits with their scores.

use crate::straws::lines::{Line, NO_HIT};
use crate::straws::sweep::Candidate;
use crate::straws::tables::Settings;

/// The score in sixteenths, and below it the hit that the bidder began with, so that no two bids are equal.
#[inline]
pub fn bid_of(score: f32, anchor: u32) -> u32 {
    (((16.0 * score).clamp(1.0, 65535.0) as u32) << 16) | anchor
}

/// Whether a line with this bid has won more than half of its hits.
#[inline]
pub fn line_stays(line: &Line, bid: u32, bids: &[u32]) -> bool {
    let (mut all, mut won) = (0, 0);
    for &hit in &line.hits {
        if hit != NO_HIT {
            all += 1;
            won += (bids[hit as usize] == bid) as u32;
        }
    }
    2 * won > all
}

/// The number of its hits that a candidate with this bid has won, or 0 if those are too few for a track.
#[inline]
pub fn hits_won(settings: &Settings, candidate: &Candidate, bid: u32, bids: &[u32]) -> u32 {
    let mut won = 0;
    for k in 0..candidate.count {
        won += (bids[(candidate.hits[k as usize] / 2) as usize] == bid) as u32;
    }
    if won >= settings.fewest && 2 * won > candidate.count { won } else { 0 }
}
