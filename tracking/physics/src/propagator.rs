//! Propagates bound parameters from one surface to another, with the Jacobian.

use std::f64::consts::PI;

use nalgebra::{Matrix6, Vector3, Vector6};

use crate::state::index::{PHI, QOP, THETA, TIME};
use crate::stepper::{Stepper, Tangent};
use crate::{Failure, Field, Particle, Surface};

/// The distance from a surface in mm within which a first-order step, which errs by under a nanometre, ends the way.
const ARRIVED: f64 = 0.01;
/// The largest turn of one step in radians, which keeps the estimated path to the surface good.
const MAX_TURN: f64 = 0.25;
const MAX_STEPS: usize = 10_000;
/// Nearer to the z axis than this, φ and its derivatives have no meaning.
const MIN_SIN_THETA: f64 = 1e-9;

/// Transport through a field in vacuum. Material acts at surfaces, between transports.
#[derive(Clone, Copy, Debug)]
pub struct Propagator<'a> {
    pub(crate) field: &'a Field,
    pub(crate) mass: f64,
}

impl<'a> Propagator<'a> {
    /// A propagator for a particle of unit charge and this mass in GeV.
    pub fn new(field: &'a Field, mass: f64) -> Self {
        Self { field, mass }
    }

    /// The parameters on `to`, ahead or behind, and their derivatives by those on `from`. The
    /// bounds of the surfaces are not looked at: a hit can lie just outside its module.
    pub fn transport(
        &self,
        parameters: &Vector6<f64>,
        from: &Surface,
        to: &Surface,
    ) -> Result<(Vector6<f64>, Matrix6<f64>), Failure> {
        let (start, mut jacobian) = (from.to_global(parameters), Matrix6::zeros());
        let parameters = self.transport_from(start, parameters[THETA], from, to, &mut jacobian)?;
        Ok((parameters, jacobian))
    }

    /// Does [`Self::transport`] for a free particle on `from`, whose direction was given with this θ.
    pub(crate) fn transport_from(
        &self,
        start: Particle,
        theta: f64,
        from: &Surface,
        to: &Surface,
        jacobian: &mut Matrix6<f64>,
    ) -> Result<Vector6<f64>, Failure> {
        let mut tangents = starting_tangents(from, &start, theta)?;
        let mut stepper = Stepper::new(self.field, self.mass, start)?;
        let path = step_to_surface(&mut stepper, to, self.evolving(&mut tangents))?;
        self.bound_parameters(to, &stepper, &tangents, path, jacobian)
    }

    /// The tangents that a step changes. A uniform field leaves a shift of position unchanged.
    pub(crate) fn evolving<'t>(&self, tangents: &'t mut [Tangent; 5]) -> &'t mut [Tangent] {
        &mut tangents[if matches!(self.field, Field::Uniform(_)) { PHI } else { 0 }..]
    }

    /// The parameters and the Jacobian of a particle that has reached a surface by a path of this length.
    #[inline(always)]
    pub(crate) fn bound_parameters(
        &self,
        on: &Surface,
        stepper: &Stepper,
        tangents: &[Tangent; 5],
        path: f64,
        jacobian: &mut Matrix6<f64>,
    ) -> Result<Vector6<f64>, Failure> {
        write_jacobian(on, stepper, tangents, jacobian)?;
        let qop = stepper.particle.qop;
        jacobian[(TIME, QOP)] += path * self.mass * self.mass * qop / stepper.inverse_beta;
        Ok(on.to_bound(&stepper.particle))
    }
}

/// Steps until the particle lies on the surface, and returns the path length.
pub(crate) fn step_to_surface(
    stepper: &mut Stepper,
    to: &Surface,
    tangents: &mut [Tangent],
) -> Result<f64, Failure> {
    let (mut path, mut turned) = (0.0, 0.0);
    for _ in 0..MAX_STEPS {
        let Particle { position, direction, .. } = stepper.particle;
        let (rate, straight) = (stepper.turning_rate(), to.path_to(&position, &direction));
        if let Some(rest) = straight.filter(|rest| rest.abs() < ARRIVED) {
            stepper.nudge(rest, tangents);
            return Ok(path + rest);
        }
        let reach = MAX_TURN / rate;
        let length = match straight {
            Some(length) if length.abs() < reach => corrected_path(stepper, to, length),
            // The surface is so far off that the straight line does not even say which way to go.
            _ if reach.is_finite() => reach,
            _ => return Err(Failure::MissedSurface),
        };
        let taken = stepper.step(length, tangents)?;
        path += taken;
        turned += (taken * rate).abs();
        if turned > PI {
            return Err(Failure::Looping);
        }
    }
    Err(Failure::MissedSurface)
}

