//! The limits that all encodings of the gain share.

/// The number of outputs of a network for the gain. A network for the compact encoding has the first alone.
pub const OUTPUTS: usize = 12;
pub(crate) const MAX_INPUTS: usize = 64;

/// Whether f32 carries the gain for these variances of a track and a hit. It holds Kⱼⱼ to 1e-7 only, which must
/// be small beside both √(P/V) and √(V/P).
pub(super) fn are_comparable(p: f32, v: f32) -> bool {
    v > 1e-20 && v < 1e20 && p <= 1e10 * v && v <= 1e6 * p
}
