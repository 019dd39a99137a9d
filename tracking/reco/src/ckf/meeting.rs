//! Where a track meets the modules of a layer, and what their hits are worth to it.

use std::f32::consts::{PI, TAU};
use std::ops::Range;

use gainsmith_physics::Vector3;

use super::filter::{Filter, Observation};
use super::occupancy::{Entry, Shelf};
use super::tables::{Layer, Tables};
use super::{Module, Surface};
use crate::seeding::point::azimuth;

/// A module is looked at if the track may pass within so many standard deviations of it.
const SIGMAS: f32 = 4.0;
/// Residuals follow Student's t with so many degrees of freedom, for the tails of scattering.
const TAILS: f32 = 6.0;

/// A hit beyond this χ² is not the track's.
pub(super) const MAX_CHI2: f32 = 80.0;

/// A track on one module.
#[derive(Clone, Copy)]
pub(super) struct Meeting<'a> {
    surface: &'a Surface,
    module: &'a Module,
    /// From the filter's own point.
    pub arc: f32,
    local: [f32; 2],
    /// Of each, by the filter's errors to the left and in z.
    slopes: [[f32; 2]; 2],
    /// Their covariance: 00, 01 and 11.
    spread: [f32; 3],
    /// What of its diagonal comes from scattering within the layer.
    noise: [f32; 2],
    /// That it lies within the module's edges, in each.
    inside: [f32; 2],
}

/// Visits the modules of a layer that a track on it may meet.
#[inline]
pub(super) fn for_neighbours(
    tables: &Tables,
    layer: &Layer,
    filter: &Filter,
    mut visit: impl FnMut(u32),
) {
    let (place, cot) = (filter.position.xy(), filter.cot.abs().max(0.01));
    let r = place.norm();
    let (out, round) =
        ((place.dot(&filter.heading) / r).max(0.1), (place.perp(&filter.heading) / r).abs());
    let [u, _, w] = filter.spread(0.0).map(|variance| SIGMAS * variance.abs().sqrt());
    // The arc within the layer, and then how far that and the errors lead along it.
    let (arc, along, reach) = if layer.is_barrel != 0 {
        let arc = (layer.half_depth + u * round) / out;
        (arc, filter.position.z, cot * arc + w)
    } else {
        let arc = (layer.half_depth + w) / cot;
        (arc, r, out * arc + u * round)
    };
    let (phi, turn, [rows, columns]) =
        (azimuth(place.x, place.y), (round * arc + u * out) / r, layer.cells);
    let [first, last] =
        [-1.0, 1.0].map(|side| layer.row(phi + side * (turn + layer.reach[0]).min(PI)));
    let [low, high] =
        [-1.0, 1.0].map(|side| layer.part(along + side * (reach + layer.reach[1]), columns));
    for row in first..(last + 1).min(first + rows) {
        let starts = &tables.starts[(layer.first_cell + row % rows * columns) as usize..];
        for own in
            &tables.members[starts[low as usize] as usize..starts[high as usize + 1] as usize]
        {
            let around = PI - ((phi - own.centre[0]).abs() - PI).abs();
            if (around < turn + own.reach[0])
                & ((along - own.centre[1]).abs() < reach + own.reach[1])
            {
                visit(own.module);
            }
        }
    }
}

