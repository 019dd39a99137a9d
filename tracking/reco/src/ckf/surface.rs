//! A surface in single precision: where it lies, and its local coordinates.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use gainsmith_physics::{self as tracking, Frame, Shape, Vector3};

/// A track nearer to parallel than this has no usable intersection.
const MIN_INCIDENCE: f32 = 1e-6;

/// A surface without its bounds.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Surface {
    /// The point from which its coordinates count.
    pub origin: [f32; 3],
    /// Its first axis.
    pub u: [f32; 3],
    /// Its second axis.
    pub v: [f32; 3],
    /// 0 for a plane, 1 for a disc, 2 for a cylinder and 3 for a line.
    pub kind: u32,
    /// Of a cylinder.
    pub radius: f32,
    pad: u32,
}

/// A point of a surface.
pub(super) struct Location {
    pub local: [f32; 2],
    /// Of each, by the position.
    pub gradients: [Vector3<f32>; 2],
    /// Across the surface, of any length.
    pub normal: Vector3<f32>,
}

impl Surface {
    const PLANE: u32 = 0;
    const DISC: u32 = 1;
    const CYLINDER: u32 = 2;
    const LINE: u32 = 3;

    /// Rounds one.
    pub fn new(surface: &tracking::Surface) -> Self {
        let (kind, radius) = match surface.shape {
            Shape::Trapezoid { .. } => (Self::PLANE, 0.0),
            Shape::Disc { .. } => (Self::DISC, 0.0),
            Shape::Cylinder { radius, .. } => (Self::CYLINDER, radius as f32),
            Shape::Line { .. } => (Self::LINE, 0.0),
        };
        let Frame { origin, u, v, .. } = surface.frame;
        let [origin, u, v] = [origin, u, v].map(|vector| vector.cast().into());
        Self { origin, u, v, kind, radius, pad: 0 }
    }

    /// Whether its first coordinate comes back to itself, as on a cylinder.
    pub(super) fn goes_round(&self) -> bool {
        self.kind == Self::CYLINDER
    }

    /// The point of a pixel's coordinates.
    pub(super) fn place(&self, [loc0, loc1]: [f32; 2]) -> Vector3<f32> {
        let [u, v, w] = self.axes();
        let radial = |angle: f32| u * angle.cos() + v * angle.sin();
        Vector3::from(self.origin)
            + match self.kind {
                Self::PLANE => u * loc0 + v * loc1,
                Self::DISC => radial(loc1) * loc0,
                _ => radial(loc0 / self.radius) * self.radius + w * loc1,
            }
    }

    /// How many times `direction` leads from `offset` to the surface. Offsets count from its origin.
    #[inline(always)]
    pub(super) fn path_from(&self, offset: Vector3<f32>, direction: Vector3<f32>) -> Option<f32> {
        let [.., w] = self.axes();
        let ratio = |top: f32, bottom: f32| (bottom.abs() > MIN_INCIDENCE).then(|| top / bottom);
        if self.kind <= Self::DISC {
            return ratio(-w.dot(&offset), w.dot(&direction));
        }
        let [p, d] = [offset, direction].map(|vector| vector - w * w.dot(&vector));
        let (a, b) = (d.norm_squared(), p.dot(&d));
        if self.kind == Self::LINE {
            return ratio(-b, a);
        }
        let discriminant = b * b - a * (p.norm_squared() - self.radius * self.radius);
        ratio(discriminant.sqrt() - b, a).filter(|_| discriminant >= 0.0)
    }

    #[inline(always)]
    pub(super) fn locate(&self, offset: Vector3<f32>, direction: Vector3<f32>) -> Location {
        let [u, v, w] = self.axes();
        let (x, y) = (u.dot(&offset), v.dot(&offset));
        if self.kind == Self::PLANE {
            return Location { local: [x, y], gradients: [u, v], normal: w };
        }
        if self.kind == Self::LINE {
            let (side, normal) =
                (w.cross(&direction).normalize(), direction - w * w.dot(&direction));
            let gradients = [side, w];
            return Location { local: gradients.map(|axis| axis.dot(&offset)), gradients, normal };
        }
        let (r, azimuth) = ((x * x + y * y).sqrt(), y.atan2(x));
        let radial = (u * x + v * y) / r;
        let round = w.cross(&radial);
        if self.kind == Self::DISC {
            return Location { local: [r, azimuth], gradients: [radial, round / r], normal: w };
        }
        let local = [self.radius * azimuth, w.dot(&offset)];
        Location { local, gradients: [round, w], normal: radial }
    }

    /// `a − b`, with an angle taken the short way round.
    #[inline(always)]
    pub(super) fn difference(&self, a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
        let wrap = |x: f32, period: f32| x - period * (x / period).round_ties_even();
        let [loc0, loc1] = [a[0] - b[0], a[1] - b[1]];
        match self.kind {
            Self::DISC => [loc0, wrap(loc1, TAU)],
            Self::CYLINDER => [wrap(loc0, TAU * self.radius), loc1],
            _ => [loc0, loc1],
        }
    }

    #[inline(always)]
    fn axes(&self) -> [Vector3<f32>; 3] {
        let [u, v] = [self.u, self.v].map(Vector3::from);
        [u, v, u.cross(&v)]
    }
}
