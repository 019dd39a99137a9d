//! Follows a particle from module to module.

use std::f64::consts::PI;

use nalgebra::{Matrix6, Vector3};

use crate::filter::transport;
use crate::material::cross_layer;
use crate::propagator::{starting_tangents, step_to_surface};
use crate::state::index::{QOP, THETA};
use crate::stepper::{Stepper, Tangent};
use crate::{Detector, Failure, Module, Particle, Propagator, Shape, State, Surface};

/// How far a stretch of track may bow from the chord with which the index is searched, mm.
const MAX_SAGITTA: f64 = 1.0;
/// Layers lie further apart the further out they are. So a stretch is at most this long near the
/// origin, in mm, and grows by this share of its distance from there.
const LONGEST: (f64, f64) = (30.0, 0.5);
/// The distance in mm within which a particle is on a module. Overlapping modules in one plane are met at one point.
const TOUCHING: f64 = 1e-5;
/// Bounds the search for a particle that the field holds on the spot.
const MAX_STRETCHES: usize = 100_000;

/// Takes one particle through a detector. The particle meets each module once at most, and ends outside the detector or
/// after half a turn in the field.
#[derive(Clone)]
pub struct Navigator<'a> {
    detector: &'a Detector,
    propagator: Propagator<'a>,
    visited: Vec<usize>,
    turned: f64,
}

impl<'a> Navigator<'a> {
    /// Begins a track.
    pub fn new(detector: &'a Detector, propagator: Propagator<'a>) -> Self {
        Self { detector, propagator, visited: Vec::with_capacity(32), turned: 0.0 }
    }

    /// Moves the particle onto the next module in its way, or returns `None` if it leaves the
    /// detector first. The caller may scatter it between calls.
    pub fn next(&mut self, particle: &mut Particle) -> Result<Option<&'a Module>, Failure> {
        let mut stepper = Stepper::new(self.propagator.field, self.propagator.mass, *particle)?;
        let Some((index, _)) = self.advance(&mut stepper, &mut [])? else { return Ok(None) };
        *particle = stepper.particle;
        Ok(Some(&self.detector.modules()[index]))
    }

    /// Takes a state on the surface `from` through the whole detector, with its covariance and with the mean effect of
    /// each module's material. `visit` gets the index of each module, and the state there before its material. `Ok`
    /// says that the track left the detector.
    pub fn follow(
        mut self,
        from: &Surface,
        seed: &State,
        mut visit: impl FnMut(usize, &State),
    ) -> Result<(), Failure> {
        let (propagator, mut state) = (self.propagator, seed.checked()?.normalised());
        let (mut on, mut x0, mut jacobian) = (from, 0.0, Matrix6::zeros());
        let mut particle = from.to_global(&state.parameters);
        loop {
            let qop_derivative =
                cross_layer(on, x0, propagator.mass, 1.0, &mut particle, &mut state.covariance)?;
            let mut tangents = starting_tangents(on, &particle, state.parameters[THETA])?;
            let mut stepper = Stepper::new(propagator.field, propagator.mass, particle)?;
            let met = self.advance(&mut stepper, propagator.evolving(&mut tangents))?;
            let Some((index, path)) = met else { return Ok(()) };
            let module = &self.detector.modules()[index];
            (on, x0, particle) = (&module.surface, module.x0, stepper.particle);
            state.parameters =
                propagator.bound_parameters(on, &stepper, &tangents, path, &mut jacobian)?;
            jacobian.column_mut(QOP).scale_mut(qop_derivative);
            transport(&mut state.covariance, &jacobian);
            visit(index, &state.checked()?);
        }
    }

    /// Steps onto the next module, and returns its index and the path length to it.
    #[inline(always)]
    fn advance(
        &mut self,
        stepper: &mut Stepper<'a>,
        tangents: &mut [Tangent],
    ) -> Result<Option<(usize, f64)>, Failure> {
        let mut total = 0.0;
        for _ in 0..MAX_STRETCHES {
            if self.detector.is_left_by(&stepper.particle) {
                return Ok(None);
            }
            if self.turned > PI {
                break;
            }
            let (mut ahead, rate) = (*stepper, stepper.turning_rate());
            let longest = LONGEST.0 + LONGEST.1 * stepper.particle.position.norm();
            // The trial step leaves out the tangents, since most stretches are cut short by a module.
            let length = ahead.step((8.0 * MAX_SAGITTA / rate).sqrt().min(longest), &mut [])?;
            let stretch = Stretch { start: &stepper.particle, end: &ahead.particle, length };
            let Some((index, path)) = self.first_module_on(&stretch) else {
                if !tangents.is_empty() {
                    stepper.step(length, tangents)?;
                }
                (*stepper, total) = (ahead, total + length);
                self.turned += length * rate;
                continue;
            };
            total += stepper.step(path, tangents)?;
            total += step_to_surface(stepper, &self.detector.modules()[index].surface, tangents)?;
            self.turned += path * rate;
            self.visited.push(index);
            return Ok(Some((index, total)));
        }
        Err(Failure::Looping)
    }

    fn first_module_on(&self, stretch: &Stretch) -> Option<(usize, f64)> {
        let Stretch { start, end, length } = stretch;
        let bow = (end.direction - start.direction).norm() * length / 6.0;
        let mut first: Option<(usize, f64)> = None;
        self.detector.index().along(&start.position, &end.position, bow, |index| {
            // The module just left is always a candidate, so it is turned away before any geometry.
            if self.visited.last() != Some(&index)
                && let Some(path) = stretch.path_to(&self.detector.modules()[index])
                && first.is_none_or(|(_, nearest)| path < nearest)
                && !self.visited.contains(&index)
            {
                first = Some((index, path));
            }
        });
        first
    }
}

/// The track between the two ends of a step, as the cubic that matches both.
struct Stretch<'a> {
    start: &'a Particle,
    end: &'a Particle,
    length: f64,
}

impl Stretch<'_> {
    /// The path to where this stretch crosses the module within its edges.
    fn path_to(&self, module @ Module { surface, .. }: &Module) -> Option<f64> {
        let (before, after) = (surface.level(self.start), surface.level(self.end));
        let two_sided = matches!(surface.shape, Shape::Trapezoid { .. } | Shape::Disc { .. });
        let mut path = if before.abs() < TOUCHING {
            0.0
        } else if (before < 0.0 && after >= 0.0) || (two_sided && before > 0.0 && after <= 0.0) {
            self.length * before / (before - after)
        } else {
            return None;
        };
        for _ in 0..8 {
            let (position, direction) = self.at(path);
            let rest = surface.path_to(&position, &direction)?;
            if rest.abs() < 1e-2 {
                let local = surface.local(&(position + direction * rest), &direction);
                return module.contains(&local).then_some(path + rest);
            }
            path = (path + rest).clamp(0.0, self.length);
        }
        None
    }

    fn at(&self, path: f64) -> (Vector3<f64>, Vector3<f64>) {
        let Self { start, end, length } = self;
        let (t, chord) = (path / length, (end.position - start.position) * length.recip());
        let quadratic = chord * 3.0 - start.direction * 2.0 - end.direction;
        let cubic = start.direction + end.direction - chord * 2.0;
        let position = start.position + (start.direction + (quadratic + cubic * t) * t) * path;
        (position, start.direction + (quadratic * 2.0 + cubic * (3.0 * t)) * t)
    }
}
