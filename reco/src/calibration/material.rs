//! Measures each layer's material by how much it scatters tracks.
//!
//! A smoother gives the kink of each track in each layer. Where the kinks are larger than the assumed material would
//! make them, that layer is made thicker, until they no longer are. This is MacKay's iteration for the variances of
//! greatest likelihood, on the core of the kinks' distribution.

use gainsmith_events::{BeamSpot, Geometry, Hit};
use gainsmith_tracking::{Field, Fitter, Surface, Vector6};
use rayon::prelude::*;

use super::beam;
use crate::fit::smoother::{Kink, Smoother};
use crate::material::{BeamPipe, LayerMaterial, MAX_X0, Material, PROFILE, Profile};

const PASSES: usize = 8;
/// MacKay's steps fall short, so each is raised to this power. From 2 on they would not converge.
const STEP: f64 = 1.5;
/// A layer has one part for every so many hits.
const HITS_PER_PART: usize = 250;
/// A kink beyond so many standard deviations is a hard scatter or a wrong hit, and is left out.
const MAX_PULL: f64 = 3.5;
/// So is a track with a higher χ² for each of its hits.
const MAX_CHI2: f64 = 8.0;
/// A part is drawn toward its layer, that toward its volume, and that toward the detector, as if by so many kinks.
const PRIOR_KINKS: f64 = 6.0;
/// The bounds of a layer's thickness and of the beam pipe's, in radiation lengths.
const MIN_X0: f64 = 1e-4;
const MAX_BEAM_PIPE: f64 = 0.01;

/// A track whose kinks are to be measured.
pub(crate) struct Trajectory {
    /// A perigee, and how far from the z axis the track is there.
    pub start: (Surface, f64),
    /// Its parameters there, and how well they are known apart from its hits.
    pub parameters: Vector6<f64>,
    pub widths: Vector6<f64>,
    pub mass: f64,
    /// From the inside out.
    pub hits: Vec<Hit>,
}

/// What tells the tracks' directions before the first layer.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    /// Their truth, which shows the beam pipe too.
    Truth,
    /// Most come from this beam. The pipe cannot be told from the first layer, which takes what the pipe lacks.
    Beam(BeamSpot),
}

/// How the material that some tracks show compares with what was assumed before.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Thickness {
    /// The number of well-resolved kinks that would tell as much as these tracks.
    pub kinks: f64,
    /// The radiation lengths of a typical layer.
    pub x0: f64,
    /// Those over the assumed ones.
    pub ratio: f64,
}

/// Some kinks, each weighted by how well it is resolved.
#[derive(Clone, Copy, Default)]
struct Tally {
    weight: f64,
    /// The weighted sum of exp(−pull²/4), in which a large kink counts little.
    core: f64,
    /// The sum of the squares of the weights, which says how much they tell.
    information: f64,
}

/// Those of one pass.
struct Tallies {
    beam: Tally,
    pipe: Tally,
    layers: Vec<[Tally; PROFILE]>,
}

/// What a kink is charged to.
#[derive(Clone, Copy)]
enum Scatterer {
    /// The miss of the beam counts as a kink, and measures the beam's width.
    Beam,
    Pipe,
    Part(usize, usize),
}

/// A weighted mean of logarithms.
#[derive(Clone, Copy, Default)]
struct LogMean {
    weight: f64,
    sum: f64,
}

/// A layer that the tracks do not show keeps the `assumed` material, scaled as its neighbours are.
pub(crate) fn measure(
    (geometry, field): (&Geometry, &Field),
    assumed: &LayerMaterial,
    tracks: &[Trajectory],
    mut origin: Origin,
) -> (Material, Thickness) {
    let prior = divide(geometry, assumed, tracks);
    let (mut material, first_origin) = (prior.clone(), origin);
    let mut thickness = Thickness { kinks: 0.0, x0: 0.0, ratio: 1.0 };
    for _ in 0..PASSES {
        let tallies = Tallies::new((geometry, field), &material, tracks, origin);
        match (&mut origin, first_origin, &mut material.beam_pipe, prior.beam_pipe) {
            (Origin::Beam(beam), Origin::Beam(first), ..) => {
                let [now, first] = [beam.width, first.width].map(|width| width.powi(2).max(1e-6));
                beam.width = tallies.beam.step(now, first).sqrt();
            }
            (.., Some(BeamPipe { x0, .. }), Some(first)) => {
                *x0 = tallies.pipe.step(*x0, first.x0).clamp(MIN_X0, MAX_BEAM_PIPE.max(first.x0));
            }
            _ => {}
        }
        thickness = update(geometry, &mut material.profiles, &prior.profiles, &tallies.layers);
    }
    let named = geometry.layers().iter().zip(material.profiles);
    let layers = named.map(|(layer, profile)| (layer.name.clone(), Profile::Along(profile)));
    (Material { beam_pipe: material.beam_pipe, layers: layers.collect() }, thickness)
}

/// The same material, with as many parts in each layer as these tracks can tell apart.
fn divide(geometry: &Geometry, assumed: &LayerMaterial, tracks: &[Trajectory]) -> LayerMaterial {
    let mut hits = vec![0; geometry.layers().len()];
    tracks.iter().flat_map(|track| &track.hits).for_each(|hit| hits[geometry.layer_of(hit)] += 1);
    let mut divided = assumed.clone();
    for (layer, profile) in divided.profiles.iter_mut().enumerate() {
        let parts = (hits[layer] / HITS_PER_PART).clamp(profile.len().max(1), PROFILE);
        let finest = assumed.profile(layer);
        let middle = |part: usize| finest[(2 * part + 1) * PROFILE / (2 * parts)].max(MIN_X0);
        *profile = (0..parts).map(middle).collect();
    }
    divided
}

