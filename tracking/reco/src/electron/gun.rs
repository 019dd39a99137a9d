//! Simulates single electrons in a tuning's material, which a detector's description mostly lacks.

use std::f64::consts::PI;

use gainsmith_events::{BeamSpot, Event, Geometry, Hit, Particle};
use gainsmith_physics::units::ELECTRON_MASS;
use gainsmith_physics::{Field, Navigator, Propagator, Vector3};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::LayerMaterial;
use crate::tuning::TrueTrack;

/// The variances that are kept for each layer.
const VARIANCES: usize = 256;
/// Measured material is uncertain, so each track meets up to this factor more or less of it.
const MATERIAL_SPREAD: f64 = 1.4;
/// The chance that a module gives no hit.
const HOLE_RATE: f64 = 0.02;
/// The chance that a track ends on a layer, as one does that a finder has lost there.
const END_RATE: f64 = 0.01;

/// The variances of the hits that events have shown on each layer. ACTS's description of a detector has none.
pub(super) struct Resolutions(Vec<Vec<[f64; 2]>>);

pub(super) struct Gun<'a> {
    pub geometry: &'a Geometry,
    pub field: &'a Field,
    pub material: &'a LayerMaterial,
    pub resolutions: &'a Resolutions,
    pub beam: BeamSpot,
}

impl Resolutions {
    /// A layer without hits takes after its volume.
    pub fn of(geometry: &Geometry, events: &[Event]) -> Self {
        let layers = geometry.layers();
        let mut seen = vec![Vec::new(); layers.len()];
        for hit in events.iter().flat_map(|event| &event.hits) {
            seen[geometry.layer_of(hit)].push(hit.variance);
        }
        let kept = |layer: usize| {
            let is_like = |&other: &usize| match seen[layer][..] {
                [] => layers[other].volume == layers[layer].volume,
                _ => other == layer,
            };
            let all =
                Vec::from_iter((0..layers.len()).filter(is_like).flat_map(|other| &seen[other]));
            all.iter()
                .step_by(all.len().div_ceil(VARIANCES).max(1))
                .map(|&&variance| variance)
                .collect()
        };
        Self((0..layers.len()).map(kept).collect())
    }
}

impl Gun<'_> {
    /// An electron or a positron from the beam spot, with this pT and this |η|.
    pub fn shoot(&self, pt: f64, eta: f64, rng: &mut impl Rng) -> TrueTrack {
        let vertex = self.beam.vertex(rng);
        let [charge, side] = [(); 2].map(|()| if rng.random() { 1.0 } else { -1.0 });
        let (sin, cos) = rng.random_range(-PI..PI).sin_cos();
        let momentum = Vector3::new(cos, sin, side * eta.sinh()) * pt;
        let particle =
            Particle { vertex, momentum, charge, mass: ELECTRON_MASS, hits: 0, collision: 1 };
        let mut hits = Vec::new();
        self.follow(&particle, &mut hits, rng);
        TrueTrack { particle, hits }
    }

    /// Collects the hits until the electron leaves or stops.
    fn follow(&self, born: &Particle, hits: &mut Vec<Hit>, rng: &mut impl Rng) -> Option<()> {
        let Self { geometry, field, material, resolutions, .. } = *self;
        let (direction, qop) = (born.momentum.normalize(), born.charge / born.momentum.norm());
        let mut particle =
            gainsmith_physics::Particle { position: born.vertex, direction, qop, time: 0.0 };
        let (propagator, scale) = (
            Propagator::new(field, ELECTRON_MASS),
            MATERIAL_SPREAD.powf(rng.random_range(-1.0..1.0)),
        );
        if let Some(pipe) = material.beam_pipe {
            let (birth, surface) = (born.surface(), pipe.surface());
            let (there, _) =
                propagator.transport(&birth.to_bound(&particle), &birth, &surface).ok()?;
            particle = surface.to_global(&there);
            particle
                .scatter(scale * pipe.x0 * surface.obliquity(&particle), ELECTRON_MASS, rng)
                .ok()?;
        }
        let mut navigator = Navigator::new(geometry.detector(), propagator);
        // The layer of the last hit, and what that layer has beyond the hit's module. Only its last hit gets that.
        let mut last = None;
        loop {
            let (before, from) = (navigator.clone(), particle);
            let module = navigator.next(&mut particle).ok()??;
            let index = geometry.detector().modules().element_offset(module)? as u32;
            // A tuning's layers hold the passive material too.
            let Some(layer) = geometry.layer_of_module(index) else { continue };
            if let Some((_, rest)) = last.take_if(|(left, _)| *left != layer) {
                (navigator, particle) = (before, from);
                particle.scatter(rest, ELECTRON_MASS, rng).ok()?;
                (rng.random::<f64>() > END_RATE).then_some(())?;
                continue;
            }

            let variance =
                resolutions.0[layer].choose(rng).copied().unwrap_or(geometry.variances(index));
            let truth = module.surface.to_bound(&particle);
            let hit = Hit::smeared(index, [truth[0], truth[1]], variance, rng);
            hits.extend((rng.random::<f64>() > HOLE_RATE).then_some(hit));
            let of_layer =
                material.profiles[layer].get(material.part(geometry, &hit).1).unwrap_or(&module.x0);
            let (own, path) =
                (module.x0.min(*of_layer), scale * module.surface.obliquity(&particle));
            particle.scatter(own * path, ELECTRON_MASS, rng).ok()?;
            last = Some((layer, (of_layer - own) * path));
        }
    }
}
