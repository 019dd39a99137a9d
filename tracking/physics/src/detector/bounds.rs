//! ACTS's bounds of a module as gainsmith's shapes.

use std::f64::consts::PI;

use nalgebra::{Rotation2, Vector2};

use super::Placement;
use crate::Shape;

/// ACTS's `SurfaceBounds::BoundsType`, in the order of its numbers.
const NAMES: [&str; 13] = [
    "a cone",
    "a cylinder",
    "a diamond",
    "a disc",
    "an ellipse",
    "a line",
    "a rectangle",
    "a trapezoid",
    "a triangle",
    "a trapezoid on a disc",
    "a polygon",
    "an annulus",
    "a plane without bounds",
];
const TAKEN: &str =
    "gainsmith takes only rectangles, trapezoids, discs, sectors, annuli, cylinders and lines";
const CYLINDER: u64 = 1;
const DISC: u64 = 3;
const LINE: u64 = 5;
const RECTANGLE: u64 = 6;
const TRAPEZOID: u64 = 7;
const ANNULUS: u64 = 11;
/// The value that ACTS writes for a parameter that the bounds do not have, or did not have in that release.
pub(super) const UNUSED: f64 = -1.0;

/// The shape of a `bounds_type` with these parameters, or why it has none.
pub(super) fn shape(kind: u64, parameters: [f64; 7]) -> Result<(Shape, Placement), String> {
    let name = NAMES.get(kind as usize).unwrap_or(&"an unknown shape");
    let or_zero = |parameter: f64| if parameter == UNUSED { 0.0 } else { parameter };
    match (kind, parameters) {
        (RECTANGLE, [min_u, min_v, max_u, max_v, ..]) if min_u < max_u && min_v < max_v => {
            let (half_u, half_v) = ([0.5 * (max_u - min_u); 2], 0.5 * (max_v - min_v));
            let centre = [0.5 * (min_u + max_u), 0.5 * (min_v + max_v)];
            Ok((Shape::Trapezoid { half_u, half_v }, Placement { centre, ..Placement::CENTRED }))
        }
        // ACTS turns the point by this angle, which turns the trapezoid the other way.
        (TRAPEZOID, [low, high, half_v, turn, ..]) if low.min(high) >= 0.0 && half_v > 0.0 => {
            let placement = Placement { angle: 0.0 - or_zero(turn), ..Placement::CENTRED };
            Ok((Shape::Trapezoid { half_u: [low, high], half_v }, placement))
        }
        (DISC, [inner, outer, half_angle, middle, ..])
            if 0.0 <= inner && inner < outer && half_angle > 0.0 =>
        {
            Ok((Shape::Disc { inner, outer }, sector(middle, half_angle)))
        }
        // The two angles and the centre of the radii are given before the turn by the average φ.
        (ANNULUS, [inner, outer, from, to, average, x, y])
            if x.hypot(y) <= inner && inner < outer && from < to =>
        {
            let centre = (Rotation2::new(average) * Vector2::new(x, y)).into();
            let sector = sector(average + 0.5 * (from + to), 0.5 * (to - from));
            Ok((Shape::Disc { inner, outer }, Placement { centre, ..sector }))
        }
        (CYLINDER, [.., first_bevel, second_bevel, _])
            if or_zero(first_bevel) != 0.0 && or_zero(second_bevel) != 0.0 =>
        {
            Err("this cylinder has bevelled ends, which gainsmith does not take".into())
        }
        (CYLINDER, [radius, half_length, half_angle, middle, ..])
            if radius > 0.0 && half_length > 0.0 && half_angle > 0.0 =>
        {
            Ok((Shape::Cylinder { radius, half_length }, sector(middle, half_angle)))
        }
        (LINE, [radius, half_length, ..]) if radius > 0.0 && half_length > 0.0 => {
            Ok((Shape::Line { radius, half_length }, Placement::CENTRED))
        }
        (ANNULUS, _) => {
            Err("the bounds of an annulus must be in order, and its inner circle must \
                             lie around the surface's origin"
                .into())
        }
        (CYLINDER | DISC | LINE | RECTANGLE | TRAPEZOID, _) => {
            Err(format!("the bounds of {name} must be positive and in order"))
        }
        _ => Err(format!("this module is {name} (`bounds_type` {kind}), and {TAKEN}")),
    }
}

