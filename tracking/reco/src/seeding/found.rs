//! What the automaton gives for an event.

use std::ops::{Add, AddAssign};

use bytemuck::{Pod, Zeroable};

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

/// What each stage made or removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    /// The hits that were binned.
    pub pixel_hits: u64,
    /// The pairs of them that a track could join.
    pub doublets: u64,
    /// The links between doublets.
    pub triplets: u64,
    /// Those that were dropped for leading to the twin of another's hit.
    pub fishbone_early: u64,
    /// Those of the rest that the selector dropped.
    pub rejected_triplets: u64,
    /// The searches that gave a high enough score. The next five say what became of them.
    pub ntuplets: u64,
    /// Those that were dropped, because a better one took one of their outer two hits.
    pub duplicates: u64,
    /// Those that were searched again, because a better one took another of their hits.
    pub shared_hits: u64,
    /// Those that were still outbid in the last round.
    pub undecided: u64,
    /// Those that won their hits, and that the selector dropped.
    pub rejected_ntuplets: u64,
    /// Those that were kept.
    pub tracks: u64,
    /// The twin hits that those of the last two got back.
    pub fishbone_late: u64,
}

impl Counts {
    /// Each with the name of its field.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        let names = "pixel_hits doublets triplets fishbone_early rejected_triplets ntuplets duplicates shared_hits undecided rejected_ntuplets tracks fishbone_late";
        names.split(' ').zip(bytemuck::cast::<_, [u64; 12]>(*self))
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        let own: &mut [u64] = bytemuck::cast_slice_mut(std::slice::from_mut(self));
        own.iter_mut()
            .zip(bytemuck::cast_slice::<_, u64>(&[other]))
            .for_each(|(sum, more)| *sum += more);
    }
}

impl Add for Counts {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self += other;
        self
    }
}

/// An event's n-tuplets.
#[derive(Clone, Debug)]
pub struct Found {
    /// In the order of their hits.
    pub ntuplets: Vec<Ntuplet>,
    /// See [`Counts`].
    pub counts: Counts,
    /// What each of the [`STAGES`] took.
    pub seconds: [f64; STAGES.len()],
}

impl Found {
    /// From n-tuplets in any order.
    pub fn new(mut ntuplets: Vec<Ntuplet>, counts: Counts, seconds: [f64; STAGES.len()]) -> Self {
        ntuplets.sort_unstable_by(|a, b| a.hits.cmp(&b.hits));
        Self { counts: Counts { tracks: ntuplets.len() as u64, ..counts }, ntuplets, seconds }
    }
}
