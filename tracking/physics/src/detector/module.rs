//! A module: the part of a surface that has material, and where its edges lie.

use std::f64::consts::{FRAC_PI_2, PI};

use nalgebra::{Rotation2, Vector2, Vector3};

use crate::geometry::Bounds;
use crate::state::wrap_angle;
use crate::{Frame, Shape, Surface};

/// The points with which each side of a disc or a cylinder is traced.
const CURVE_POINTS: usize = 16;
/// The arguments of [`Module::local_at`] at the four corners, in order around the module.
const CORNERS: [[f64; 2]; 4] = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];

/// A surface with edges and material, which may measure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Module {
    /// The surface, which places the module and defines its local coordinates.
    pub surface: Surface,
    /// Where the surface's shape lies in the local coordinates.
    pub placement: Placement,
    /// The thickness in radiation lengths.
    pub x0: f64,
    /// The index of the module's sensor among the detector's.
    pub(super) sensor: usize,
}

/// How a shape is moved, turned and cut on its surface. It leaves the local coordinates as they are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The middle of a trapezoid, or the point from which a disc's two radii count, along u and v.
    pub centre: [f64; 2],
    /// How far a trapezoid is turned from u towards v, or the azimuth of the middle of a disc or a cylinder.
    pub angle: f64,
    /// Half the azimuthal extent of a disc or a cylinder about the surface's origin, in radians.
    pub half_angle: f64,
}

impl Placement {
    /// A whole shape about its surface's origin.
    pub(crate) const CENTRED: Self = Self { centre: [0.0; 2], angle: 0.0, half_angle: PI };

    /// Whether a disc or a cylinder goes all the way round.
    pub fn is_whole(&self) -> bool {
        self.half_angle >= PI
    }

    fn holds_azimuth(&self, azimuth: f64) -> bool {
        self.is_whole() || wrap_angle(azimuth - self.angle).abs() <= self.half_angle
    }

    /// The distance from the origin, at this azimuth, to a circle about the centre.
    fn distance_to_circle(&self, radius: f64, azimuth: f64) -> f64 {
        if self.centre == [0.0; 2] {
            return radius;
        }
        let centre = Rotation2::new(-azimuth) * Vector2::from(self.centre);
        centre.x + (radius * radius - centre.y * centre.y).max(0.0).sqrt()
    }
}

impl Module {
    /// The local coordinates of a point of the module. Each of `s` and `t` runs from −1 at one edge to
    /// 1 at the opposite one: `s` along loc0 and `t` along loc1, before a trapezoid is turned.
    pub fn local_at(&self, [s, t]: [f64; 2]) -> Vector2<f64> {
        let Placement { centre, angle, half_angle } = self.placement;
        let between = |[low, high]: [f64; 2], at: f64| 0.5 * (low + high + (high - low) * at);
        match self.surface.shape {
            Shape::Trapezoid { half_u, half_v } => {
                let unturned = Vector2::new(s * between(half_u, t), t * half_v);
                Vector2::from(centre)
                    + if angle == 0.0 { unturned } else { Rotation2::new(angle) * unturned }
            }
            Shape::Disc { inner, outer } => {
                let azimuth = angle + t * half_angle;
                let radii = [inner, outer].map(|r| self.placement.distance_to_circle(r, azimuth));
                Vector2::new(between(radii, s), azimuth)
            }
            Shape::Cylinder { radius, half_length } => {
                Vector2::new((angle + s * half_angle) * radius, t * half_length)
            }
            Shape::Line { radius, half_length } => Vector2::new(s * radius, t * half_length),
        }
    }

    /// The local coordinates of the module's middle.
    pub fn local_middle(&self) -> Vector2<f64> {
        self.local_at([0.0; 2])
    }

    /// The length in mm of a unit of each local coordinate, at its middle. On a disc the second is an angle.
    pub fn local_lengths(&self) -> [f64; 2] {
        let is_disc = matches!(self.surface.shape, Shape::Disc { .. });
        [1.0, if is_disc { self.local_middle()[0].max(1.0) } else { 1.0 }]
    }

    /// The module's middle in global coordinates. The middle of a whole disc or cylinder lies at the azimuth 0.
    pub fn middle(&self) -> Vector3<f64> {
        self.surface.locate(&self.local_middle()).0
    }

    /// The local coordinates of points along the module's edges, in order around it. They include the corners.
    pub fn local_outline(&self) -> impl Iterator<Item = Vector2<f64>> + Clone {
        let steps = match self.surface.shape {
            Shape::Trapezoid { .. } | Shape::Line { .. } => 1,
            Shape::Disc { .. } | Shape::Cylinder { .. } => CURVE_POINTS,
        };
        (0..4 * steps).map(move |point| {
            let [from, to] = [0, 1].map(|k| Vector2::from(CORNERS[(point / steps + k) % 4]));
            self.local_at(from.lerp(&to, (point % steps) as f64 / steps as f64).into())
        })
    }

