//! The limits of the seeding, and the refusal of an event past them.

/// The most pairs of hits that an event's windows may hold.
pub const MAX_DOUBLETS: u64 = 500_000_000;
/// The most triplets that may be tried where hundreds of hits lie within a track's reach.
pub const MAX_CROWDED_TRIPLETS: u64 = 1_000_000_000;
/// Of the bidding for hits.
pub const ROUNDS: u32 = 8;

/// An event is too dense for the automaton.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Overflow {
    /// See [`MAX_DOUBLETS`].
    #[error("its hits make more than the limit of {MAX_DOUBLETS} doublets to try")]
    Doublets,
    /// See [`MAX_CROWDED_TRIPLETS`].
    #[error(
        "its crowded modules make more than the limit of {MAX_CROWDED_TRIPLETS} triplets to try"
    )]
    Triplets,
}
