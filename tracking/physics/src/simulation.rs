//! Shoots particles through a detector, smears their hits and filters them.

use std::f64::consts::PI;

use gainsmith_files::{Invalid, Validate};
use nalgebra::{Matrix2, Matrix6, Vector2, Vector3, Vector6};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::material::{Interaction, kept_after_bremsstrahlung};
use crate::state::index::{QOP, THETA};
use crate::units::{DEGREE, MASS_RANGE, MUON_MASS, NANOSECOND};
use crate::{
    Crossing, Detector, Failure, Field, Fitter, Measurement, Navigator, Particle, ParticleKind,
    Projection, Propagator, Resolution, State, Step, Surface,
};

/// The standard deviations of the collision point across and along the beam, mm.
const BEAM_SPOT: [f64; 2] = [0.0125, 55.5];
/// The initial capacity of a track's list of crossings.
const USUAL_CROSSINGS: usize = 20;
/// A detector that gives no usable track in this many tries is taken to give none.
const MAX_ATTEMPTS: usize = 1000;

/// What is shot, and how well it is seeded and measured. A pair is a range from which each track draws a value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gun {
    /// The transverse momentum in GeV, log-uniform.
    pub pt: [f64; 2],
    /// The pseudorapidity, uniform.
    pub eta: [f64; 2],
    /// The mass of the particles in GeV. With the electron's they radiate.
    pub mass: f64,
    /// A factor on the seed's nominal standard deviations, log-uniform.
    pub seed_width: [f64; 2],
    /// How far the seed really lies from the truth, in those standard deviations. Fitters inflate
    /// their seeds, so this is well below 1. Time, which nothing measures, is smeared in full.
    pub seed_error: f64,
    /// A factor on every resolution, log-uniform.
    pub resolution_scale: [f64; 2],
    /// A factor on every thickness, uniform.
    pub material_scale: [f64; 2],
    /// The chance that a crossed sensor gives a hit and not a hole.
    pub efficiency: f64,
    /// The fewest hits of a track. A particle with fewer is shot again.
    pub min_hits: usize,
}

impl Default for Gun {
    fn default() -> Self {
        Self {
            pt: [0.4, 100.0],
            eta: [-3.0, 3.0],
            mass: MUON_MASS,
            seed_width: [0.6, 1.25],
            seed_error: 0.02,
            resolution_scale: [0.8, 1.6],
            material_scale: [0.5, 1.5],
            efficiency: 0.99,
            min_hits: 7,
        }
    }
}

impl Validate for Gun {
    fn validate(&self) -> Result<(), Invalid> {
        let range = |key, [low, high]: [f64; 2], least: f64, most: f64| {
            Invalid::unless_in(key, low, least..=most)?;
            Invalid::unless_in(key, high, low..=most)
        };
        range("pt", self.pt, 0.01, 1e5)?;
        range("eta", self.eta, -8.0, 8.0)?;
        range("seed_width", self.seed_width, 1e-3, 1e3)?;
        range("resolution_scale", self.resolution_scale, 1e-3, 1e3)?;
        range("material_scale", self.material_scale, 0.0, 100.0)?;
        Invalid::unless_in("mass", self.mass, MASS_RANGE)?;
        Invalid::unless_in("seed_error", self.seed_error, 0.0..=10.0)?;
        Invalid::unless_in("efficiency", self.efficiency, 0.01..=1.0)?;
        Invalid::unless_in("min_hits", self.min_hits, 1..=1000)
    }
}

/// A particle from its first hit to its last.
#[derive(Clone, Debug, PartialEq)]
pub struct SimulatedTrack {
    /// The hits, with the holes and the passive material between them.
    pub crossings: Vec<Crossing>,
    /// The exact filter's step on each crossing.
    pub steps: Vec<Step>,
    /// The true parameters at the first and at the last hit.
    pub truth: [Vector6<f64>; 2],
}

/// A gun in a detector in a field.
#[derive(Clone, Copy)]
pub struct Simulator<'a> {
    detector: &'a Detector,
    field: &'a Field,
    gun: Gun,
}

impl<'a> Simulator<'a> {
    /// A simulator for a gun that has passed [`Validate::validate`].
    pub fn new(detector: &'a Detector, field: &'a Field, gun: Gun) -> Self {
        Self { detector, field, gun }
    }

    /// Shoots until a particle leaves enough hits and the exact filter follows it to the last.
    /// `None` if a thousand in a row do not.
    pub fn track(&self, rng: &mut impl Rng) -> Option<SimulatedTrack> {
        (0..MAX_ATTEMPTS).find_map(|_| self.attempt(rng))
    }

    /// The seed of a new particle, on the [perigee](Surface::perigee).
    pub fn shoot_seed(&self, rng: &mut impl Rng) -> State {
        self.seed(&self.shoot(rng), rng)
    }

