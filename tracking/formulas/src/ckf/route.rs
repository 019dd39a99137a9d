//! Navigation. A track from the beam meets the barrels in the order of r, and the discs in that of z. On a layer it
//! looks its modules up in a grid.

use std::f32::consts::PI;

use crate::capacities::MAX_MODULES;
use crate::ckf::filter::Filter;
use crate::ckf::tables::{Footprint, Layer, Tables};
use crate::lanes::{Column, Index, Lanewise, Mask, Operations, Real, gather, select};
use crate::math::{LARGE, NONE, interval, rough_azimuth};
use crate::vector::Vec3;

/// A module is looked at if the track may pass within so many standard deviations of it.
pub const SIGMAS: f32 = 4.0;
/// The most that a track may turn between two layers, in rad.
const MAX_TURN: f32 = 2.5;
/// How far beside a layer a track may be predicted and still meet it, in mm.
const LAYER_MARGIN: f32 = 3.0;
/// The share of the way to the layer by which that margin grows.
const MARGIN_SHARE: f32 = 0.01;

/// The layers that a track may meet next.
#[derive(Clone, Copy, Lanewise)]
#[repr(C)]
pub struct Route<S: Real> {
    /// The position of the next barrel among the layers.
    barrel: S,
    /// The position of the next disc.
    disc: S,
    /// 1 if the discs come in the order of z, and else −1.
    disc_step: S,
}

/// The next layer of a route.
pub struct Leg<S: Real> {
    /// The layer, or `NONE` at the end of the route.
    pub layer: S::Index,
    /// The arc to it.
    pub arc: S,
}

impl<S: Real> Route<S> {
    /// The route of a track on this layer. `sense` is 1 outward and −1 inward.
    #[inline(always)]
    pub fn new(tables: &Tables, filter: &Filter<S>, layer: S::Index, sense: f32) -> Self {
        let (barrels, r) = (tables.settings.barrels, filter.position.xy().norm());
        let (mut barrel, mut disc) = (S::of(sense.min(0.0)), S::of(barrels as f32));
        for number in 0..barrels {
            barrel = select(r.above(tables.layers[number as usize].depth), barrel + 1.0, barrel);
        }
        for number in barrels..tables.settings.layers {
            disc = select(
                filter.position.z.above(tables.layers[number as usize].depth),
                disc + 1.0,
                disc,
            );
        }
        let disc_step = select((filter.cot * sense).above(0.0), S::of(1.0), S::of(-1.0));
        Self {
            barrel: select(layer.below(barrels), layer.to_real() + sense, barrel),
            disc: select(
                layer.below(barrels),
                disc + disc_step.min(0.0),
                layer.to_real() + disc_step,
            ),
            disc_step,
        }
    }

    /// Finds the next layer that the track meets, in each lane of the mask.
    #[inline(always)]
    pub fn next(
        &mut self,
        tables: &Tables,
        filter: &Filter<S>,
        sense: f32,
        mut open: S::Mask,
    ) -> Leg<S> {
        let (barrels, all) = (tables.settings.barrels as f32, tables.settings.layers as f32);
        let mut leg: Leg<S> = Leg { layer: S::Index::of(NONE), arc: S::of(0.0) };
        while open.any() {
            let barrel: Layer<S> = gather(tables.layers, interval(self.barrel, S::of(all)));
            let disc: Layer<S> = gather(tables.layers, interval(self.disc, S::of(all)));
            let to_barrel = distance(
                filter.arc_to_radius(barrel.depth, 1.0) * sense,
                self.barrel,
                [0.0, barrels],
            );
            let to_disc = distance(filter.arc_to_z(disc.depth) * sense, self.disc, [barrels, all]);
            let is_disc = to_disc.below(to_barrel);
            let (layer, arc) = (select(is_disc, disc, barrel), to_disc.min(to_barrel) * sense);

            let there = filter.after(arc);
            open &= arc.abs().below(LARGE) & (filter.curvature() * arc).abs().below(MAX_TURN);
            open &= there.position.xy().dot(there.heading).above(0.0);
            let meets = open & is_within(&layer, there.position, filter.cot, arc);
            leg.layer = select(
                meets,
                select(is_disc, self.disc, self.barrel).max(0.0).to_index(),
                leg.layer,
            );
            leg.arc = select(meets, arc, leg.arc);

            self.barrel = select(open & !is_disc, self.barrel + sense, self.barrel);
            self.disc = select(open & is_disc, self.disc + self.disc_step, self.disc);
            open &= !meets;
        }
        leg
    }
}

