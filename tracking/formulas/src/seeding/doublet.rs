//! Doublets: the pairs of hits, on paired layers, that a track from the beam spot could join.

use crate::lanes::{Lanewise, Real, select};
use crate::math::{LARGE, arc_over_chord, arcsine, square};
use crate::seeding::grid::Bins;
use crate::seeding::point::Place;
use crate::seeding::tables::{Cuts, Pair, Tables};

/// The position of the inner layer in a pair's arrays.
pub const INNER: usize = 0;
/// The position of the outer layer in a pair's arrays.
pub const OUTER: usize = 1;
/// How much further from the beam the outer hit must be, in mm.
const MIN_STEP: f32 = 0.5;
/// The sine of the largest angle between a doublet and the radius at its inner hit.
const MAX_SINE: f32 = 0.8;
/// The share by which the series for the arcsine falls short there.
const SERIES_ERROR: f32 = 0.012;

/// The helix through the beam and two points.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C)]
pub struct Doublet<S: Real = f32> {
    /// The curvature in 1/mm, which is positive for an anticlockwise turn.
    pub curvature: S,
    /// cot θ.
    pub cot: S,
    /// The reciprocal of the distance between the points in the bending plane.
    pub inverse_length: S,
}

impl<S: Real> Doublet<S> {
    /// The doublet of two points. A displaced track seems to curve more than it can, which must not lengthen its arc.
    #[inline(always)]
    pub fn new(cuts: &Cuts, outer: &Place<S>, inner: &Place<S>) -> Self {
        let chord = outer.xy() - inner.xy();
        let sine = inner.xy().cross(outer.xy()) * (inner.r * outer.r).recip();
        let inverse_length = chord.dot(chord).rsqrt();
        let most = chord.dot(chord) * inverse_length * (0.5 * cuts.max_curvature);
        let cot =
            (outer.z - inner.z) * inverse_length * arc_over_chord(sine.abs().min(most)).recip();
        Self { curvature: 2.0 * sine * inverse_length, cot, inverse_length }
    }
}

/// Whether a point lies in the part of its layer that a pair uses. `side` is `INNER` or `OUTER`.
#[inline(always)]
pub fn is_in_window<S: Real>(
    tables: &Tables,
    pair: &Pair,
    side: usize,
    point: &Place<S>,
) -> S::Mask {
    let along = point.along(&tables.layers[pair.layers[side] as usize]);
    along.above(pair.windows[side][0]) & along.below(pair.windows[side][1])
}

/// Whether two points in the windows of a pair make a doublet.
#[inline(always)]
pub fn joins<S: Real>(tables: &Tables, pair: &Pair, outer: &Place<S>, inner: &Place<S>) -> S::Mask {
    let (chord, step) = (outer.xy() - inner.xy(), outer.r - inner.r);
    let bend = outer.r * inner.r * (0.5 * tables.cuts.max_curvature);
    // So far from the beam may the line through both points pass.
    let miss = (bend * bend + square(tables.cuts.max_d0)).min(square(inner.r * MAX_SINE));
    step.above(MIN_STEP)
        & (inner.z * outer.r - outer.z * inner.r).abs().below(step * pair.max_z0)
        & square(inner.xy().cross(outer.xy())).below(chord.dot(chord) * miss)
}

/// The bins on one side of a pair that hold every partner of a point on its other side. `phi` is the point's azimuth.
#[inline(always)]
pub fn partner_bins<S: Real>(
    tables: &Tables,
    pair: &Pair,
    side: usize,
    point: &Place<S>,
    phi: S,
) -> Bins<S> {
    let layer = &tables.layers[pair.layers[side] as usize];
    let (mut low, mut high) = (S::of(LARGE), S::of(-LARGE));
    for corner in 0..4 {
        let z0 = if corner % 2 == 0 { -pair.max_z0 } else { pair.max_z0 };
        let along = line_crossing(layer.is_barrel != 0, layer.depth[corner / 2], side, point, z0);
        low = low.min(along);
        high = high.max(along);
    }
    // A line from right below the point meets a disc as far out as it likes.
    if side == OUTER && layer.is_barrel == 0 {
        high = select(point.z.abs().below(pair.max_z0), S::of(LARGE), high);
    }
    low = low.max(pair.windows[side][0]);
    high = high.min(pair.windows[side][1]);

    let on_disc = if side == INNER { low.max(layer.extent[0]) } else { high.min(layer.extent[1]) };
    let mut radii = [point.r, point.r];
    radii[side] = if layer.is_barrel != 0 { S::of(layer.depth[side]) } else { on_disc };
    let (near, far) = (radii[INNER].max(1.0), radii[OUTER]);
    let displaced = (near * far).recip() * tables.cuts.max_d0;
    let half = (square(displaced) + 0.25 * square(tables.cuts.max_curvature)).sqrt();
    let sine = (half * far).min(MAX_SINE);
    let turn = arcsine(sine) * (1.0 + SERIES_ERROR * square(square(sine * (1.0 / MAX_SINE))))
        - arcsine(sine * near * far.recip());

    let mut bins = Bins::around(layer, phi, turn, [low, high]);
    let has_any = is_in_window(tables, pair, 1 - side, point) & low.below(high) & near.below(far);
    bins.rows[1] = select(has_any, bins.rows[1], bins.rows[0]);
    bins
}

/// Where along a layer at this depth the straight line from `z0` on the beam through a point meets it.
#[inline(always)]
fn line_crossing<S: Real>(
    is_barrel: bool,
    depth: f32,
    side: usize,
    point: &Place<S>,
    z0: f32,
) -> S {
    if is_barrel {
        return (point.z - z0) * depth * point.r.recip() + z0;
    }
    let r = point.r * (depth - z0) * (point.z - z0).recip();
    if side == INNER {
        return select(((point.z - depth) * (depth - z0)).above(0.0), r, S::of(0.0));
    }
    select(r.above(0.0), r, S::of(LARGE))
}
