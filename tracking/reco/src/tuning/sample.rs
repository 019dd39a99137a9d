//! True tracks to tune on, from a user's events or from a simulation.

use gainsmith_events::{BeamSpot, Event, Geometry, Hit, Particle, Truth};
use gainsmith_physics::units::MASS_RANGE;
use gainsmith_physics::{ParticleKind, Vector3, Vector6};
use rayon::prelude::*;

use crate::calibration;
use crate::calibration::material::Trajectory;
use crate::fit::seed::Located;
use crate::statistics::{quantile, sorted};

/// The number of tracks beyond which more change no tuning.
const ENOUGH_TRACKS: usize = 60_000;
/// Whole events are kept until they have this many hits in all.
const ENOUGH_HITS: usize = 1_200_000;
/// A particle counts if it starts this near the z axis, mm, with this much pT, GeV.
const MAX_VERTEX_RADIUS: f64 = 15.0;
const MIN_PT: f64 = 0.05;
/// Fewer collisions than this do not show the beam spot's size.
const FEWEST_VERTICES: usize = 50;

/// A particle's hits, from the inside out.
#[derive(Clone, Debug)]
pub(crate) struct TrueTrack {
    pub particle: Particle,
    pub hits: Vec<Hit>,
}

/// What a tuning is derived from. Its memory is bounded, however many events there are.
#[derive(Default)]
pub struct Sample {
    pub(crate) tracks: Vec<TrueTrack>,
    pub(crate) events: Vec<(Event, Truth)>,
    hits: usize,
}

impl Sample {
    /// Takes in an event.
    pub fn add(&mut self, geometry: &Geometry, event: Event, truth: Truth) {
        self.tracks.extend(true_tracks(geometry, &event, &truth));
        if self.hits < ENOUGH_HITS {
            self.hits += event.hits.len();
            self.events.push((event, truth));
        }
    }

    /// The number of particles so far that come from near the beam and leave three hits.
    pub fn tracks(&self) -> usize {
        self.tracks.len()
    }

    /// The kind of most of these particles.
    pub fn usual_kind(&self) -> ParticleKind {
        let masses = self.tracks.iter().map(|track| track.particle.mass);
        quantile(masses, 0.5).map_or(ParticleKind::default(), ParticleKind::of_mass)
    }

    /// Whether more events would be of no use.
    pub fn is_enough(&self) -> bool {
        self.tracks.len() >= ENOUGH_TRACKS
    }

    /// The beam spot of the sample's collisions. If they are few, the spot has the usual size and lies where it holds
    /// them.
    pub fn beam_spot(&self) -> Option<BeamSpot> {
        let vertices = self.tracks.iter().map(|track| track.particle.vertex);
        let [x, y] = [0, 1].map(|axis| quantile(vertices.clone().map(|vertex| vertex[axis]), 0.5));
        let (x, y) = (x?, y?);
        // Half of a round Gaussian lies within 1.177 σ.
        let offset = |vertex: Vector3<f64>| (vertex.x - x).hypot(vertex.y - y);
        let width = quantile(vertices.clone().map(offset), 0.5)? / 1.177;
        let prompt = vertices.filter(|&vertex| offset(vertex) <= 4.0 * width);
        let mut places = sorted(prompt.map(|vertex| vertex.z));
        places.dedup();
        let count = places.len() as f64;
        let z = places.iter().sum::<f64>() / count;
        let length = (places.iter().map(|place| (place - z).powi(2)).sum::<f64>() / count).sqrt();
        let mut spot = BeamSpot::default();
        if places.len() >= FEWEST_VERTICES {
            (spot.centre, spot.width, spot.length) = ([x, y, z], width, length);
        } else {
            let is_moved = z.abs() > 3.0 * spot.length / count.sqrt();
            spot.centre = [x, y, if is_moved { z } else { 0.0 }];
            (spot.width, spot.length) = (spot.width.max(width), spot.length.max(length));
        }
        Some(spot)
    }
}

impl TrueTrack {
    /// The trajectory from the particle's vertex, or `None` if the particle is too soft to show material.
    pub fn trajectory(&self) -> Option<Trajectory> {
        let Self { particle, hits } = self;
        let Particle { vertex, momentum, charge, mass, .. } = particle;
        let (phi, theta) = (momentum.y.atan2(momentum.x), particle.pt().atan2(momentum.z));
        let qop = charge / momentum.norm();
        (particle.pt() > calibration::MIN_PT && MASS_RANGE.contains(mass)).then(|| Trajectory {
            start: (particle.surface(), vertex.xy().norm()),
            parameters: Vector6::new(0.0, 0.0, phi, theta, qop, 0.0),
            // Files round the truth.
            widths: Vector6::new(1e-3, 1e-3, 1e-5, 1e-5, 1e-3 * qop, 1.0),
            mass: *mass,
            hits: hits.clone(),
        })
    }
}

/// The tracks of the particles from near the beam.
pub(crate) fn true_tracks(geometry: &Geometry, event: &Event, truth: &Truth) -> Vec<TrueTrack> {
    tracks_born_within(MAX_VERTEX_RADIUS, geometry, event, truth)
}

pub(super) fn tracks_born_within(
    radius: f64,
    geometry: &Geometry,
    event: &Event,
    truth: &Truth,
) -> Vec<TrueTrack> {
    let track = |(&particle, ids): (&Particle, Vec<u64>)| {
        let hits = Vec::from_iter(ids.iter().filter_map(|&id| event.hit(id)).copied());
        let is_prompt = particle.vertex.xy().norm() < radius && particle.charge.abs() == 1.0;
        (is_prompt && particle.pt() > MIN_PT && hits.len() >= 3).then(|| {
            let mut sorted = Located::all(geometry, &hits);
            sorted.sort_by_key(|located| located.order_from(&particle.vertex));
            TrueTrack { particle, hits: sorted.iter().map(|located| *located.hit).collect() }
        })
    };
    truth.particles().par_iter().zip(truth.tracks()).filter_map(track).collect()
}
