//! A surface: its local coordinates, their derivatives, and where a straight line meets it.

use nalgebra::{Vector2, Vector3, Vector6};

use crate::state::index::{PHI, QOP, THETA, TIME};
use crate::state::{Particle, direction_of, wrap_angle};

/// An origin and right-handed orthonormal axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// The point from which local coordinates count.
    pub origin: Vector3<f64>,
    /// The first axis.
    pub u: Vector3<f64>,
    /// The second axis.
    pub v: Vector3<f64>,
    /// u × v: the normal of a plane or disc, the axis of a cylinder or line.
    pub w: Vector3<f64>,
}

impl Frame {
    /// A frame, or `None` unless `u` and `v` are orthonormal to the four digits that a rounded file keeps. The axes are
    /// kept as given, so that a frame that is stored and read is the same frame.
    pub fn new(origin: Vector3<f64>, u: Vector3<f64>, v: Vector3<f64>) -> Option<Self> {
        let defects = [u.norm() - 1.0, v.norm() - 1.0, u.dot(&v)];
        defects.iter().all(|defect| defect.abs() < 1e-4).then(|| Self::with_axes(origin, u, v))
    }

    /// The global axes, moved to `origin`.
    pub fn at(origin: Vector3<f64>) -> Self {
        Self::with_axes(origin, Vector3::x(), Vector3::y())
    }

    pub(crate) fn with_axes(origin: Vector3<f64>, u: Vector3<f64>, v: Vector3<f64>) -> Self {
        Self { origin, u, v, w: u.cross(&v) }
    }

    fn components(&self, vector: &Vector3<f64>) -> Vector3<f64> {
        Vector3::new(self.u.dot(vector), self.v.dot(vector), self.w.dot(vector))
    }

    /// The part of `vector` across `w`.
    fn across(&self, vector: &Vector3<f64>) -> Vector3<f64> {
        vector - self.w * self.w.dot(vector)
    }

    /// The radial and the tangential unit vector at an azimuth.
    fn polar_axes(&self, azimuth: f64) -> (Vector3<f64>, Vector3<f64>) {
        let (sin, cos) = azimuth.sin_cos();
        (self.u * cos + self.v * sin, self.v * cos - self.u * sin)
    }
}

/// The kind and extent of a surface, in mm. Local coordinates are those of ACTS.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Shape {
    /// A plane with (loc0, loc1) along (u, v), whose half width goes from `half_u[0]` at −`half_v`
    /// to `half_u[1]` at +`half_v`. Equal widths make a rectangle.
    Trapezoid { half_u: [f64; 2], half_v: f64 },
    /// A ring with (loc0, loc1) = (r, φ).
    Disc { inner: f64, outer: f64 },
    /// A cylinder with (loc0, loc1) = (radius·φ, z). A track meets it on its way out.
    Cylinder { radius: f64, half_length: f64 },
    /// A straw's wire or the beam line, met at the closest approach. loc0 is the distance, positive
    /// if the track passes on the side of w × direction; loc1 runs along w.
    Line { radius: f64, half_length: f64 },
}

/// A shape placed in space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    /// A label, such as an ACTS geometry identifier.
    pub id: u64,
    /// The position and the orientation of the surface.
    pub frame: Frame,
    /// The kind and the extent of the surface.
    pub shape: Shape,
}

/// A track nearer to parallel than this has no usable intersection.
const MIN_INCIDENCE: f64 = 1e-9;

impl Surface {
    /// The geometry identifier that ACTS gives a module. `None` if a number has too many bits.
    pub fn acts_id(volume: u64, layer: u64, module: u64) -> Option<u64> {
        (volume < 1 << 8 && layer < 1 << 12 && module < 1 << 20)
            .then_some(volume << 56 | layer << 36 | module << 8)
    }

    /// The z axis, on which seeds are given.
    pub fn perigee() -> Self {
        let shape = Shape::Line { radius: f64::INFINITY, half_length: f64::INFINITY };
        Self { id: 0, frame: Frame::at(Vector3::zeros()), shape }
    }

