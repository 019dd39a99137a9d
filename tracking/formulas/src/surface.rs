//! A module's surface with its local coordinates, and its edges.

use std::f32::consts::TAU;

use crate::lanes::{Lanewise, Mask, Operations, Real, select};
use crate::math::{azimuth, sin_cos, square, wrapped};
use crate::vector::Vec3;

/// A surface whose coordinates run along its axes.
pub const PLANE: u32 = 0;
/// A surface whose coordinates are a radius and an angle.
pub const DISC: u32 = 1;
/// A surface whose coordinates run around it and along it.
pub const CYLINDER: u32 = 2;
/// A wire, whose coordinates are the signed distance to it and the place along it.
pub const LINE: u32 = 3;

/// A surface without its bounds.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C, align(16))]
pub struct Surface<S: Real = f32> {
    /// The point from which its coordinates count.
    pub origin: Vec3<S>,
    /// Its first axis.
    pub u: Vec3<S>,
    /// Its second axis. u × v is the normal of a plane or a disc, and the axis of a cylinder or a line.
    pub v: Vec3<S>,
    /// `PLANE`, `DISC`, `CYLINDER` or `LINE`.
    pub kind: S::Index,
    /// The radius of a cylinder.
    pub radius: S,
    /// The position of its layer among those of its tables, or `NONE`.
    pub layer: S::Index,
}

/// A point of a surface, found from its local coordinates.
pub struct Placement<S: Real> {
    /// The point.
    pub position: Vec3<S>,
    /// Its derivative by each local coordinate.
    pub tangents: [Vec3<S>; 2],
}

/// A point of a surface, found from its position.
#[derive(Clone, Copy, Lanewise)]
#[repr(C)]
pub struct Location<S: Real> {
    /// The local coordinates.
    pub local: [S; 2],
    /// The derivative of each by the position.
    pub gradients: [Vec3<S>; 2],
    /// A vector across the surface. It has unit length, except on a line.
    pub normal: Vec3<S>,
}

/// In each local coordinate a module lies between two edges, which are straight lines in the other. They hold all of
/// the module, also where its own edges are curved in those coordinates.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C, align(16))]
pub struct Edges<S: Real = f32> {
    /// The local coordinates of the module's middle.
    pub centre: [S; 2],
    /// Its half widths there.
    pub half: [S; 2],
    /// How much each half width grows with the other coordinate.
    pub slope: [S; 2],
    /// How much the middle between each pair of edges moves with the other coordinate.
    pub shear: [S; 2],
    /// Its mean lengths in loc0 and loc1.
    pub span: [S; 2],
    /// Its thickness in radiation lengths.
    pub x0: S,
    /// The local coordinate, 0 or 1, by which its hits are sorted into stripes.
    pub stripe_axis: S::Index,
}

impl<S: Real> Surface<S> {
    /// The point of these local coordinates. On a line it lies on the wire.
    #[inline(always)]
    pub fn place(&self, local: [S; 2]) -> Placement<S> {
        let Self { origin, u, v, kind, radius, .. } = *self;
        let (mut offset, mut tangents) = (u * local[0] + v * local[1], [u, v]);
        if kind.above(PLANE).any() {
            let (is_disc, is_around, w) = (kind.equals(DISC), kind.above(DISC), u.cross(v));
            let [sin, cos] =
                sin_cos(select(is_disc, local[1], local[0] * radius.max(1e-3).recip()));
            let (radial, round) = (u * cos + v * sin, v * cos - u * sin);
            offset = select(is_disc, radial * local[0], offset);
            offset = select(is_around, w * local[1], offset);
            offset = select(kind.equals(CYLINDER), offset + radial * radius, offset);
            tangents = select(is_disc, [radial, round * local[0]], tangents);
            tangents = select(is_around, [round, w], tangents);
        }
        Placement { position: origin + offset, tangents }
    }

    /// How many times `direction` leads from `offset` to the surface. The offset counts from its origin. It is not
    /// finite if the line misses the surface.
    #[inline(always)]
    pub fn path_from(&self, offset: Vec3<S>, direction: Vec3<S>) -> S {
        let w = self.u.cross(self.v);
        let mut path = -w.dot(offset) * w.dot(direction).recip();
        if self.kind.above(DISC).any() {
            let (p, d) = (offset.across(w), direction.across(w));
            let (a, b) = (d.dot(d), p.dot(d));
            let exit = (b * b - a * (p.dot(p) - square(self.radius))).sqrt();
            let around = (select(self.kind.equals(LINE), S::of(0.0), exit) - b) * a.recip();
            path = select(self.kind.above(DISC), around, path);
        }
        path
    }

    /// Where a track in this direction lies on the surface, at this offset from its origin.
    #[inline(always)]
    pub fn locate(&self, offset: Vec3<S>, direction: Vec3<S>) -> Location<S> {
        let Self { u, v, kind, radius, .. } = *self;
        let (x, y, w) = (u.dot(offset), v.dot(offset), u.cross(v));
        let mut location = Location { local: [x, y], gradients: [u, v], normal: w };
        if kind.above(PLANE).any() {
            let (r, angle, along) = ((x * x + y * y).sqrt(), azimuth(x, y), w.dot(offset));
            let radial = (u * x + v * y) * r.recip();
            let (round, normal) = (w.cross(radial), direction.across(w));
            let side = w.cross(direction) * normal.dot(normal).rsqrt();
            let on_disc =
                Location { local: [r, angle], gradients: [radial, round * r.recip()], normal: w };
            let on_cylinder =
                Location { local: [radius * angle, along], gradients: [round, w], normal: radial };
            let on_line =
                Location { local: [side.dot(offset), along], gradients: [side, w], normal };
            location = select(kind.equals(DISC), on_disc, location);
            location = select(kind.equals(CYLINDER), on_cylinder, location);
            location = select(kind.equals(LINE), on_line, location);
        }
        location
    }

    /// `a − b` in local coordinates, with an angle taken the short way round.
    #[inline(always)]
    pub fn difference(&self, a: [S; 2], b: [S; 2]) -> [S; 2] {
        let (mut loc0, mut loc1) = (a[0] - b[0], a[1] - b[1]);
        if self.kind.above(PLANE).any() {
            loc0 = select(self.kind.equals(CYLINDER), wrapped(loc0, TAU * self.radius), loc0);
            loc1 = select(self.kind.equals(DISC), wrapped(loc1, S::of(TAU)), loc1);
        }
        [loc0, loc1]
    }
}

impl<S: Real> Edges<S> {
    /// How far a point at this offset from the middle lies inside the edges of the coordinate `k`.
    #[inline(always)]
    pub fn margin(&self, offset: [S; 2], k: usize) -> S {
        let other = offset[1 - k];
        self.half[k] + self.slope[k] * other - (offset[k] - self.shear[k] * other).abs()
    }
}