/// Whether a track of this cot θ may meet a layer, if an arc takes it to this point at the layer's depth.
#[inline(always)]
pub fn is_within<S: Real>(layer: &Layer<S>, point: Vec3<S>, cot: S, arc: S) -> S::Mask {
    let (along, slope) =
        (layer.along(point), select(layer.is_barrel.above(0), cot, cot.recip()).abs());
    let margin = LAYER_MARGIN + MARGIN_SHARE * arc.abs() * (1.0 + slope) + layer.half_depth * slope;
    along.above(layer.extent[0] - margin) & along.below(layer.extent[1] + margin)
}

/// The way to the layer at this position. It is `LARGE` if it is NaN, or if the position is outside this range.
#[inline(always)]
fn distance<S: Real>(way: S, position: S, range: [f32; 2]) -> S {
    select(
        position.above(range[0] - 0.5) & position.below(range[1] - 0.5),
        way.min(LARGE),
        S::of(LARGE),
    )
}

/// Lists the footprints of the modules of a layer that a track on it may meet. Returns their number, which counts those that had no room.
#[inline(always)]
pub fn list_neighbours<S: Real>(
    tables: &Tables,
    layer: &Layer<S>,
    filter: &Filter<S>,
    mask: S::Mask,
    footprints: &mut Column<S::Index, MAX_MODULES>,
) -> S::Index {
    let (place, cot) = (filter.position.xy(), filter.cot.abs().max(0.01));
    let (r, is_barrel) = (place.norm(), layer.is_barrel.above(0));
    let out = (place.dot(filter.heading) * r.recip()).abs().max(0.1);
    let round = (place.cross(filter.heading) * r.recip()).abs();
    let [var_left, _, var_up] = filter.spread(S::of(0.0));
    let (left, up) = (SIGMAS * var_left.abs().sqrt(), SIGMAS * var_up.abs().sqrt());
    // The arc within the layer, and then how far that and the errors lead along it and around it.
    let arc = (layer.half_depth + select(is_barrel, left * round, up))
        * select(is_barrel, out, cot).recip();
    let along = select(is_barrel, filter.position.z, r);
    let reach = select(is_barrel, cot * arc + up, out * arc + left * round);
    let (phi, turn) = (rough_azimuth(place.x, place.y), (round * arc + left * out) * r.recip());

    let (rows, columns) = (layer.cells[0].to_index(), layer.cells[1].to_index());
    let (widest, longest) = ((turn + layer.reach[0]).min(PI), reach + layer.reach[1]);
    let (low, high) = (layer.column(along - longest), layer.column(along + longest));
    let mut row = layer.row(phi - widest);
    let mut rows_left =
        select(mask, (layer.row(phi + widest) + 1 - row).min(rows), S::Index::of(0));
    let mut count = S::Index::of(0);
    while rows_left.above(0).any() {
        let has_row = rows_left.above(0);
        row -= ((row.to_real() + 0.5) * layer.cells[0].recip()).to_index() * rows;
        let cell = layer.first_cell + row * columns;
        let mut at: S::Index = gather(tables.starts, cell + low);
        let end = select(has_row, gather(tables.starts, cell + high + 1), at);
        while at.below(end).any() {
            let footprint: Footprint<S> = gather(tables.footprints, at);
            let around = PI - ((phi - footprint.centre[0]).abs() - PI).abs();
            let is_near = at.below(end)
                & around.below(turn + footprint.reach[0])
                & (along - footprint.centre[1]).abs().below(reach + footprint.reach[1]);
            footprints.set(is_near & count.below(MAX_MODULES as u32), count, at);
            count += is_near.to_index();
            at += 1;
        }
        row += 1;
        rows_left -= has_row.to_index();
    }
    count
}
