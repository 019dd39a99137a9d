//! Collisions in any detector and field.

mod collisions;
mod forward;
mod generated;
mod passage;
mod secondaries;
mod writer;

use std::collections::BTreeSet;

use gainsmith_physics::{Field, Vector3};
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use self::collisions::normal;
pub use self::collisions::{BeamSpot, Collisions};
pub use self::forward::ForwardGun;
use self::generated::Generated;
use crate::geometry::volume_and_layer;
use crate::truth::Link;
use crate::{Event, Geometry, Hit, Truth};

impl Hit {
    /// A hit without an id, drawn around the true place on its module.
    pub fn smeared(module: u32, truth: [f64; 2], variance: [f64; 2], rng: &mut impl Rng) -> Self {
        Self::measured(module, variance, |k| truth[k] + variance[k].sqrt() * normal(rng))
    }
}

/// Makes events. A seed and an event's number give the same event on any number of threads.
#[derive(Clone, Copy)]
pub struct Simulation<'a> {
    geometry: &'a Geometry,
    field: &'a Field,
    collisions: Collisions,
    /// The modules that are dead besides those of `collisions`.
    dead: &'a BTreeSet<u32>,
}

/// An event with all that is known of it.
#[derive(Clone, Debug)]
pub struct Simulated {
    event: Event,
    particles: Vec<Generated>,
    /// The true hit behind each of the event's hits.
    true_hits: Vec<TrueHit>,
}

/// The particle that left a hit, and its state before the module's material.
#[derive(Clone, Copy, Debug)]
struct TrueHit {
    /// The index of the particle, or `None` for noise.
    particle: Option<u32>,
    /// The number of the particle's earlier hits.
    index: u32,
    before: gainsmith_physics::Particle,
}

impl<'a> Simulation<'a> {
    /// A simulation of collisions that have passed their validation.
    pub fn new(geometry: &'a Geometry, field: &'a Field, collisions: Collisions) -> Self {
        Self { geometry, field, collisions, dead: const { &BTreeSet::new() } }
    }

    /// The simulation in which these modules give no hits.
    pub fn with_dead_modules(self, dead: &'a BTreeSet<u32>) -> Self {
        Self { dead, ..self }
    }

    /// The event of this number.
    pub fn event(&self, number: u64) -> Simulated {
        self.record(number, self.collisions.particles(&mut self.rng(number, 0)))
    }

    /// An event of `count` single pions above this pT, each from a different vertex: a sample to tune on.
    pub fn pions(&self, number: u64, count: usize, min_pt: f64) -> Simulated {
        self.record(number, self.collisions.pions(count, min_pt, &mut self.rng(number, 0)))
    }

    /// The same of pions that are born on the way out, and pass the beam within `max_d0`.
    pub fn displaced_pions(
        &self,
        number: u64,
        count: usize,
        min_pt: f64,
        max_d0: f64,
    ) -> Simulated {
        let rng = &mut self.rng(number, 0);
        self.record(number, self.collisions.displaced_pions(count, min_pt, max_d0, rng))
    }

    /// These particles with their descendants, and the hits of all.
    fn follow(
        &self,
        number: u64,
        primaries: Vec<Generated>,
    ) -> (Vec<Generated>, Vec<(Hit, TrueHit)>) {
        let follow =
            |(index, primary)| self.follow_family(primary, &mut self.rng(number, 2 + index as u64));
        let (mut particles, mut hits) = (Vec::new(), Vec::new());
        for family in primaries.into_par_iter().enumerate().map(follow).collect::<Vec<_>>() {
            let renumbered = |truth: TrueHit| TrueHit {
                particle: truth.particle.map(|at| at + particles.len() as u32),
                ..truth
            };
            hits.extend(family.hits.into_iter().map(|(hit, truth)| (hit, renumbered(truth))));
            particles.extend(family.particles);
        }
        if self.collisions.dead + self.collisions.shift > 0.0 || !self.dead.is_empty() {
            hits.retain_mut(|(hit, _)| self.wear(hit));
        }
        (particles, hits)
    }

    fn record(&self, number: u64, primaries: Vec<Generated>) -> Simulated {
        let ((particles, mut hits), mut rng) =
            (self.follow(number, primaries), self.rng(number, 1));
        let noise = (self.collisions.noise * hits.len() as f64).round() as usize;
        let modules =
            Vec::from_iter((0..noise).map(|_| hits[rng.random_range(0..hits.len())].0.module));
        hits.extend(modules.into_iter().map(|module| self.noise(module, &mut rng)));
        self.numbered(number, particles, hits)
    }

    fn numbered(
        &self,
        number: u64,
        particles: Vec<Generated>,
        mut hits: Vec<(Hit, TrueHit)>,
    ) -> Simulated {
        // The hits are sorted by place, so that their order tells nothing of the particles.
        hits.par_sort_by(|(a, _), (b, _)| {
            let by_module = self.geometry.id_of(a.module).cmp(&self.geometry.id_of(b.module));
            by_module
                .then(a.local[0].total_cmp(&b.local[0]))
                .then(a.local[1].total_cmp(&b.local[1]))
        });
        let (mut hits, true_hits): (Vec<Hit>, _) = hits.into_iter().unzip();
        hits.iter_mut().zip(0..).for_each(|(hit, id)| hit.id = id);
        Simulated { event: Event { number, hits }, particles, true_hits }
    }

    /// Moves a hit as its module is misaligned. Returns false if that is dead.
    fn wear(&self, hit: &mut Hit) -> bool {
        let Collisions { dead, shift, .. } = self.collisions;
        let rng = &mut ChaCha8Rng::seed_from_u64(self.geometry.id_of(hit.module));
        let levers = self.geometry.module(hit).local_lengths();
        for k in (0..2).filter(|&k| hit.variance[k] > 0.0) {
            hit.local[k] += shift * normal(rng) / levers[k];
        }
        rng.random::<f64>() >= dead && !self.dead.contains(&hit.module)
    }

    /// A hit anywhere on a module.
    fn noise(&self, module: u32, rng: &mut impl Rng) -> (Hit, TrueHit) {
        let place = [(); 2].map(|()| rng.random_range(-1.0..1.0));
        let local = self.geometry.module_at(module).local_at(place);
        let hit = Hit::measured(module, self.geometry.variances(module), |k| local[k]);
        let before = gainsmith_physics::Particle {
            position: self.geometry.position(&hit),
            direction: Vector3::zeros(),
            qop: 1.0,
            time: 0.0,
        };
        (hit, TrueHit { particle: None, index: 0, before })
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

    /// The truth of the event. `geometry` must be the one in which it was simulated.
    pub fn truth(&self, geometry: &Geometry) -> Truth {
        let link = |(hit, true_hit): (&Hit, &TrueHit)| Link {
            hit: hit.id,
            particle: true_hit.particle,
            layer: volume_and_layer(geometry.id_of(hit.module)),
            is_pixel: geometry.is_pixel(hit),
            weight: None,
        };
        let particles = self.particles.iter().map(|generated| generated.particle).collect();
        let side = |(hit, TrueHit { before, .. }): (&Hit, &TrueHit)| {
            Some((hit.id, geometry.side(hit.module, &before.position, &before.direction)?))
        };
        let hits = self.event.hits.iter().zip(&self.true_hits);
        let mut truth = Truth::new(particles, hits.clone().map(link).collect(), Vec::new());
        truth.sides = hits.filter_map(side).collect();
        truth
    }
}