    /// The particle that these bound parameters describe.
    pub fn to_global(&self, parameters: &Vector6<f64>) -> Particle {
        let direction = direction_of(parameters[PHI], parameters[THETA]);
        let (frame, loc0, loc1) = (&self.frame, parameters[0], parameters[1]);
        let offset = match self.shape {
            Shape::Trapezoid { .. } => frame.u * loc0 + frame.v * loc1,
            Shape::Disc { .. } => frame.polar_axes(loc1).0 * loc0,
            Shape::Cylinder { radius, .. } => {
                frame.polar_axes(loc0 / radius).0 * radius + frame.w * loc1
            }
            Shape::Line { .. } => frame.w.cross(&direction).normalize() * loc0 + frame.w * loc1,
        };
        Particle {
            position: frame.origin + offset,
            direction,
            qop: parameters[QOP],
            time: parameters[TIME],
        }
    }

    /// The bound parameters of a particle that lies on this surface.
    pub fn to_bound(&self, particle: &Particle) -> Vector6<f64> {
        let (local, d) = (self.local(&particle.position, &particle.direction), &particle.direction);
        // atan2 keeps its precision near the poles, where acos does not.
        let theta = d.xy().norm().atan2(d.z);
        Vector6::new(local[0], local[1], d.y.atan2(d.x), theta, particle.qop, particle.time)
    }

    /// The point of these local coordinates, and its derivatives by them. On a line the point lies on the wire.
    pub fn locate(&self, local: &Vector2<f64>) -> (Vector3<f64>, [Vector3<f64>; 2]) {
        let Frame { origin, u, v, w } = self.frame;
        match self.shape {
            Shape::Trapezoid { .. } => (origin + u * local[0] + v * local[1], [u, v]),
            Shape::Disc { .. } => {
                let (radial, round) = self.frame.polar_axes(local[1]);
                (origin + radial * local[0], [radial, round * local[0]])
            }
            Shape::Cylinder { radius, .. } => {
                let (radial, round) = self.frame.polar_axes(local[0] / radius);
                (origin + radial * radius + w * local[1], [round, w])
            }
            Shape::Line { .. } => (origin + w * local[1], [Vector3::zeros(), w]),
        }
    }

    /// The local coordinates of a point. The track's direction matters on a line only.
    pub fn local(&self, position: &Vector3<f64>, direction: &Vector3<f64>) -> Vector2<f64> {
        let offset = position - self.frame.origin;
        let p = self.frame.components(&offset);
        match self.shape {
            Shape::Trapezoid { .. } => p.xy(),
            Shape::Disc { .. } => Vector2::new(p.xy().norm(), p.y.atan2(p.x)),
            Shape::Cylinder { radius, .. } => Vector2::new(radius * p.y.atan2(p.x), p.z),
            Shape::Line { .. } => {
                Vector2::new(self.frame.w.cross(direction).normalize().dot(&offset), p.z)
            }
        }
    }

    /// `a − b`, with every angle taken the short way round.
    pub fn difference(&self, a: &Vector6<f64>, b: &Vector6<f64>) -> Vector6<f64> {
        Vector6::from_fn(|parameter, _| {
            self.wrap_difference(parameter, a[parameter] - b[parameter])
        })
    }

    /// A difference in one parameter, taken the short way round where that parameter is an angle.
    pub(crate) fn wrap_difference(&self, parameter: usize, difference: f64) -> f64 {
        match (self.shape, parameter) {
            (Shape::Cylinder { radius, .. }, 0) => radius * wrap_angle(difference / radius),
            (Shape::Disc { .. }, 1) | (_, PHI) => wrap_angle(difference),
            _ => difference,
        }
    }

