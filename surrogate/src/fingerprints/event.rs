//! The fingerprint of an event, which outlasts cuts, added hits, rounding, and any order or numbering of its hits
//! and modules.
//!
//! It is a bottom-k sketch: each hit's position is hashed, and the lowest hashes are kept. Some tens of places in a
//! detector share each hash, so no hit can be read back.

use serde::{Deserialize, Serialize};

use super::hash::hash;

const KEPT: usize = 256;
const HASH_BITS: u32 = 24;
/// The side of the cube that a hit is placed in (mm).
const CELL: f64 = 0.125;
/// This share of a cube keeps its faces off the round coordinates at which modules stand.
const OFFSET: f64 = 0.37;
/// Two events are the same if they share a third of the hashes that the smaller can have, and at least this many.
const FEWEST_SHARED: usize = 3;

/// The lowest hashes of the positions of an event's hits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EventFingerprint(Vec<u32>);

impl EventFingerprint {
    /// The fingerprint of hits at these global positions, in mm.
    pub fn of(positions: impl Iterator<Item = [f64; 3]>) -> Self {
        let cube = |position: [f64; 3]| position.map(|x| (x / CELL + OFFSET).floor() as i64);
        let short = |position| (hash(cube(position)) >> (64 - HASH_BITS)) as u32;
        let mut hashes = Vec::from_iter(positions.map(short));
        hashes.sort_unstable();
        hashes.dedup();
        hashes.truncate(KEPT);
        Self(hashes)
    }

    /// Whether one of the two events is the other, or a part of it.
    pub fn is_of_same_event(&self, other: &Self) -> bool {
        // Up to this hash, both are complete.
        let reach = [self, other].map(|event| event.0.get(KEPT - 1).copied().unwrap_or(u32::MAX));
        let [these, others] = [self, other].map(|event| {
            &event.0[..event.0.partition_point(|&hash| hash <= reach[0].min(reach[1]))]
        });
        let shared = these.iter().filter(|hash| others.binary_search(hash).is_ok()).count();
        shared >= FEWEST_SHARED && 3 * shared >= these.len().min(others.len())
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Hits on a barrel of 32 mm radius, as dense as those of a pile-up of 400.
    fn hits(seed: u64) -> Vec<[f64; 3]> {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        let mut hit = || {
            let (sin, cos) = rng.random_range(-3.1..3.1_f64).sin_cos();
            [32.0 * cos, 32.0 * sin, rng.random_range(-150.0..150.0)]
        };
        (0..60_000).map(|_| hit()).collect()
    }

    #[test]
    fn an_event_is_known_when_it_is_cut_extended_or_rounded_and_no_other_is() {
        let (these, of) = (hits(1), |hits: &[[f64; 3]]| EventFingerprint::of(hits.iter().copied()));
        let is_known = |hits: &[[f64; 3]]| of(&these).is_of_same_event(&of(hits));
        let rounded = Vec::from_iter(these.iter().map(|hit| hit.map(|x| (x * 1e2).round() / 1e2)));
        assert!(is_known(&these[1..]) && is_known(&these[..3000]) && is_known(&rounded));
        assert!(is_known(&[hits(2), these.clone(), hits(3)].concat()));
        assert!((2..20).all(|seed| !is_known(&hits(seed)) && !is_known(&hits(seed)[..3000])));
    }
}