/// One step of each part. Gives the thickness before it.
fn update(
    geometry: &Geometry,
    profiles: &mut [Vec<f64>],
    priors: &[Vec<f64>],
    tallies: &[[Tally; PROFILE]],
) -> Thickness {
    let mean = |layer: usize, value: &dyn Fn(usize) -> f64| {
        let parts = tallies[layer][..priors[layer].len()].iter().enumerate();
        LogMean::of(parts.map(|(part, own)| LogMean::new(own.information, value(part))))
    };
    let all = 0..profiles.len();
    let ratios =
        Vec::from_iter(all.clone().map(|k| mean(k, &|part| profiles[k][part] / priors[k][part])));
    let x0 = LogMean::of(all.map(|k| mean(k, &|part| profiles[k][part])));
    let detector = LogMean::of(ratios.iter().copied()).toward(1.0);

    let layers = geometry.layers();
    for (index, profile) in profiles.iter_mut().enumerate() {
        let neighbours = layers.iter().zip(&ratios);
        let neighbours = neighbours.filter(|(layer, _)| layer.volume == layers[index].volume);
        let volume = LogMean::of(neighbours.map(|(_, ratio)| *ratio)).toward(detector);
        let ratio = ratios[index].toward(volume);
        for ((x0, prior), tally) in profile.iter_mut().zip(&priors[index]).zip(tallies[index]) {
            *x0 = tally.step(*x0, ratio * prior).clamp(MIN_X0, MAX_X0);
        }
    }
    Thickness { kinks: x0.weight, x0: x0.toward(crate::material::USUAL_X0), ratio: detector }
}

impl Tallies {
    fn new(
        (geometry, field): (&Geometry, &Field),
        material: &LayerMaterial,
        tracks: &[Trajectory],
        origin: Origin,
    ) -> Self {
        let kinks = |track: &Trajectory| track.kinks((geometry, field), material, origin);
        let all: Vec<_> = tracks.par_iter().filter_map(kinks).collect();
        let layers = vec![Default::default(); geometry.layers().len()];
        let mut own = Self { beam: Tally::default(), pipe: Tally::default(), layers };
        for (scatterer, kink) in all.into_iter().flatten() {
            match scatterer {
                Scatterer::Beam => own.beam.add(kink),
                Scatterer::Pipe => own.pipe.add(kink),
                Scatterer::Part(layer, part) => own.layers[layer][part].add(kink),
            }
        }
        own
    }
}

impl Trajectory {
    /// `None` if the track does not fit its hits.
    fn kinks(
        &self,
        (geometry, field): (&Geometry, &Field),
        material: &LayerMaterial,
        origin: Origin,
    ) -> Option<Vec<(Scatterer, Kink)>> {
        let Self { start, parameters, widths, mass, hits } = self;
        let crossings = material.crossings(geometry, *start, hits);
        let smoother = Smoother::new(&Fitter::new(field, *mass), *parameters, &crossings)?;
        let is_track = |&(_, chi2): &(_, f64)| chi2 < MAX_CHI2 * hits.len() as f64;
        let (mut start, _) = smoother.fit_start(widths).filter(is_track)?;

        let mut kinks = Vec::with_capacity(2 * crossings.len());
        if let Origin::Beam(beam) = origin {
            let (constrained, miss) = beam::constrain(field, &beam, parameters, &start);
            if miss.pull.abs() < MAX_PULL {
                start = constrained;
                kinks.push((Scatterer::Beam, miss));
            }
        }
        // The start comes first, and then the pipe if the track crosses it.
        let first_hit = crossings.len() - hits.len();
        let scatterers =
            hits.array_windows().zip(first_hit..).filter_map(|([hit, next], index)| {
                let (layer, part) = material.part(geometry, hit);
                (layer != geometry.layer_of(next)).then_some((Scatterer::Part(layer, part), index))
            });
        for (scatterer, index) in scatterers.chain((1..first_hit).map(|at| (Scatterer::Pipe, at))) {
            kinks.extend(smoother.kinks(index, &start)?.map(|kink| (scatterer, kink)));
        }
        Some(kinks)
    }
}

impl Tally {
    fn add(&mut self, Kink { pull, resolved }: Kink) {
        if pull.abs() < MAX_PULL && resolved > 0.0 {
            self.weight += resolved;
            self.core += resolved * (-0.25 * pull * pull).exp();
            self.information += resolved * resolved;
        }
    }

    /// A better value for the variance that gave these kinks, which is `expected` where there are none.
    fn step(self, variance: f64, expected: f64) -> f64 {
        // For a Gaussian of variance s, the mean of exp(−pull²/4) is 1/√(1 + s/2).
        let excess = 2.0 * ((self.weight / self.core).powi(2) - 1.0);
        let measured = if self.weight > 0.0 { self.weight * excess } else { 0.0 };
        let factor = (measured + PRIOR_KINKS * expected / variance) / (self.weight + PRIOR_KINKS);
        let share = self.weight / (self.weight + PRIOR_KINKS);
        variance * factor.powf(1.0 + (STEP - 1.0) * share)
    }
}

impl LogMean {
    fn new(weight: f64, value: f64) -> Self {
        Self { weight, sum: weight * value.ln() }
    }

    fn of(means: impl Iterator<Item = Self>) -> Self {
        means.fold(Self::default(), |all, own| Self {
            weight: all.weight + own.weight,
            sum: all.sum + own.sum,
        })
    }

    /// Its value, drawn toward what is expected of it.
    fn toward(self, expected: f64) -> f64 {
        ((self.sum + PRIOR_KINKS * expected.ln()) / (self.weight + PRIOR_KINKS)).exp()
    }
}
