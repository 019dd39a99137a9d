//! The tables that steer the seeding, and what it counts. Lengths are in mm, from the centre of the beam spot.

use bytemuck::{Pod, Zeroable};

use crate::lanes::Real;
use crate::surface::Surface;

/// The equal parts of a layer that each have a material of their own.
pub const PROFILE: usize = 8;

/// A layer whose hits are points in space: pixels, or in a later pass short strips.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Layer {
    /// 1 for a barrel, and 0 for a disc.
    pub is_barrel: u32,
    /// Its ends along it: in z for a barrel, and in r for a disc.
    pub extent: [f32; 2],
    /// Its ends in the other of the two.
    pub depth: [f32; 2],
    /// How strongly the field bends here, over how strongly it does at the beam spot.
    pub bend: f32,
    /// For each part: the variance of a track's scattering angle at normal incidence, over the square of its curvature.
    pub scattering: [f32; PROFILE],
    /// The range of the pairs in which it is the outer layer.
    pub pairs: [u32; 2],
}

/// Two layers between which doublets are made.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Pair {
    /// The inner layer and the outer.
    pub layers: [u32; 2],
    /// The part of each one's extent that is used.
    pub windows: [[f32; 2]; 2],
    /// How far along the beam a doublet may point.
    pub max_z0: f32,
}

/// What holds on every layer.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Cuts {
    /// The number of the layers that the pass uses. Those of pixels come first.
    pub layers: u32,
    /// The largest curvature of a doublet, in 1/mm.
    pub max_curvature: f32,
    /// How far from the beam a track may pass.
    pub max_d0: f32,
    /// The largest `max_z0` of the pairs.
    pub max_z0: f32,
    /// The variances of d0 and z0 for most tracks. For prompt ones these are the beam spot's.
    pub beam_variance: [f32; 2],
    /// The largest χ² of a triplet.
    pub max_chi2: f32,
    /// What a layer without a hit takes from a score.
    pub hole_cost: f32,
    /// The least score of an n-tuplet.
    pub min_score: f32,
    /// The fewest layers of an n-tuplet.
    pub min_layers: u32,
    /// The relative variance that the loss of energy adds to the curvature at each layer.
    pub drift: f32,
    /// The share of the tracks that do not come straight from a collision.
    pub displaced: f32,
    /// 1 if a track may begin at any layer, and pass so far from the beam that a doublet says little of its curvature.
    pub is_displaced: u32,
    /// 1 if it seeds in the strips too.
    pub has_strips: u32,
}

/// A detector and its tuning, for one pass.
#[derive(Clone, Copy)]
pub struct Tables<'a> {
    /// The surface of each of the detector's modules.
    pub surfaces: &'a [Surface],
    /// The layers.
    pub layers: &'a [Layer],
    /// The pairs, in the order of their outer layers.
    pub pairs: &'a [Pair],
    /// The cuts.
    pub cuts: Cuts,
}

/// What each step made or removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    /// The hits that were binned.
    pub pixel_hits: u64,
    /// The pairs of them that a track could join, and could follow to a third hit.
    pub doublets: u64,
    /// The links between doublets.
    pub triplets: u64,
    /// The links that a doublet had no room for.
    pub pruned_links: u64,
    /// The links that were dropped for leading to the overlap hit of another's hit.
    pub fishbone_early: u64,
    /// Those of the rest that the selector dropped.
    pub rejected_triplets: u64,
    /// The searches that ran out of steps or of layers.
    pub pruned_searches: u64,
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
    /// The overlap hits that those of the last two got back.
    pub fishbone_late: u64,
}

impl Cuts {
    /// The most that the square of a doublet's curvature counts for in its scattering.
    #[inline]
    pub fn softest(&self) -> f32 {
        1.5 * self.max_curvature * self.max_curvature
    }

    /// The variance of d0, for a track that may be displaced.
    #[inline]
    pub fn d0_variance(&self) -> f32 {
        self.max_d0 * self.max_d0 * (1.0 / 9.0)
    }
}

impl Layer {
    /// The distance in z from a track of this cot θ, for each mm along the layer.
    #[inline(always)]
    pub fn incidence<S: Real>(&self, cot: S) -> S {
        if self.is_barrel != 0 { S::of(1.0) } else { cot.abs().max(0.1) }
    }
}