/// Corrects a straight-line path for the bend, by aiming along the chord of the arc.
fn corrected_path(stepper: &Stepper, to: &Surface, straight: f64) -> f64 {
    let Particle { position, direction, .. } = stepper.particle;
    let bend = stepper.curvature() * straight;
    let chord = direction * (1.0 - bend.norm_squared() / 6.0) + bend * 0.5;
    let rest = to.path_to(&(position + chord * straight), &(direction + bend));
    straight + rest.filter(|rest| rest.abs() < 0.5 * straight.abs()).unwrap_or(0.0)
}

/// The derivatives of the free particle by loc0, loc1, φ, θ and q/p.
#[inline(always)]
pub(crate) fn starting_tangents(
    from: &Surface,
    start: &Particle,
    theta: f64,
) -> Result<[Tangent; 5], Failure> {
    let d = &start.direction;
    // The sine is negative where an update has carried θ over a pole.
    let sin_theta =
        off_pole(d)? * if (0.0..=PI).contains(&theta) { 1.0 } else { theta.sin().signum() };
    let shifted = |position| Tangent { position, direction: Vector3::zeros(), qop: 0.0 };
    let turned =
        |direction| Tangent { position: from.swing(start, &direction), direction, qop: 0.0 };
    let [along_loc0, along_loc1] = from.local_axes(start);
    Ok([
        shifted(along_loc0),
        shifted(along_loc1),
        turned(Vector3::new(-d.y, d.x, 0.0)),
        turned(Vector3::new(d.x * d.z / sin_theta, d.y * d.z / sin_theta, -sin_theta)),
        Tangent { qop: 1.0, ..shifted(Vector3::zeros()) },
    ])
}

/// Slides each tangent along the track until it lies in the surface, and reads it off in the
/// surface's coordinates.
#[inline(always)]
fn write_jacobian(
    surface: &Surface,
    stepper: &Stepper,
    tangents: &[Tangent; 5],
    jacobian: &mut Matrix6<f64>,
) -> Result<(), Failure> {
    let (end, curvature) = (&stepper.particle, stepper.curvature());
    let d = &end.direction;
    let inverse_sin_theta = off_pole(d)?.recip();
    let by_phi = Vector3::new(-d.y, d.x, 0.0) * (inverse_sin_theta * inverse_sin_theta);
    let by_theta = Vector3::new(d.x * d.z, d.y * d.z, -d.xy().norm_squared()) * inverse_sin_theta;
    let [by_loc0, by_loc1] = surface.local_axes(end).map(|axis| axis * axis.norm_squared().recip());
    let [by_position, by_direction] = surface.level_gradient(end);
    let path_per_level = -(by_position.dot(d) + by_direction.dot(&curvature)).recip();

    for (column, tangent) in tangents.iter().enumerate() {
        let level = by_position.dot(&tangent.position) + by_direction.dot(&tangent.direction);
        let slide = level * path_per_level;
        let (dx, dt) = (tangent.position + d * slide, tangent.direction + curvature * slide);
        jacobian.data.0[column] = [
            by_loc0.dot(&dx),
            by_loc1.dot(&dx),
            by_phi.dot(&dt),
            by_theta.dot(&dt),
            tangent.qop,
            slide * stepper.inverse_beta,
        ];
    }
    jacobian.data.0[TIME] = Vector6::ith(TIME, 1.0).into();
    Ok(())
}

