//! Collisions in any detector and field.

mod collisions;
mod forward;
mod writer;

use gainsmith_physics::{Field, Navigator, Propagator, Vector3};
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

pub use self::collisions::{BeamSpot, Collisions};
use self::collisions::{Born, normal};
pub use self::forward::ForwardGun;
use crate::geometry::volume_and_layer;
use crate::truth::Link;
use crate::{Event, Geometry, Hit, Truth};

/// Silicon's radiation length over its nuclear interaction length.
const INTERACTIONS_PER_X0: f64 = 0.2;

/// Makes events. A seed and an event's number give the same event on any number of threads.
#[derive(Clone, Copy)]
pub struct Simulation<'a> {
    geometry: &'a Geometry,
    field: &'a Field,
    collisions: Collisions,
}

/// An event with all that is known of it.
#[derive(Clone, Debug)]
pub struct Simulated {
    event: Event,
    particles: Vec<Born>,
    /// One for each hit.
    causes: Vec<Cause>,
}

/// What left a hit.
#[derive(Clone, Copy, Debug)]
struct Cause {
    /// `None` is noise.
    particle: Option<u32>,
    /// Its count along the particle's way.
    index: u32,
    before: gainsmith_physics::Particle,
}

impl<'a> Simulation<'a> {
    /// The collisions should have passed their validation.
    pub fn new(geometry: &'a Geometry, field: &'a Field, collisions: Collisions) -> Self {
        Self { geometry, field, collisions }
    }

    /// The event of this number.
    pub fn event(&self, number: u64) -> Simulated {
        self.record(number, self.collisions.particles(&mut self.rng(number, 0)))
    }

    /// An event of so many single pions above this pT, each from its own vertex: a sample to tune on.
    pub fn pions(&self, number: u64, count: usize, min_pt: f64) -> Simulated {
        self.record(number, self.collisions.pions(count, min_pt, &mut self.rng(number, 0)))
    }

    fn record(&self, number: u64, particles: Vec<Born>) -> Simulated {
        let follow = |(index, born)| {
            self.follow(index as u32, born, &mut self.rng(number, 2 + index as u64))
        };
        let mut hits: Vec<_> = particles.par_iter().enumerate().flat_map_iter(follow).collect();
        let mut rng = self.rng(number, 1);
        let noise = (self.collisions.noise * hits.len() as f64).round() as usize;
        let modules =
            Vec::from_iter((0..noise).map(|_| hits[rng.random_range(0..hits.len())].0.module));
        hits.extend(modules.into_iter().map(|module| self.noise(module, &mut rng)));
        self.numbered(number, particles, hits)
    }

    fn numbered(
        &self,
        number: u64,
        particles: Vec<Born>,
        mut hits: Vec<(Hit, Cause)>,
    ) -> Simulated {
        // By place, so that the order tells nothing of the particles.
        hits.sort_by(|(a, _), (b, _)| {
            self.geometry
                .id_of(a.module)
                .cmp(&self.geometry.id_of(b.module))
                .then(a.local[0].total_cmp(&b.local[0]))
                .then(a.local[1].total_cmp(&b.local[1]))
        });
        let (hits, causes) =
            hits.into_iter().zip(0..).map(|((hit, cause), id)| (Hit { id, ..hit }, cause)).unzip();
        Simulated { event: Event { number, hits }, particles, causes }
    }

    /// The hits of a particle until it leaves, loops, stops, or is lost in a nucleus.
    fn follow(&self, number: u32, born: &Born, rng: &mut impl Rng) -> Vec<(Hit, Cause)> {
        let (detector, mass, mut particle) =
            (self.geometry.detector(), born.particle.mass, born.start());
        let (mut navigator, mut hits) =
            (Navigator::new(detector, Propagator::new(self.field, mass)), Vec::new());
        while let Ok(Some(module)) = navigator.next(&mut particle) {
            let index =
                detector.modules().element_offset(module).expect("one of its modules") as u32;
            let (variance, truth) =
                (self.geometry.variances(index), module.surface.to_bound(&particle));
            if variance != [0.0; 2] && rng.random::<f64>() < self.collisions.efficiency {
                let local = [0, 1].map(|k| {
                    if variance[k] > 0.0 {
                        truth[k] + variance[k].sqrt() * normal(rng)
                    } else {
                        0.0
                    }
                });
                let cause =
                    Cause { particle: Some(number), index: hits.len() as u32, before: particle };
                hits.push((Hit { id: 0, module: index, local, variance }, cause));
            }
            let x0 = module.x0 * module.surface.obliquity(&particle);
            if rng.random::<f64>() < INTERACTIONS_PER_X0 * x0
                || particle.scatter(x0, mass, rng).is_err()
            {
                break;
            }
        }
        hits
    }

    /// A hit anywhere on a module.
    fn noise(&self, module: u32, rng: &mut impl Rng) -> (Hit, Cause) {
        let (place, variance) =
            ([(); 2].map(|()| rng.random_range(-1.0..1.0)), self.geometry.variances(module));
        let local = self.geometry.detector().modules()[module as usize].local_at(place);
        let hit = Hit {
            id: 0,
            module,
            local: [0, 1].map(|k| if variance[k] > 0.0 { local[k] } else { 0.0 }),
            variance,
        };
        let before = gainsmith_physics::Particle {
            position: self.geometry.position(&hit),
            direction: Vector3::zeros(),
            qop: 1.0,
            time: 0.0,
        };
        (hit, Cause { particle: None, index: 0, before })
    }

    fn rng(&self, event: u64, stream: u64) -> ChaCha8Rng {
        let mut key = [0; 32];
        key[..16]
            .copy_from_slice([self.collisions.seed, event].map(u64::to_le_bytes).as_flattened());
        let mut rng = ChaCha8Rng::from_seed(key);
        rng.set_stream(stream);
        rng
    }
}

impl Simulated {
    /// What the detector measured.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// What happened, in the geometry that it was simulated in.
    pub fn truth(&self, geometry: &Geometry) -> Truth {
        let link = |(hit, cause): (&Hit, &Cause)| Link {
            hit: hit.id,
            particle: cause.particle,
            layer: volume_and_layer(geometry.id_of(hit.module)),
            is_pixel: geometry.is_pixel(hit),
            weight: None,
        };
        let particles = self.particles.iter().map(|born| born.particle).collect();
        let side = |(hit, Cause { before, .. }): (&Hit, &Cause)| {
            Some((hit.id, geometry.side(hit.module, &before.position, &before.direction)?))
        };
        let hits = self.event.hits.iter().zip(&self.causes);
        let mut truth = Truth::new(particles, hits.clone().map(link).collect(), Vec::new());
        truth.sides = hits.filter_map(side).collect();
        truth
    }
}
