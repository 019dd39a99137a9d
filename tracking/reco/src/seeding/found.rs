//! What the automaton gives for an event.

use gainsmith_formulas::capacities::{MAX_DOUBLETS, MAX_TRIPLETS, MAX_TRIPLETS_OF_HIT};
use gainsmith_formulas::seeding::tables::Counts;

/// The names of the stages that are timed.
pub const STAGES: [&str; 4] = ["binning", "doublets", "connection", "ntuplets"];

/// The hits of one track in the pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Ntuplet {
    /// Positions among the event's hits, from the outermost layer in.
    pub hits: Vec<u32>,
    /// The logarithm of the odds that it is a track.
    pub score: f32,
}

/// An event is too dense for the seeding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "its hits make more than the limit of {MAX_DOUBLETS} doublets to try, {MAX_TRIPLETS} triplets, or {MAX_TRIPLETS_OF_HIT} triplets of one hit"
)]
pub struct Overflow;

/// An event's n-tuplets.
#[derive(Clone, Debug)]
pub struct Found {
    /// In the order of their hits.
    pub ntuplets: Vec<Ntuplet>,
    /// What each step made or removed.
    pub counts: Counts,
    /// What each of the [`STAGES`] took.
    pub seconds: [f64; STAGES.len()],
}

impl Found {
    /// From n-tuplets in any order.
    pub fn new(mut ntuplets: Vec<Ntuplet>, counts: Counts, seconds: [f64; STAGES.len()]) -> Self {
        ntuplets.sort_unstable_by(|a, b| a.hits.cmp(&b.hits));
        Self { ntuplets, counts, seconds }
    }
}