/// sin θ of a direction that has an azimuth.
fn off_pole(direction: &Vector3<f64>) -> Result<f64, Failure> {
    Some(direction.xy().norm()).filter(|&sin| sin > MIN_SIN_THETA).ok_or(Failure::AtPole)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use super::*;
    use crate::units::{MUON_MASS, TESLA};
    use crate::{FieldMap, Frame, Shape, Solenoid};

    const PLANE: Shape = Shape::Trapezoid { half_u: [1.0; 2], half_v: 1.0 };

    fn wall_at(x: f64) -> Surface {
        let frame = Frame::with_axes(Vector3::x() * x, Vector3::y(), Vector3::z());
        Surface { id: 0, frame, shape: PLANE }
    }

    fn to_wall(field: &Field, phi: f64, theta: f64, qop: f64) -> Result<Vector6<f64>, Failure> {
        let parameters = Vector6::new(0.0, 0.0, phi, theta, qop, 0.0);
        let propagator = Propagator::new(field, MUON_MASS);
        Ok(propagator.transport(&parameters, &wall_at(0.0), &wall_at(500.0))?.0)
    }

    #[test]
    fn a_uniform_field_gives_a_helix_and_time_runs_at_beta() {
        let (theta, qop) = (1.0_f64, 2.0);
        let radius = theta.sin() / (qop * 2.0 * TESLA);
        let turn = (500.0 / radius).asin();
        let path = radius * turn / theta.sin();
        let time = path * (MUON_MASS * qop).hypot(1.0);
        let helix =
            Vector6::new(radius * (turn.cos() - 1.0), path * theta.cos(), -turn, theta, qop, time);
        assert!((to_wall(&Field::along_z(2.0), 0.0, theta, qop).unwrap() - helix).norm() < 2e-4);
    }

    #[test]
    fn zero_field_and_zero_qop_give_straight_lines() {
        for (tesla, qop) in [(0.0, 1.0), (2.0, 0.0)] {
            let end = to_wall(&Field::along_z(tesla), 0.3, FRAC_PI_2, qop).unwrap();
            assert!((end[0] - 500.0 * 0.3_f64.tan()).abs() < 1e-9);
        }
    }

    #[test]
    fn lost_tracks_say_why() {
        let (uniform, none) = (Field::along_z(2.0), Field::along_z(0.0));
        let axes = vec![vec![0.0, 400.0], vec![-400.0, 400.0]];
        let short_map = Field::Map(FieldMap::new(axes, [0.0, 2.0].repeat(4)).unwrap());
        assert_eq!(to_wall(&uniform, 0.0, FRAC_PI_2, 10.0), Err(Failure::Looping));
        assert_eq!(to_wall(&none, FRAC_PI_2, FRAC_PI_2, 1.0), Err(Failure::MissedSurface));
        assert_eq!(to_wall(&uniform, 0.0, 0.0, 1.0), Err(Failure::AtPole));
        assert_eq!(to_wall(&short_map, 0.0, FRAC_PI_2, 0.1), Err(Failure::LeftFieldMap));
    }

    #[test]
    fn jacobians_match_finite_differences_between_all_shapes_in_all_fields() {
        let coil = Solenoid { tesla: 3.0, radius: 900.0, length: 1200.0 };
        let map = FieldMap::new(
            vec![vec![0.0, 2e3], vec![-2e3, 2e3]],
            vec![0.0, 3.0, -0.6, 2.5, 0.0, 1.0, 0.9, 0.8],
        );
        let tilted = |origin: [f64; 3], angles: [f64; 3]| {
            let rotation = nalgebra::Rotation3::new(Vector3::from(angles));
            Frame::with_axes(origin.into(), rotation * Vector3::x(), rotation * Vector3::y())
        };
        let surfaces = |scale: f64| {
            let centre = [300.0 * scale, 100.0 * scale, 250.0 * scale];
            [
                (tilted(centre, [0.3, 1.0, 0.2]), PLANE),
                (
                    tilted([0.0, 0.0, 250.0 * scale], [0.05, 0.0, 0.0]),
                    Shape::Disc { inner: 0.0, outer: 1.0 },
                ),
                (
                    tilted([0.0; 3], [0.02, 0.01, 0.0]),
                    Shape::Cylinder { radius: 320.0 * scale, half_length: 1.0 },
                ),
                (tilted(centre, [0.2, -0.1, 0.0]), Shape::Line { radius: 1.0, half_length: 1.0 }),
            ]
            .map(|(frame, shape)| Surface { id: 0, frame, shape })
        };
        for field in [Field::along_z(2.0), Field::Solenoid(coil), Field::Map(map.unwrap())] {
            let propagator = Propagator::new(&field, 0.5);
            for (from, to) in
                surfaces(0.3).iter().flat_map(|from| surfaces(1.5).map(|to| (from, to)))
            {
                let seed = Vector6::new(9.0, 5.0, 0.4, 0.9, 0.8, 0.0);
                let (start, _) = propagator.transport(&seed, &Surface::perigee(), from).unwrap();
                let (_, jacobian) = propagator.transport(&start, from, &to).unwrap();
                for column in 0..6 {
                    let moved = |by| {
                        let start = start + Vector6::ith(column, by);
                        propagator.transport(&start, from, &to).unwrap().0
                    };
                    let numerical = to.difference(&moved(1e-4), &moved(-1e-4)) / 2e-4;
                    let error = (numerical - jacobian.column(column)).abs();
                    let allowed = numerical.abs() * 1e-4
                        + Vector6::new(1e-4, 1e-4, 2e-7, 2e-7, 1e-9, 1e-4)
                            * numerical.amax().max(1.0);
                    assert!(
                        error < allowed,
                        "{from:?} to {to:?}, column {column}: {numerical} {jacobian}"
                    );
                }
            }
        }
    }
}