    /// The signed length of a straight line to the unbounded surface.
    #[inline]
    pub(crate) fn path_to(&self, position: &Vector3<f64>, direction: &Vector3<f64>) -> Option<f64> {
        let (offset, w) = (position - self.frame.origin, &self.frame.w);
        let ratio = |top: f64, bottom: f64| (bottom.abs() > MIN_INCIDENCE).then(|| top / bottom);
        match self.shape {
            Shape::Trapezoid { .. } | Shape::Disc { .. } => {
                ratio(-w.dot(&offset), w.dot(direction))
            }
            Shape::Line { .. } => {
                let d = self.frame.across(direction);
                ratio(-d.dot(&offset), d.norm_squared())
            }
            Shape::Cylinder { radius, .. } => {
                let (p, d) = (self.frame.across(&offset), self.frame.across(direction));
                let (a, b) = (d.norm_squared(), p.dot(&d));
                let discriminant = b * b - a * (p.norm_squared() - radius * radius);
                ratio(discriminant.sqrt() - b, a).filter(|_| discriminant >= 0.0)
            }
        }
    }

    /// A function of the track that is zero on the surface and changes sign across it.
    #[inline]
    pub(crate) fn level(&self, Particle { position, direction, .. }: &Particle) -> f64 {
        let offset = position - self.frame.origin;
        match self.shape {
            Shape::Trapezoid { .. } | Shape::Disc { .. } => self.frame.w.dot(&offset),
            Shape::Cylinder { radius, .. } => self.frame.across(&offset).norm() - radius,
            Shape::Line { .. } => self.frame.across(&offset).dot(direction),
        }
    }

    /// The gradients of [`Self::level`] in position and in direction.
    pub(crate) fn level_gradient(&self, at: &Particle) -> [Vector3<f64>; 2] {
        let radial = || self.frame.across(&(at.position - self.frame.origin));
        match self.shape {
            Shape::Trapezoid { .. } | Shape::Disc { .. } => [self.frame.w, Vector3::zeros()],
            Shape::Cylinder { .. } => [radial().normalize(), Vector3::zeros()],
            Shape::Line { .. } => [self.frame.across(&at.direction), radial()],
        }
    }

    /// ∂position/∂loc0 and ∂position/∂loc1, which are orthogonal on every shape.
    pub(crate) fn local_axes(&self, at: &Particle) -> [Vector3<f64>; 2] {
        let Frame { origin, u, v, w } = self.frame;
        let radial = || self.frame.across(&(at.position - origin));
        match self.shape {
            Shape::Trapezoid { .. } => [u, v],
            Shape::Disc { .. } => [radial().normalize(), w.cross(&radial())],
            Shape::Cylinder { .. } => [w.cross(&radial()).normalize(), w],
            Shape::Line { .. } => [w.cross(&at.direction).normalize(), w],
        }
    }

    /// How the position moves when the direction turns by `turn` at fixed (loc0, loc1). Only on a
    /// line does it move: the point of closest approach swings round the wire.
    pub(crate) fn swing(&self, at: &Particle, turn: &Vector3<f64>) -> Vector3<f64> {
        let Shape::Line { .. } = self.shape else { return Vector3::zeros() };
        let d = self.frame.across(&at.direction);
        d * (-self.frame.across(&(at.position - self.frame.origin)).dot(turn) / d.norm_squared())
    }

    /// The path through a thin layer over its thickness. A straw's material is given as traversed.
    pub fn obliquity(&self, at: &Particle) -> f64 {
        match self.shape {
            Shape::Line { .. } => 1.0,
            _ => self.level_gradient(at)[0].dot(&at.direction).abs().recip(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use super::*;

    #[test]
    fn the_distance_to_a_line_is_positive_on_the_side_of_w_cross_direction() {
        // Along +x past the z axis: z × x = +y.
        let passing = |y| Particle {
            position: Vector3::new(0.0, y, 7.0),
            direction: Vector3::x(),
            qop: 1.0,
            time: 0.0,
        };
        for y in [-2.0, 3.0] {
            let bound = Surface::perigee().to_bound(&passing(y));
            assert_eq!(bound, Vector6::new(y, 7.0, 0.0, FRAC_PI_2, 1.0, 0.0));
            let position = Surface::perigee().to_global(&bound).position;
            assert!((position - passing(y).position).norm() < 1e-12);
        }
    }

    #[test]
    fn skewed_axes_are_no_frame() {
        assert!(Frame::new(Vector3::zeros(), Vector3::x(), Vector3::new(0.6, 0.8, 0.0)).is_none());
    }
}
