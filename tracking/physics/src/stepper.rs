//! One adaptive step of the equation of motion, and of its derivatives.
//!
//! With s the path length, the direction T obeys dT/ds = (q/p) T × B. The integrator is the
//! fourth-order Runge–Kutta–Nyström scheme, whose two middle stages share one field lookup.

use nalgebra::Vector3;

use crate::field::Sample;
use crate::{Failure, Field, Particle};

/// The estimated error in position that one step may make, mm. The estimate is of one order
/// lower than the step, whose real error is far smaller.
const TOLERANCE: f64 = 2e-3;
/// A track that cannot take a step this long has reached the edge of the map, mm.
const SHORTEST_STEP: f64 = 1e-3;

/// The derivative of a particle's position and direction by one starting parameter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tangent {
    pub position: Vector3<f64>,
    pub direction: Vector3<f64>,
    /// The derivative of q/p: 1 if the starting parameter is q/p, and otherwise 0.
    pub qop: f64,
}

/// A particle on its way through a field.
#[derive(Clone, Copy)]
pub(crate) struct Stepper<'a> {
    field: &'a Field,
    here: Sample,
    /// The time for each unit of path, dt/ds.
    pub inverse_beta: f64,
    pub particle: Particle,
}

impl<'a> Stepper<'a> {
    #[inline(always)]
    pub fn new(field: &'a Field, mass: f64, particle: Particle) -> Result<Self, Failure> {
        let here = field.sample(&particle.position).ok_or(Failure::LeftFieldMap)?;
        let inverse_beta = (1.0 + (mass * particle.qop).powi(2)).sqrt();
        Ok(Self { field, here, inverse_beta, particle })
    }

    /// The change of the direction along the path, dT/ds.
    pub fn curvature(&self) -> Vector3<f64> {
        self.particle.direction.cross(&self.here.value) * self.particle.qop
    }

    /// The angle by which the direction turns around the field, per mm.
    pub fn turning_rate(&self) -> f64 {
        self.here.value.norm() * self.particle.qop.abs()
    }

    /// Advances by `length`, which may be negative, or by less if accuracy demands it. Returns the
    /// length taken.
    pub fn step(&mut self, length: f64, tangents: &mut [Tangent]) -> Result<f64, Failure> {
        match self.field {
            Field::Uniform(_) => self.step_in::<true>(length, tangents),
            _ => self.step_in::<false>(length, tangents),
        }
    }

    /// Advances to first order, for the last hundredth of a millimetre.
    pub fn nudge(&mut self, length: f64, tangents: &mut [Tangent]) {
        let Particle { direction, qop, .. } = self.particle;
        for tangent in tangents {
            tangent.position += tangent.direction * length;
            tangent.direction += (tangent.direction * qop + direction * tangent.qop)
                .cross(&self.here.value)
                * length;
        }
        self.particle.position += direction * length;
        self.particle.direction += self.curvature() * length;
        self.particle.time += length * self.inverse_beta;
    }

    /// Does [`Self::step`]. It is compiled twice, so that a uniform field pays for no lookup and no gradient.
    fn step_in<const UNIFORM: bool>(
        &mut self,
        length: f64,
        tangents: &mut [Tangent],
    ) -> Result<f64, Failure> {
        let mut h = length;
        loop {
            let shortest = h.abs() <= SHORTEST_STEP || !h.is_finite();
            let shrink = match self.stages::<UNIFORM>(h) {
                Some(stages) if stages.error() <= TOLERANCE || shortest => {
                    self.accept::<UNIFORM>(&stages, tangents);
                    return Ok(h);
                }
                Some(stages) => (0.9 * (TOLERANCE / stages.error()).sqrt().sqrt()).max(0.2),
                None if shortest => return Err(Failure::LeftFieldMap),
                None => 0.5,
            };
            h *= shrink;
        }
    }

    #[inline]
    fn stages<const UNIFORM: bool>(&self, h: f64) -> Option<Stages> {
        let field_at =
            |position| if UNIFORM { Some(self.here) } else { self.field.sample(&position) };
        let Particle { position, direction: t1, qop, .. } = self.particle;
        let k1 = self.curvature();
        let middle = field_at(position + t1 * (h / 2.0) + k1 * (h * h / 8.0))?;
        let t2 = t1 + k1 * (h / 2.0);
        let k2 = t2.cross(&middle.value) * qop;
        let t3 = t1 + k2 * (h / 2.0);
        let k3 = t3.cross(&middle.value) * qop;
        let end = field_at(position + t1 * h + k3 * (h * h / 2.0))?;
        let t4 = t1 + k3 * h;
        let k4 = t4.cross(&end.value) * qop;
        Some(Stages { h, middle, end, directions: [t1, t2, t3, t4], slopes: [k1, k2, k3, k4] })
    }

    #[inline]
    fn accept<const UNIFORM: bool>(&mut self, stages: &Stages, tangents: &mut [Tangent]) {
        let Stages { h, ref middle, ref end, directions: ref t, ref slopes } = *stages;
        let qop = self.particle.qop;
        for tangent in tangents {
            let Tangent { position: dx, direction: dt, qop: dqop } = *tangent;
            // Each stage's slope, differentiated through its direction, its position and q/p.
            let slope = |field: &Sample, t: &Vector3<f64>, dx: Vector3<f64>, dt: Vector3<f64>| {
                let slope = (dt * qop + t * dqop).cross(&field.value);
                if UNIFORM { slope } else { slope + t.cross(&(field.gradient * dx)) * qop }
            };
            let k1 = slope(&self.here, &t[0], dx, dt);
            let halfway = dx + dt * (h / 2.0) + k1 * (h * h / 8.0);
            let k2 = slope(middle, &t[1], halfway, dt + k1 * (h / 2.0));
            let k3 = slope(middle, &t[2], halfway, dt + k2 * (h / 2.0));
            let k4 = slope(end, &t[3], dx + dt * h + k3 * (h * h / 2.0), dt + k3 * h);
            advance(&mut tangent.position, &mut tangent.direction, h, &[k1, k2, k3, k4]);
        }
        advance(&mut self.particle.position, &mut self.particle.direction, h, slopes);
        self.particle.direction *= self.particle.direction.norm().recip();
        self.particle.time += h * self.inverse_beta;
        self.here = *end;
    }
}

struct Stages {
    h: f64,
    middle: Sample,
    end: Sample,
    directions: [Vector3<f64>; 4],
    slopes: [Vector3<f64>; 4],
}

impl Stages {
    fn error(&self) -> f64 {
        let [k1, k2, k3, k4] = &self.slopes;
        self.h * self.h * (k1 - k2 - k3 + k4).abs().sum()
    }
}

#[inline]
fn advance(
    position: &mut Vector3<f64>,
    direction: &mut Vector3<f64>,
    h: f64,
    k: &[Vector3<f64>; 4],
) {
    *position += *direction * h + (k[0] + k[1] + k[2]) * (h * h / 6.0);
    *direction += (k[0] + (k[1] + k[2]) * 2.0 + k[3]) * (h / 6.0);
}
