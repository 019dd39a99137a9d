//! A hit as a point in space.

use crate::lanes::{Lanewise, Real};
use crate::math::{part_of, rough_azimuth, square};
use crate::seeding::tables::{Cuts, Layer, PROFILE, Tables};
use crate::track::Hit;
use crate::vector::Vec2;

/// No hit is taken to be nearer to the beam, so that a radius can divide.
const MIN_RADIUS: f32 = 0.1;

/// A position, with its distance r from the beam.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C, align(16))]
#[allow(missing_docs)]
pub struct Place<S: Real = f32> {
    pub x: S,
    pub y: S,
    pub z: S,
    pub r: S,
}

/// A hit that measures both coordinates.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C, align(16))]
pub struct Point<S: Real = f32> {
    /// Where it lies.
    pub at: Place<S>,
    /// Its variance around the beam.
    pub var_u: S,
    /// Its variance away from the beam.
    pub var_r: S,
    /// Its variance along the beam.
    pub var_z: S,
    /// The hits around it, per mm² of its layer.
    pub density: S,
    /// Its layer's scattering where it lies.
    pub scattering: S,
    /// Its layer.
    pub layer: S::Index,
    /// Its module.
    pub module: S::Index,
    /// Its position among the event's hits, which settles every tie.
    pub hit: S::Index,
}

/// Whether a hit lies on one of the pass's layers, and measures both coordinates.
#[inline]
pub fn is_point(tables: &Tables, hit: &Hit) -> bool {
    tables.surfaces[hit.module as usize].layer < tables.cuts.layers
        && hit.variance[0] > 0.0
        && hit.variance[1] > 0.0
}

impl<S: Real> Place<S> {
    /// The position in the bending plane.
    #[inline(always)]
    pub fn xy(&self) -> Vec2<S> {
        Vec2 { x: self.x, y: self.y }
    }

    /// The azimuth, to 2e-4.
    #[inline(always)]
    pub fn phi(&self) -> S {
        rough_azimuth(self.x, self.y)
    }

    /// The coordinate that runs along a layer.
    #[inline(always)]
    pub fn along(&self, layer: &Layer) -> S {
        if layer.is_barrel != 0 { self.z } else { self.r }
    }
}

impl<S: Real> Point<S> {
    /// The variance of its distance across a track that has this heading. Only a strip is so long that the heading counts.
    #[inline(always)]
    pub fn var_across(&self, cuts: &Cuts, heading: Vec2<S>) -> S {
        if cuts.has_strips == 0 {
            return self.var_u;
        }
        self.var_u + self.var_r * square(heading.cross(self.at.xy()) * self.at.r.recip())
    }

    /// The variance of its distance in z from a track of this cot θ.
    #[inline(always)]
    pub fn var_w(&self, cot: S) -> S {
        self.var_z + cot * cot * self.var_r
    }

    /// The variance of the angle by which its layer turns such a track in the bending plane. That of cot θ is
    /// 1 + cot² θ times as large.
    #[inline(always)]
    pub fn deflection(&self, layer: &Layer, curvature_squared: S, cot: S) -> S {
        self.scattering
            * curvature_squared
            * (1.0 + cot * cot).sqrt()
            * layer.incidence(cot).recip()
    }
}

impl Point {
    /// The point of the hit with this index. It lacks its density, which the grid knows.
    #[inline]
    pub fn new(tables: &Tables, hit: &Hit, index: u32) -> Self {
        let surface = &tables.surfaces[hit.module as usize];
        let (placement, layer) = (surface.place(hit.local), &tables.layers[surface.layer as usize]);
        let position = placement.position;
        let at = Place {
            x: position.x,
            y: position.y,
            z: position.z,
            r: position.xy().norm().max(MIN_RADIUS),
        };
        let radial = position.xy() * at.r.recip();
        let (mut var_u, mut var_r, mut var_z) = (0.0, 0.0, 0.0);
        for k in 0..2 {
            let tangent = placement.tangents[k];
            var_u += square(radial.cross(tangent.xy())) * hit.variance[k];
            var_r += square(radial.dot(tangent.xy())) * hit.variance[k];
            var_z += square(tangent.z) * hit.variance[k];
        }
        let scattering =
            layer.scattering[part_of(at.along(layer), layer.extent, PROFILE as f32) as usize];
        Self {
            at,
            var_u,
            var_r,
            var_z,
            density: 0.0,
            scattering,
            layer: surface.layer,
            module: hit.module,
            hit: index,
        }
    }
}