/// The same for bounds as ACTS's JSON names them.
pub(super) fn named_shape(name: &str, values: &[f64]) -> Result<(Shape, Placement), String> {
    let kind = match name.strip_suffix("Bounds") {
        Some("Cylinder") => CYLINDER,
        Some("Radial") => DISC,
        Some("Line") => LINE,
        Some("Rectangle") => RECTANGLE,
        Some("Trapezoid") => TRAPEZOID,
        Some("Annulus") => ANNULUS,
        _ => return Err(format!("its bounds are `{name}`, and {TAKEN}")),
    };
    if kind == ANNULUS && values.len() < needed_parameters(kind) {
        return Err("the bounds of an annulus need seven values".into());
    }
    shape(kind, std::array::from_fn(|at| values.get(at).copied().unwrap_or(UNUSED)))
}

/// The number of parameters that a `bounds_type` requires.
pub(super) fn needed_parameters(kind: u64) -> usize {
    if kind == ANNULUS { 7 } else { 4 }
}

/// Places a sector. One that is within rounding of a full turn is whole, since files give π as a float.
fn sector(angle: f64, half_angle: f64) -> Placement {
    if half_angle > PI - 1e-5 {
        return Placement::CENTRED;
    }
    Placement { angle, half_angle, ..Placement::CENTRED }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Frame, Module, Surface, Vector3};

    /// Whether bounds of this kind hold each of these local points.
    fn holds<const N: usize>(kind: u64, given: &[f64], points: [[f64; 2]; N]) -> [bool; N] {
        let parameters = std::array::from_fn(|k| *given.get(k).unwrap_or(&UNUSED));
        let (shape, placement) = shape(kind, parameters).unwrap();
        let surface = Surface { id: 0, frame: Frame::at(Vector3::zeros()), shape };
        points.map(|at| Module { surface, placement, x0: 0.0, sensor: 0 }.contains(&at.into()))
    }

    #[test]
    fn a_rectangle_may_lie_off_its_origin_and_a_trapezoid_may_be_turned() {
        let points = [[1.1, 19.9], [4.9, 10.1], [0.0, 0.0], [3.0, 20.1]];
        assert_eq!(holds(RECTANGLE, &[1.0, 10.0, 5.0, 20.0], points), [true, true, false, false]);
        // A quarter turn takes the point (9, 2.5) to (−2.5, 9), at the wide end.
        let points = [[9.0, 2.5], [-9.0, 2.5], [2.5, 9.0]];
        assert_eq!(holds(TRAPEZOID, &[1.0, 3.0, 10.0, 0.5 * PI], points), [true, false, false]);
        assert_eq!(holds(TRAPEZOID, &[1.0, 3.0, 10.0], points), [false, false, true]);
    }

    #[test]
    fn a_sector_and_a_part_of_a_cylinder_may_lie_across_the_half_turn() {
        let points = [[100.1, 2.51], [199.9, -2.79], [99.9, 3.0], [150.0, 2.49], [150.0, -2.77]];
        assert_eq!(
            holds(DISC, &[100.0, 200.0, 0.5, 3.0], points),
            [true, true, false, false, false]
        );
        let points = [[25.1, 49.0], [-27.9, 0.0], [24.9, 0.0], [30.0, 51.0]];
        assert_eq!(holds(CYLINDER, &[10.0, 50.0, 0.5, 3.0], points), [true, true, false, false]);
    }

    #[test]
    fn the_centre_of_an_annulus_turns_with_its_average_phi() {
        // The centre (10, 0) turns to (0, 10), so at φ = π/2 the radii reach from 110 to 210.
        let up = 0.5 * PI;
        let points =
            [[110.1, up], [209.9, up], [109.9, up], [150.0, up + 0.29], [150.0, up - 0.11]];
        let annulus = [100.0, 200.0, -0.1, 0.3, up, 10.0, 0.0];
        assert_eq!(holds(ANNULUS, &annulus, points), [true, true, false, true, false]);
    }

    #[test]
    fn other_bounds_are_refused_by_name() {
        assert!(shape(2, [1.0; 7]).unwrap_err().contains("a diamond"));
        assert!(shape(CYLINDER, [1.0; 7]).unwrap_err().contains("bevelled"));
    }
}