impl<'a> Meeting<'a> {
    /// `None` if the track passes far from the module. `deflection` is the layer's.
    pub fn new(tables: &'a Tables, filter: &Filter, number: u32, deflection: f32) -> Option<Self> {
        let (surface, module) =
            (&tables.surfaces[number as usize], &tables.modules[number as usize]);
        let (offset, k) = (filter.position - Vector3::from(surface.origin), filter.curvature());
        let ahead = filter.heading.push(0.0);
        let (left, up) = (Vector3::new(-ahead.y, ahead.x, 0.0), Vector3::z() * filter.cot);
        let first = surface.path_from(offset, ahead + up)?;
        let turn = k * first;
        let near =
            offset + (ahead * (1.0 - turn * turn * (1.0 / 6.0)) + left * (0.5 * turn) + up) * first;
        let direction = ahead * (1.0 - 0.5 * turn * turn) + left * turn + up;
        let rest = surface.path_from(near, direction)?;
        let (arc, at) = (first + rest, surface.locate(near + direction * rest, direction));

        // An error moves the track, which then slides along itself back into the surface.
        let (left, slide) = (left - ahead * turn, at.normal * at.normal.dot(&direction).recip());
        let slopes = at.gradients.map(|gradient| {
            let sloped = gradient - slide * gradient.dot(&direction);
            [sloped.dot(&left), sloped.z]
        });
        let ([uu, uw, ww], g2) = (filter.spread(arc), 1.0 + filter.cot * filter.cot);
        let noise = slopes.map(|[u, w]| 0.5 * deflection * arc * arc * g2 * (u * u + w * w * g2));
        let product =
            |[a, b]: [f32; 2], [c, d]: [f32; 2]| a * (c * uu + d * uw) + b * (c * uw + d * ww);
        let variances = [0, 1].map(|k| product(slopes[k], slopes[k]) + noise[k]);
        let margins = module.margins(surface.difference(at.local, module.centre));
        let depths = [0, 1].map(|k| margins[k] / variances[k].sqrt());
        (depths[0] > -SIGMAS && depths[1] > -SIGMAS && turn.abs() < 0.5).then(|| Self {
            surface,
            module,
            arc,
            local: at.local,
            slopes,
            spread: [variances[0], product(slopes[0], slopes[1]), variances[1]],
            noise,
            inside: depths.map(|depth| (0.5 + 0.2 * depth).clamp(0.02, 1.0)),
        })
    }

    /// That the track crosses the module.
    pub fn chance(&self) -> f32 {
        self.inside[0] * self.inside[1]
    }

    /// Of a hit.
    #[inline]
    pub fn chi2(&self, hit: &Entry) -> f32 {
        let ([a, b], [aa, ab, bb]) = self.innovation(hit);
        (a * a * bb - 2.0 * a * b * ab + b * b * aa) / (aa * bb - ab * ab)
    }

    /// Those of its module's entries among which are all within [`MAX_CHI2`].
    pub fn near(&self, shelf: &Shelf) -> Range<u32> {
        let reach = (MAX_CHI2 * (self.spread[0] + shelf.variance)).sqrt();
        shelf.between(self.module, [self.local[0] - reach, self.local[0] + reach])
    }

    /// That a hit of this χ² is the track's, against its lying there by chance among so many on the module.
    pub fn odds(&self, hit: &Entry, chi2: f32, hits: u32) -> f32 {
        let (_, [aa, ab, bb]) = self.innovation(hit);
        let room = [0, 1].map(|k| match hit.variance[k] > 0.0 {
            true => self.module.span[k] / TAU.sqrt(),
            false => self.inside[k],
        });
        let tail = (1.0 + chi2 * TAILS.recip()).powi(4) * (aa * bb - ab * ab).sqrt();
        room[0] * room[1] / (tail * (hits as f32 - 0.5))
    }

    /// The coordinates that a hit measures.
    pub fn observations(&self, hit: &Entry) -> impl Iterator<Item = Observation> {
        let (residuals, variances) = (self.innovation(hit).0, hit.variance);
        (0..2).filter(move |&k| variances[k] > 0.0).map(move |k| Observation {
            slopes: self.slopes[k],
            arc: self.arc,
            residual: residuals[k],
            variance: variances[k] + self.noise[k],
        })
    }

    /// The residuals and their covariance. A coordinate that is not measured has 0 ± 1.
    #[inline]
    fn innovation(&self, hit: &Entry) -> ([f32; 2], [f32; 3]) {
        let ([a, b], [aa, ab, bb]) = (self.surface.difference(hit.local, self.local), self.spread);
        match hit.variance {
            [first, 0.0] => ([a, 0.0], [aa + first, 0.0, 1.0]),
            [0.0, second] => ([0.0, b], [1.0, 0.0, bb + second]),
            [first, second] => ([a, b], [aa + first, ab, bb + second]),
        }
    }
}
