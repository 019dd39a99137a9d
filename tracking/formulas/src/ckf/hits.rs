//! An event's hits, module by module, and on each module in stripes of one coordinate.

use crate::lanes::{Lanewise, Operations, Real, select};
use crate::math::{LARGE, interval};
use crate::surface::{CYLINDER, Edges, Surface};
use crate::track::Hit;

/// The stripes of a module.
pub const STRIPES: u32 = 16;
/// A module has a start for each stripe, and its end.
pub const MODULE_STARTS: u32 = STRIPES + 1;

/// A hit in the order of the modules.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C, align(16))]
pub struct Entry<S: Real = f32> {
    /// Its local coordinates.
    pub local: [S; 2],
    /// Their variances.
    pub variance: [S; 2],
}

/// What an event has on one module.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
pub struct Occupancy<S: Real = f32> {
    /// The number of hits.
    pub hits: S::Index,
    /// The bits of the largest `stripe_variance` among them. They sort as the numbers do.
    pub variance_bits: S::Index,
}

/// An event's hits, with an index that finds those near a point of a module.
#[derive(Clone, Copy)]
pub struct HitIndex<'a> {
    /// The hits as they were given.
    pub hits: &'a [Hit],
    /// The hits by module and stripe.
    pub entries: &'a [Entry],
    /// The position of each entry among the event's hits, which settles every tie.
    pub entry_hits: &'a [u32],
    /// For each module: where its stripes begin among the entries, and its end.
    pub starts: &'a [u32],
    /// For each module.
    pub occupancies: &'a [Occupancy],
}

/// Of two numbers for the local coordinates, that of the one by which a module's hits are sorted.
#[inline(always)]
pub fn across_stripes<S: Real>(edges: &Edges<S>, both: [S; 2]) -> S {
    select(edges.stripe_axis.equals(0), both[0], both[1])
}

/// The stripe of a module that holds this value of that coordinate. The outer ones have no end.
#[inline(always)]
pub fn stripe_of<S: Real>(edges: &Edges<S>, place: S) -> S::Index {
    let (stripes, offset) = (S::of(STRIPES as f32), place - across_stripes(edges, edges.centre));
    interval((offset * across_stripes(edges, edges.span).recip() + 0.5) * stripes, stripes)
}

/// The variance of a hit's place among the stripes. It is large if that is not measured, or goes round a cylinder.
#[inline]
pub fn stripe_variance(surface: &Surface, edges: &Edges, variance: [f32; 2]) -> f32 {
    let across = across_stripes(edges, variance);
    if across > 0.0 && surface.kind != CYLINDER { across } else { LARGE }
}
