//! ACTS's bounds of a module as gainsmith's shapes.

use std::f64::consts::PI;

use nalgebra::Vector3;

use crate::{Frame, Shape};

pub(super) const KNOWN: &str = "bounds of a rectangle, trapezoid, disc, annulus or whole cylinder";
/// A wider sector is cut into several trapezoids. Half its angle, rad.
const WIDEST: f64 = 0.2;

/// The surfaces that stand for a module.
pub(super) enum Cover {
    Exact(Frame, Shape),
    Trapezoids(Vec<(Frame, Shape)>),
    Unknown,
}

/// From ACTS's `bounds_type` and its parameters. Those that it does not use are −1.
pub(super) fn cover(kind: u64, parameters: &[f64], frame: Frame) -> Result<Cover, &'static str> {
    let is_whole = |half_angle: f64| half_angle > PI - 1e-5;
    let exact = |shape| Ok(Cover::Exact(frame, shape));
    match (kind, parameters) {
        (6, &[min_u, min_v, max_u, max_v, ..]) if min_u < max_u && min_v < max_v => {
            let origin = frame.origin
                + frame.u * (0.5 * (min_u + max_u))
                + frame.v * (0.5 * (min_v + max_v));
            let shape = Shape::Trapezoid {
                half_u: [0.5 * (max_u - min_u); 2],
                half_v: 0.5 * (max_v - min_v),
            };
            Ok(Cover::Exact(Frame { origin, ..frame }, shape))
        }
        // Older releases have no rotation.
        (7, &[low, high, half_v, 0.0 | -1.0, ..]) if low.min(high) >= 0.0 && half_v > 0.0 => {
            exact(Shape::Trapezoid { half_u: [low, high], half_v })
        }
        (3, &[inner, outer, half_angle, middle, ..])
            if 0.0 <= inner && inner < outer && half_angle > 0.0 =>
        {
            if is_whole(half_angle) {
                return exact(Shape::Disc { inner, outer });
            }
            Ok(sector(frame, [inner, outer], [middle - half_angle, middle + half_angle], [0.0; 2]))
        }
        (11, &[inner, outer, from, to, middle, x, y])
            if x.hypot(y) < inner && inner < outer && from < to && to - from <= 2.0 * PI =>
        {
            Ok(sector(frame, [inner, outer], [middle + from, middle + to], [x, y]))
        }
        (1, &[radius, half_length, half_angle, ..])
            if radius > 0.0 && half_length > 0.0 && is_whole(half_angle) =>
        {
            exact(Shape::Cylinder { radius, half_length })
        }
        (3 | 6 | 7 | 11, _) => Err("the bounds must be positive, in order and unrotated"),
        _ => Ok(Cover::Unknown),
    }
}

/// The angles are about the frame's origin, and the radii about the point `centre`.
fn sector(frame: Frame, radii: [f64; 2], [from, to]: [f64; 2], centre: [f64; 2]) -> Cover {
    let pieces = (0.5 * (to - from) / WIDEST).ceil();
    let half_angle = 0.5 * (to - from) / pieces;
    let piece = |index: usize| {
        let (sin, cos) = (from + (2 * index + 1) as f64 * half_angle).sin_cos();
        let (along, across) =
            (centre[0] * cos + centre[1] * sin, centre[0] * sin - centre[1] * cos);
        let [near, far] = radii.map(|radius| along + (radius * radius - across * across).sqrt());
        let v: Vector3<f64> = frame.u * cos + frame.v * sin;
        let shape = Shape::Trapezoid {
            half_u: [near, far].map(|r| r * half_angle.tan()),
            half_v: 0.5 * (far - near),
        };
        (Frame::with_axes(frame.origin + v * (0.5 * (near + far)), v.cross(&frame.w), v), shape)
    };
    Cover::Trapezoids((0..pieces as usize).map(piece).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Surface;

    #[test]
    fn the_trapezoids_of_a_sector_cover_it_and_no_more() {
        let Ok(Cover::Trapezoids(pieces)) =
            cover(3, &[100.0, 200.0, 0.5, 2.0], Frame::at(Vector3::zeros()))
        else {
            panic!("a sector");
        };
        let covers = |r: f64, phi: f64| {
            let point = Vector3::new(r * phi.cos(), r * phi.sin(), 0.0);
            let mut surfaces = pieces.iter().map(|&(frame, shape)| Surface { id: 0, frame, shape });
            surfaces.any(|surface| surface.contains(&surface.local(&point, &Vector3::z())))
        };
        assert!(covers(103.0, 1.51) && covers(199.0, 2.49) && covers(150.0, 2.0));
        assert!(
            !covers(99.0, 2.0)
                && !covers(205.0, 2.0)
                && !covers(150.0, 1.49)
                && !covers(150.0, 2.51)
        );
    }
}