    fn attempt(&self, rng: &mut impl Rng) -> Option<SimulatedTrack> {
        let perigee = Crossing { surface: Surface::perigee(), x0: 0.0, measurement: None };
        let vertex = self.shoot(rng);
        let mut crossings = Vec::with_capacity(USUAL_CROSSINGS);
        let mut truths = Vec::with_capacity(USUAL_CROSSINGS);
        crossings.push(perigee);
        truths.push(vertex);
        self.follow(perigee.surface.to_global(&vertex), rng, |crossing, truth| {
            crossings.push(crossing);
            truths.push(truth);
        });

        let is_hit = |crossing: &Crossing| crossing.measurement.is_some();
        let first = crossings.iter().position(is_hit)?;
        let last = crossings.iter().rposition(is_hit)?;
        if crossings.iter().filter(|crossing| is_hit(crossing)).count() < self.gun.min_hits {
            return None;
        }
        crossings.truncate(last + 1);
        let fitter = Fitter::new(self.field, self.gun.mass);
        let mut steps = fitter.trace(&self.seed(&vertex, rng), &crossings).ok()?;
        crossings.drain(..first);
        steps.drain(..first);
        steps[0].jacobian = Matrix6::identity();
        Some(SimulatedTrack { crossings, steps, truth: [truths[first], truths[last]] })
    }

    fn shoot(&self, rng: &mut impl Rng) -> Vector6<f64> {
        let theta = 2.0 * (-uniform(self.gun.eta, rng)).exp().atan();
        let charge = if rng.random() { 1.0 } else { -1.0 };
        let qop = charge * theta.sin() / log_uniform(self.gun.pt, rng);
        let [d0, z0] = BEAM_SPOT.map(|sigma| sigma * normal(rng));
        Vector6::new(d0, z0, uniform([-PI, PI], rng), theta, qop, 0.0)
    }

    /// Smears true parameters into a seed. The nominal widths are those of the ACTS examples: 1 mm, 1°, 10 ns, and for
    /// q/p 0.1/GeV in q/pT together with 10%.
    fn seed(&self, truth: &Vector6<f64>, rng: &mut impl Rng) -> State {
        let qop = 0.1 * truth[THETA].sin().hypot(truth[QOP]);
        let sigmas = Vector6::new(1.0, 1.0, DEGREE, DEGREE, qop, 10.0 * NANOSECOND)
            * log_uniform(self.gun.seed_width, rng);
        let errors = Vector6::from_fn(|index, _| {
            normal(rng) * if index < 5 { self.gun.seed_error } else { 1.0 }
        });
        State {
            parameters: truth + sigmas.component_mul(&errors),
            covariance: Matrix6::from_diagonal(&sigmas.map(|s| s * s)),
        }
    }

    /// Reports each crossing with its true parameters, until the particle leaves, loops or stops.
    fn follow(
        &self,
        mut particle: Particle,
        rng: &mut impl Rng,
        mut report: impl FnMut(Crossing, Vector6<f64>),
    ) {
        let sigma_scale = log_uniform(self.gun.resolution_scale, rng);
        let x0_scale = uniform(self.gun.material_scale, rng);
        let mut navigator =
            Navigator::new(self.detector, Propagator::new(self.field, self.gun.mass));
        while let Ok(Some(module)) = navigator.next(&mut particle) {
            let (surface, x0) = (module.surface, module.x0 * x0_scale);
            let truth = surface.to_bound(&particle);
            let measurement = measure(self.detector.resolution(module), sigma_scale, &truth, rng)
                .filter(|_| rng.random::<f64>() < self.gun.efficiency);
            report(Crossing { surface, x0, measurement }, truth);

            if particle.scatter(x0 * surface.obliquity(&particle), self.gun.mass, rng).is_err() {
                break;
            }
        }
    }
}

impl Particle {
    /// Takes the particle through `x0` radiation lengths of silicon, which deflect and slow it at random. An
    /// electron also radiates.
    pub fn scatter(&mut self, x0: f64, mass: f64, rng: &mut impl Rng) -> Result<(), Failure> {
        let effect = Interaction::new(x0, self.qop, mass, 1.0)?;
        let sideways = Vector3::z().cross(&self.direction).normalize();
        let kick = sideways * normal(rng) + sideways.cross(&self.direction) * normal(rng);
        self.direction = (self.direction + kick * effect.angle_variance.sqrt()).normalize();
        self.qop = effect.qop + effect.qop_variance.sqrt() * normal(rng);
        if ParticleKind::of_mass(mass).radiates() {
            self.qop /= kept_after_bremsstrahlung(x0, rng);
        }
        Ok(())
    }
}

fn measure(
    resolution: Resolution,
    sigma_scale: f64,
    truth: &Vector6<f64>,
    rng: &mut impl Rng,
) -> Option<Measurement> {
    let (projection, sigmas) = match (resolution.loc0, resolution.loc1) {
        (Some(loc0), Some(loc1)) => (Projection::LOCAL, [loc0, loc1]),
        (Some(loc0), None) => (Projection::new(&[(0, 1)])?, [loc0, 0.0]),
        (None, Some(loc1)) => (Projection::new(&[(1, 1)])?, [loc1, 0.0]),
        (None, None) => return None,
    };
    let sigmas = Vector2::from(sigmas) * sigma_scale;
    let value = projection.apply(truth) + sigmas.map(|sigma| sigma * normal(rng));
    let covariance = Matrix2::from_diagonal(&sigmas.component_mul(&sigmas));
    Some(Measurement::new(projection, value, covariance))
}

fn normal(rng: &mut impl Rng) -> f64 {
    rng.sample(StandardNormal)
}

fn uniform([low, high]: [f64; 2], rng: &mut impl Rng) -> f64 {
    low + (high - low) * rng.random::<f64>()
}

fn log_uniform(range: [f64; 2], rng: &mut impl Rng) -> f64 {
    uniform(range.map(f64::ln), rng).exp()
}
