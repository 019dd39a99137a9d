//! A soft track turns back toward the beam, and may loop several times before it leaves through the discs. It is
//! followed on from where its way out ends, so that its later turns do not become tracks of their own.

use std::f32::consts::PI;

use crate::ckf::filter::Filter;
use crate::ckf::route::{Leg, is_within};
use crate::ckf::tables::{Layer, Tables};
use crate::lanes::{Index, Mask, Operations, Real, Trail, select, splat};
use crate::math::NONE;
use crate::track::Track;

/// The most that a looper turns in one step, in rad.
const MAX_LEG_TURN: f32 = 1.0;
/// The longest step in mm.
const MAX_LEG: f32 = 500.0;
/// The shortest step in mm, which keeps a track that only touches a barrel from meeting it again and again.
const MIN_LEG: f32 = 0.5;
/// A looper that meets no layer in so many steps is given up.
const MAX_LEGS: u32 = 12;
/// A track may come back from this far out, as a multiple of the last layer's radius. Beyond lies the coil.
const MAX_REACH: f32 = 1.2;

/// Whether a track turns back toward the beam before it has left the detector.
#[inline]
pub fn turns_back(tables: &Tables, track: &Track) -> bool {
    let filter = Filter::of_start(tables, &track.start());
    let radius = filter.curvature().recip();
    let centre = filter.position.xy() - filter.heading.turned(0.0, -radius);
    let apex = filter.position.z + filter.cot * PI * radius.abs();
    centre.norm() + radius.abs() < MAX_REACH * tables.settings.reach[0]
        && apex.abs() < tables.settings.reach[1]
}

/// Takes each looper of the mask from the layer that it has crossed to the next, which it may meet from inside or from
/// outside. Returns that layer, or `NONE` if it leaves the detector.
#[inline(always)]
pub fn to_next_layer<S: Real>(
    tables: &Tables,
    filter: &mut Filter<S>,
    mut crossed: S::Index,
    mut open: S::Mask,
) -> S::Index {
    let (mut reached, mut steps) = (S::Index::of(NONE), 0);
    while open.any() && steps < MAX_LEGS {
        let (mut moved, longest) = (*filter, longest_step(filter));
        let ahead = moved.after(0.25 * longest);
        moved.sample_field(tables, ahead.position, ahead.heading);
        let leg = next_leg(tables, &moved, crossed, longest);
        moved.propagate(leg.arc);
        *filter = select(open, moved, *filter);
        reached = select(open, leg.layer, reached);
        open &= leg.layer.equals(NONE) & moved.position.z.abs().below(tables.settings.reach[1]);
        crossed = S::Index::of(NONE);
        steps += 1;
    }
    reached
}

/// Of so many hits on a trail, the number before the first that repeats an earlier one.
#[inline(always)]
pub fn without_repeats<S: Real>(trail: &Trail<S>, mut length: S::Index) -> S::Index {
    let mut later = 1;
    while length.above(later).any() {
        for earlier in 0..later {
            length = select(trail.at(earlier).equals(trail.at(later)), length.min(later), length);
        }
        later += 1;
    }
    length
}

#[inline(always)]
fn longest_step<S: Real>(filter: &Filter<S>) -> S {
    (filter.curvature().abs().recip() * MAX_LEG_TURN).min(filter.secant.recip() * MAX_LEG)
}

/// The first layer that the track meets within one step. Without one, the leg is that step.
#[inline(always)]
fn next_leg<S: Real>(tables: &Tables, filter: &Filter<S>, crossed: S::Index, longest: S) -> Leg<S> {
    let mut leg: Leg<S> = Leg { layer: S::Index::of(NONE), arc: longest };
    let (barrels, outward) = (tables.settings.barrels, filter.position.xy().dot(filter.heading));
    // Each barrel comes twice: first to be entered, and then to be left.
    for turn in 0..barrels + tables.settings.layers {
        let number = if turn < barrels { turn } else { turn - barrels };
        let side = if turn < barrels { -1.0 } else { 1.0 };
        let (depth, is_disc) = (S::of(tables.layers[number as usize].depth), number >= barrels);
        let arc = if is_disc { filter.arc_to_z(depth) } else { filter.arc_to_radius(depth, side) };
        let is_behind =
            crossed.equals(number) & (S::Mask::of(is_disc) | (outward * side).above(0.0));
        let mut is_next = arc.above(MIN_LEG) & arc.below(leg.arc) & !is_behind;
        if is_next.any() {
            let layer: Layer<S> = splat(&tables.layers[number as usize]);
            is_next &= is_within(&layer, filter.after(arc).position, filter.cot, arc);
            leg.layer = select(is_next, S::Index::of(number), leg.layer);
            leg.arc = select(is_next, arc, leg.arc);
        }
    }
    leg
}
