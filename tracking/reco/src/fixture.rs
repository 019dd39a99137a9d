//! The detectors and events that the tests of the stages share.

use std::sync::LazyLock;

use gainsmith_events::{Collisions, Event, Geometry, Particle, Simulated, Simulation};
use gainsmith_formulas::ckf::tables::Tables;
use gainsmith_formulas::track::Hit;
use gainsmith_physics::{Detector, Field, Solenoid};

use crate::{Finder, LayerMaterial, Ntuplet, Physics, Tuner, ckf, rounded_hits, seeding};

pub static UNIFORM: LazyLock<Setup> = LazyLock::new(|| Setup::new(Field::along_z(2.0)));
pub static SOLENOID: LazyLock<Setup> =
    LazyLock::new(|| Setup::new(Field::Solenoid(Solenoid::default())));

/// The built-in silicon tracker in a field, with its tables.
pub struct Setup {
    pub geometry: Geometry,
    pub field: Field,
    pub seeding: seeding::Tables,
    pub ckf: ckf::Tables,
    pub material: LayerMaterial,
}

/// A simulated event.
pub struct Sample {
    pub event: Event,
    pub hits: Vec<Hit>,
    pub particles: Vec<Particle>,
    /// The positions of each particle's hits, from the inside out.
    pub tracks: Vec<Vec<u32>>,
}

impl Setup {
    fn new(field: Field) -> Self {
        let geometry = Geometry::new(Detector::silicon()).expect("layers");
        let tuner = Tuner::new(&geometry, &field).expect("a field");
        let tuning = tuner.from_description(Physics::default()).expect("pixels");
        let seeding = tuning.tables(&geometry).expect("an automaton");
        let (ckf, material) = (tuning.ckf_tables(&geometry, &field), tuning.material(&geometry));
        Self { geometry, field, seeding, ckf, material }
    }

    /// The CKF's tables with the cuts of the first pass.
    pub fn first_pass(&self) -> Tables<'_> {
        let mut tables = self.ckf.view();
        tables.settings.pass = self.seeding.passes[0].ckf;
        tables
    }

    /// Collisions, with noise and lost hits.
    pub fn collisions(&self, pileup: u32) -> Sample {
        let collisions = Collisions { pileup, seed: 7, ..Collisions::default() };
        self.sample(Simulation::new(&self.geometry, &self.field, collisions).event(0))
    }

    /// Pions above 1 GeV, without noise or lost hits.
    pub fn pions(&self, count: usize) -> Sample {
        let clean = Collisions { efficiency: 1.0, noise: 0.0, seed: 7, ..Collisions::default() };
        self.sample(Simulation::new(&self.geometry, &self.field, clean).pions(0, count, 1.0))
    }

    pub fn ntuplets(&self, sample: &Sample) -> Vec<Ntuplet> {
        Finder::new(&self.seeding).find(&sample.hits).expect("no overflow").ntuplets
    }

    /// The pixel hits of each particle that has them on four layers or more, from the outside in.
    pub fn true_ntuplets(&self, sample: &Sample) -> Vec<Vec<u32>> {
        let hit = |at: &u32| &sample.event.hits[*at as usize];
        let mut ntuplets = Vec::from_iter(sample.tracks.iter().map(|track| {
            let pixels = track.iter().rev().filter(|at| self.geometry.is_pixel(hit(at)));
            Vec::from_iter(pixels.copied())
        }));
        let layer = |at: &u32| self.geometry.layer_of(hit(at));
        ntuplets.retain(|hits| hits.chunk_by(|a, b| layer(a) == layer(b)).count() >= 4);
        ntuplets
    }

    fn sample(&self, simulated: Simulated) -> Sample {
        let (event, truth) = (simulated.event().clone(), simulated.truth(&self.geometry));
        let outward = |(mut ids, particle): (Vec<u64>, &Particle)| {
            let hit = |id: u64| &event.hits[id as usize];
            let distance = |id| (self.geometry.position(hit(id)) - particle.vertex).norm();
            ids.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            Vec::from_iter(ids.into_iter().map(|id| id as u32))
        };
        let tracks = truth.tracks().into_iter().zip(truth.particles()).map(outward).collect();
        Sample { hits: rounded_hits(&event), particles: truth.particles().to_vec(), tracks, event }
    }
}

impl Sample {
    /// For each hit, that no earlier pass has used it.
    pub fn none_used(&self) -> Vec<bool> {
        vec![false; self.hits.len()]
    }

    /// The position of the particle that left a hit, or `None` for noise.
    pub fn particle_of(&self, hit: u32) -> Option<usize> {
        self.tracks.iter().position(|track| track.contains(&hit))
    }
}

/// Demands at least 100 outcomes, and that this share of them is true.
#[track_caller]
pub fn assert_share(outcomes: impl IntoIterator<Item = bool>, least: f64) {
    let outcomes = Vec::from_iter(outcomes);
    let (good, all) = (outcomes.iter().filter(|&&is_good| is_good).count(), outcomes.len());
    assert!(all >= 100 && good as f64 >= least * all as f64, "{good} of {all}");
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}
