//! The hash of fingerprints. Stored models depend on it.

pub(super) fn hash(words: impl IntoIterator<Item = i64>) -> u64 {
    words.into_iter().fold(0, mix)
}

/// Two multiplications, each with its halves folded together. Stored models depend on it.
pub(super) fn mix(hash: u64, word: i64) -> u64 {
    let fold = |value: u64| {
        let product = u128::from(value ^ 0xa076_1d64_78bd_642f) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    };
    fold(fold(hash ^ word as u64))
}