    /// The least and the greatest loc0 on the module's outline, and then the same for loc1.
    pub fn local_range(&self) -> [[f64; 2]; 2] {
        [0, 1].map(|k| {
            let values = self.local_outline().map(|local| local[k]);
            [values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max)]
        })
    }

    /// The module's outline in global coordinates. A straw has four points on the rim of each end.
    pub fn outline(&self) -> Vec<Vector3<f64>> {
        let Frame { u, v, .. } = self.surface.frame;
        let points = self.local_outline().map(|local| (self.surface.locate(&local).0, local[0]));
        match self.surface.shape {
            Shape::Line { .. } => points.flat_map(|(at, r)| [at + u * r, at + v * r]).collect(),
            _ => points.map(|(at, _)| at).collect(),
        }
    }

    /// Whether a point of the surface lies within the module's edges.
    pub(crate) fn contains(&self, local: &Vector2<f64>) -> bool {
        let placement = &self.placement;
        match self.surface.shape {
            Shape::Trapezoid { half_u: [low, high], half_v } => {
                let mut point = local - Vector2::from(placement.centre);
                if placement.angle != 0.0 {
                    point = Rotation2::new(-placement.angle) * point;
                }
                let half_width = 0.5 * (low + high + (high - low) * point.y / half_v);
                point.y.abs() <= half_v && point.x.abs() <= half_width
            }
            Shape::Disc { inner, outer } => {
                let [near, far] = [inner, outer].map(|r| placement.distance_to_circle(r, local[1]));
                (near..=far).contains(&local[0]) && placement.holds_azimuth(local[1])
            }
            Shape::Cylinder { radius, half_length } => {
                local[1].abs() <= half_length && placement.holds_azimuth(local[0] / radius)
            }
            Shape::Line { radius, half_length } => {
                local[0].abs() <= radius && local[1].abs() <= half_length
            }
        }
    }

    /// An axis-aligned box that holds the whole module.
    pub(crate) fn bounds(&self) -> Bounds {
        let (middle, half) = match self.surface.shape {
            Shape::Trapezoid { .. } => {
                let [u, v] = self.local_range();
                middle_and_half(Vector2::new(u[0], v[0]), Vector2::new(u[1], v[1]), 0.0)
            }
            Shape::Disc { inner, outer } => {
                let offset = Vector2::from(self.placement.centre).norm();
                self.box_of_sector([inner - offset, outer + offset], 0.0)
            }
            Shape::Cylinder { radius, half_length } => self.box_of_sector([radius; 2], half_length),
            Shape::Line { radius, half_length } => {
                (Vector2::zeros(), Vector3::new(radius, radius, half_length))
            }
        };
        let Frame { origin, u, v, w } = self.surface.frame;
        let middle = origin + u * middle.x + v * middle.y;
        let half = u.abs() * half.x + v.abs() * half.y + w.abs() * half.z;
        Bounds { low: middle - half, high: middle + half }
    }

    /// A sector about the origin reaches furthest at its two ends, or where it crosses an axis.
    fn box_of_sector(&self, radii: [f64; 2], half_length: f64) -> (Vector2<f64>, Vector3<f64>) {
        let Placement { angle, half_angle, .. } = self.placement;
        let axes = (0..4).map(|k| f64::from(k) * FRAC_PI_2);
        let crossed = axes.filter(|&azimuth| self.placement.holds_azimuth(azimuth));
        let (mut low, mut high) = (Vector2::repeat(f64::MAX), Vector2::repeat(f64::MIN));
        for azimuth in crossed.chain([angle - half_angle, angle + half_angle]) {
            for point in radii.map(|r| Vector2::new(azimuth.cos(), azimuth.sin()) * r) {
                (low, high) = (low.inf(&point), high.sup(&point));
            }
        }
        middle_and_half(low, high, half_length)
    }
}

/// The middle of a box along u and v, and its half sizes along u, v and w.
fn middle_and_half(
    low: Vector2<f64>,
    high: Vector2<f64>,
    half_length: f64,
) -> (Vector2<f64>, Vector3<f64>) {
    (0.5 * (low + high), (0.5 * (high - low)).push(half_length))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(shape: Shape, placement: Placement) -> Module {
        let (u, v) = (Vector3::new(0.6, 0.8, 0.0), Vector3::new(0.0, 0.0, 1.0));
        let frame = Frame::with_axes(Vector3::new(5.0, -7.0, 90.0), u, v);
        Module { surface: Surface { id: 0, frame, shape }, placement, x0: 0.0, sensor: 0 }
    }

    #[test]
    fn a_trapezoid_widens_along_v() {
        let shape = Shape::Trapezoid { half_u: [1.0, 3.0], half_v: 10.0 };
        let inside = |u, v| module(shape, Placement::CENTRED).contains(&Vector2::new(u, v));
        assert!(inside(2.9, 10.0) && inside(-1.9, 0.0));
        assert!(!inside(1.1, -10.0) && !inside(0.0, 10.1));
    }

    #[test]
    fn the_edges_the_inside_and_the_box_of_every_shape_agree() {
        let placement = Placement { centre: [12.0, -5.0], angle: 2.9, half_angle: 0.7 };
        for shape in [
            Shape::Trapezoid { half_u: [4.0, 9.0], half_v: 20.0 },
            Shape::Disc { inner: 40.0, outer: 90.0 },
            Shape::Cylinder { radius: 30.0, half_length: 50.0 },
        ] {
            let module = module(shape, placement);
            let Bounds { low, high } = module.bounds();
            let steps = [-1.01, -0.999, -0.6, 0.0, 0.34, 0.999, 1.01];
            for [s, t] in steps.into_iter().flat_map(|s| steps.map(|t| [s, t])) {
                let point = module.surface.locate(&module.local_at([s, t])).0;
                let is_inside = module.contains(&module.surface.local(&point, &Vector3::z()));
                assert_eq!(is_inside, s.abs() < 1.0 && t.abs() < 1.0, "{shape:?} at {s}, {t}");
                assert!(!is_inside || (low <= point && point <= high), "{shape:?} at {s}, {t}");
            }
        }
    }
}
