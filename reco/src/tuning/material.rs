//! Measures each layer's material by how much it scatters true tracks.
//!
//! A Kalman filter follows each track from its true start. Where the hits after a layer lie further from
//! the prediction than the filter expects, that layer is made thicker, until they no longer do.

use gainsmith_events::Geometry;
use gainsmith_tracking::units::MASS_RANGE;
use gainsmith_tracking::{Field, Fitter, Frame, Matrix6, State, Surface, Vector6};
use rayon::prelude::*;

use super::sample::TrueTrack;
use crate::material::{BeamPipe, LayerMaterial, MAX_X0, Material, PROFILE, Profile};

const PASSES: usize = 12;
const MOST_TRACKS: usize = 20_000;
/// A layer is measured if so many tracks go on from it, and has one part for every so many.
const FEWEST: f64 = 40.0;
const PER_PART: f64 = 250.0;
/// Softer tracks loop or stop, GeV.
const MIN_PT: f64 = 0.3;
/// Where a search for material begins, and the most that the beam pipe is given, in radiation lengths.
const THIN: f64 = 0.002;
const MAX_BEAM_PIPE: f64 = 0.01;

/// The hits after some material, and their sum of exp(−χ²/4), in which a hard scatter counts little.
#[derive(Clone, Copy, Default)]
struct Tally {
    hits: f64,
    sum: f64,
}

impl Tally {
    /// The variance of their residuals over what the filter expects.
    fn excess(self) -> f64 {
        (2.0 * ((self.hits / self.sum).powi(2) - 1.0)).clamp(0.3, 3.0)
    }

    fn and(self, other: Self) -> Self {
        Self { hits: self.hits + other.hits, sum: self.sum + other.sum }
    }
}

pub(super) fn measure(geometry: &Geometry, field: &Field, tracks: &[TrueTrack]) -> Material {
    let is_usable = |track: &&TrueTrack| {
        track.particle.pt() > MIN_PT && MASS_RANGE.contains(&track.particle.mass)
    };
    let tracks = Vec::from_iter(tracks.iter().filter(is_usable).take(MOST_TRACKS));
    let (pipe, layers) = (BeamPipe::of(geometry), geometry.layers());
    let mut material = LayerMaterial::new(&Material::default(), geometry);
    material.beam_pipe = Some(BeamPipe { x0: pipe.x0.max(THIN), ..pipe });

    let (_, crossed) = tally(geometry, field, &material, &tracks);
    for ((profile, layer), [tally, ..]) in material.profiles.iter_mut().zip(layers).zip(crossed) {
        let parts = ((tally.hits / PER_PART) as usize).clamp(1, PROFILE);
        *profile = vec![layer.x0.max(THIN); if tally.hits < FEWEST { 0 } else { parts }];
    }
    for _ in 0..PASSES {
        let (first, tallies) = tally(geometry, field, &material, &tracks);
        if let Some(pipe) = material.beam_pipe.as_mut().filter(|_| first.hits >= FEWEST) {
            // The first hit's own error hides most of it, so that it needs longer steps.
            pipe.x0 = (pipe.x0 * first.excess().powi(3)).clamp(0.05 * THIN, MAX_BEAM_PIPE);
        }
        for (profile, parts) in material.profiles.iter_mut().zip(tallies) {
            let whole = parts.into_iter().fold(Tally::default(), Tally::and);
            for (x0, part) in profile.iter_mut().zip(parts) {
                let known = [part, whole].into_iter().find(|tally| tally.hits >= FEWEST);
                *x0 = (*x0 * known.map_or(1.0, Tally::excess)).clamp(0.05 * THIN, MAX_X0);
            }
        }
    }
    let measured = layers.iter().zip(material.profiles).filter(|(_, profile)| !profile.is_empty());
    let layers = measured.map(|(layer, profile)| (layer.name.clone(), Profile::Along(profile)));
    Material { beam_pipe: material.beam_pipe, layers: layers.collect() }
}

/// Of the beam pipe, and of each part of each layer.
fn tally(
    geometry: &Geometry,
    field: &Field,
    material: &LayerMaterial,
    tracks: &[&TrueTrack],
) -> (Tally, Vec<[Tally; PROFILE]>) {
    let (mut pipe, mut layers) =
        (Tally::default(), vec![[Tally::default(); PROFILE]; geometry.layers().len()]);
    let all: Vec<_> =
        tracks.par_iter().map(|track| pulls(geometry, field, material, track)).collect();
    for (track, pulls) in tracks.iter().zip(all) {
        for (index, pull) in pulls.into_iter().flatten().enumerate() {
            let tally = match index
                .checked_sub(1)
                .map(|before| material.part(geometry, &track.hits[before]))
            {
                None => &mut pipe,
                Some((layer, _)) if layer == geometry.layer_of(&track.hits[index]) => continue,
                Some((layer, part)) => &mut layers[layer][part],
            };
            *tally = tally.and(Tally { hits: 1.0, sum: (-0.25 * pull * pull).exp() });
        }
    }
    (pipe, layers)
}

/// Of each hit's first coordinate, before the filter has seen it.
fn pulls(
    geometry: &Geometry,
    field: &Field,
    material: &LayerMaterial,
    track: &TrueTrack,
) -> Option<Vec<f64>> {
    let TrueTrack { particle, hits } = track;
    let (p, start) =
        (particle.momentum, Surface { frame: Frame::at(particle.vertex), ..Surface::perigee() });
    let qop = particle.charge / p.norm();
    // Files round the truth.
    let sigmas = Vector6::new(1e-3, 1e-3, 1e-5, 1e-5, 1e-3 * qop, 1.0);
    let seed = State {
        parameters: Vector6::new(0.0, 0.0, p.y.atan2(p.x), particle.pt().atan2(p.z), qop, 0.0),
        covariance: Matrix6::from_diagonal(&sigmas.component_mul(&sigmas)),
    };
    let crossings = material.crossings(geometry, (start, particle.vertex.xy().norm()), hits);
    let steps = Fitter::new(field, particle.mass).trace(&seed, &crossings).ok()?;
    let pulls = crossings.iter().zip(steps).filter_map(|(crossing, step)| {
        let measurement = crossing.measurement?;
        let (index, _) = measurement.projection().rows().next()?;
        let measured = Vector6::ith(index, measurement.value()[0]);
        let residual = crossing.surface.difference(&measured, &step.predicted.parameters)[index];
        Some(
            residual / measurement.innovation_covariance(&step.predicted.covariance)[(0, 0)].sqrt(),
        )
    });
    Some(pulls.collect())
}
