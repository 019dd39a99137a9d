//! An event's hits, module by module, and on each module in stripes of the first coordinate.

use crate::lanes::{Lanewise, Real};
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

/// The stripe of a module that holds this first coordinate. The outer ones have no end.
#[inline(always)]
pub fn stripe_of<S: Real>(edges: &Edges<S>, loc0: S) -> S::Index {
    let stripes = S::of(STRIPES as f32);
    interval(((loc0 - edges.centre[0]) * edges.inverse_span + 0.5) * stripes, stripes)
}

/// The variance of a hit's place among the stripes. It is large if that is not measured, or goes round a cylinder.
#[inline]
pub fn stripe_variance(surface: &Surface, var_loc0: f32) -> f32 {
    if var_loc0 > 0.0 && surface.kind != CYLINDER { var_loc0 } else { LARGE }
}
