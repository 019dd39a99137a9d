//! Measures each layer's material by how much it scatters tracks.
//!
//! A smoother gives the kink of each track in each layer. Where the kinks are larger than the assumed material would
//! make them, that layer is made thicker, until they agree. This is MacKay's iteration for the variances of greatest
//! likelihood, made robust against hard scatters. The energy loss and the misalignment are measured in the same passes, and
//! the field's shape is checked.
//!
//! Bremsstrahlung looks like a kink in φ and like energy loss, so an electron shows only its kinks in θ.

use gainsmith_events::{BeamSpot, Geometry, Hit};
use gainsmith_formulas::seeding::tables::PROFILE;
use gainsmith_physics::{Field, ParticleKind, Surface, Vector6};
use rayon::prelude::*;

use super::alignment::{self, Residual};
use super::beam;
use super::field::{self, FieldExcess};
use crate::fit::smoother::{Evidence, Kink, Smoother};
use crate::fit::states::residuals;
use crate::material::{BeamPipe, LayerMaterial, MAX_X0, Material, Profile, USUAL_X0};

const PASSES: usize = 8;
/// The power to which each of MacKay's steps is raised, since they fall short. From 2 on they would not converge.
const STEP: f64 = 1.5;
/// The least factor by which one step may change a thickness.
const MIN_STEP: f64 = 0.2;
/// The number of hits for which a layer gets one part.
const HITS_PER_PART: usize = 250;
/// The largest pull of a kink. A larger one is a hard scatter or a wrong hit, and is left out.
const MAX_KINK: f64 = 6.0;
/// The largest χ² for each hit of a track that is used. That for an electron leaves out those that have radiated much.
const MAX_CHI2: f64 = 8.0;
const MAX_ELECTRON_CHI2: f64 = 4.0;
/// The largest miss of the beam, in standard deviations, by a track that comes from it.
const MAX_MISS: f64 = 3.5;
/// How many standard deviations a kink's weight reaches. The error of a track's direction is mostly its first kink, so
/// the core of that kink's distribution counts. The error of its momentum sums the others, whose tails count too.
const CORE: f64 = 1.4;
const TAILS: f64 = 4.0;
/// A part is drawn toward its layer, that toward its volume, and that toward the detector, as if by this number of
/// kinks.
const PRIOR_KINKS: f64 = 6.0;
/// The bounds of a layer's thickness and of the beam pipe's, in radiation lengths.
const MIN_X0: f64 = 1e-4;
const MAX_BEAM_PIPE: f64 = 0.01;
/// A radiation length of copper costs half as much energy as one of silicon, and one of carbon twice as much. These are
/// the usual spread of that factor, and its bounds.
const ENERGY_LOSS_SPREAD: f64 = 0.4;
const ENERGY_LOSS: [f64; 2] = [0.25, 3.0];

/// A track whose kinks are to be measured.
pub(crate) struct Trajectory {
    /// The perigee surface on which the track starts, and the track's distance from the z axis there.
    pub start: (Surface, f64),
    /// The parameters at the start.
    pub parameters: Vector6<f64>,
    /// The standard deviations with which the parameters are known apart from the hits.
    pub widths: Vector6<f64>,
    pub mass: f64,
    /// The hits from the inside out.
    pub hits: Vec<Hit>,
}

/// What tells the tracks' directions before the first layer.
#[derive(Clone, Copy)]
pub(crate) enum Origin {
    /// The true directions are known, so that the beam pipe is measured too.
    Truth,
    /// Most tracks come from this beam. The pipe cannot be told from the first layer, which takes what the pipe lacks.
    Beam(BeamSpot),
}

/// How the material that some tracks show compares with what was assumed before.
#[derive(Clone, Copy, Debug)]
pub struct Thickness {
    /// The number of well-resolved kinks that would tell as much as these tracks.
    pub kinks: f64,
    /// The radiation lengths of a typical layer.
    pub x0: f64,
    /// The ratio of the measured thickness to the assumed one.
    pub ratio: f64,
    /// What the tracks show of the field at the detector's ends, at −z and at +z.
    pub field_excess: [FieldExcess; 2],
}

/// All that some tracks show.
pub(crate) struct Measured {
    pub material: Material,
    /// That of each layer, in mm along loc0 and loc1.
    pub misalignment: Vec<[f64; 2]>,
    pub thickness: Thickness,
}

/// What one track shows.
struct Shown {
    kinks: Vec<(Scatterer, Kink)>,
    energy_loss: Evidence,
    field: [Evidence; 2],
    residuals: Vec<Residual>,
}

/// Some kinks, each weighted by how well it is resolved.
#[derive(Clone, Copy, Default)]
struct Tally {
    weight: f64,
    /// The weighted sum of the variances that the kinks suggest, in units of the assumed one.
    variance: f64,
    /// The sum of the squares of the weights, which says how much the kinks tell.
    information: f64,
}

/// The kinks of all tracks in one pass, by their scatterer.
struct Tallies {
    beam: Tally,
    pipe: Tally,
    layers: Vec<[Tally; PROFILE]>,
    energy_loss: Evidence,
    field_excess: [FieldExcess; 2],
    misalignment: Vec<[f64; 2]>,
}

/// The assumptions under which one pass fits the tracks.
#[derive(Clone, Copy)]
struct Pass<'a> {
    geometry: &'a Geometry,
    field: &'a Field,
    material: &'a LayerMaterial,
    origin: Origin,
    /// Whether it measures the misalignment, which takes time.
    aligns: bool,
}

/// What caused a kink.
#[derive(Clone, Copy)]
enum Scatterer {
    /// The miss of the beam counts as a kink, and measures the beam's width.
    Beam,
    Pipe,
    Layer {
        layer: usize,
        part: usize,
        is_first: bool,
    },
}

/// A weighted mean of logarithms.
#[derive(Clone, Copy, Default)]
struct LogMean {
    weight: f64,
    sum: f64,
}

/// Measures the material. A layer that the tracks do not show keeps the `assumed` material, scaled as its neighbours
/// are.
pub(crate) fn measure(
    geometry: &Geometry,
    field: &Field,
    assumed: &LayerMaterial,
    tracks: &[Trajectory],
    mut origin: Origin,
) -> Measured {
    let prior = divide(geometry, assumed, tracks);
    let (mut material, first_origin) = (prior.clone(), origin);
    let mut thickness =
        Thickness { kinks: 0.0, x0: 0.0, ratio: 1.0, field_excess: Default::default() };
    for pass in 0..PASSES {
        let aligns = pass == 0 || material.misalignment.iter().any(|&sigmas| sigmas != [0.0; 2]);
        let tallies = Pass { geometry, field, material: &material, origin, aligns }.tally(tracks);
        match (&mut origin, first_origin, &mut material.beam_pipe, prior.beam_pipe) {
            (Origin::Beam(beam), Origin::Beam(first), ..) => {
                let [current, first] =
                    [beam.width, first.width].map(|width| width.powi(2).max(1e-6));
                beam.width = tallies.beam.step(current, first).sqrt();
            }
            (.., Some(BeamPipe { x0, .. }), Some(first)) => {
                *x0 = tallies.pipe.step(*x0, first.x0).clamp(MIN_X0, MAX_BEAM_PIPE.max(first.x0));
            }
            _ => {}
        }
        material.energy_loss = step_energy_loss(material.energy_loss, tallies.energy_loss);
        thickness = update(geometry, &mut material.profiles, &prior.profiles, &tallies.layers);
        (thickness.field_excess, material.misalignment) =
            (tallies.field_excess, tallies.misalignment);
    }
    let LayerMaterial { beam_pipe, energy_loss, profiles, misalignment, .. } = material;
    let names = geometry.layers().iter().map(|layer| layer.name.clone());
    let layers = names.zip(profiles.into_iter().map(Profile::Along)).collect();
    let material = Material { beam_pipe, energy_loss: Some(energy_loss), layers };
    Measured { material, misalignment, thickness }
}

/// The assumed material, with as many parts in each layer as these tracks can tell apart.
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

/// Updates the thickness of each part by one step. Returns the thickness before the step.
fn update(
    geometry: &Geometry,
    profiles: &mut [Vec<f64>],
    priors: &[Vec<f64>],
    tallies: &[[Tally; PROFILE]],
) -> Thickness {
    let mean = |layer: usize, value: &dyn Fn(usize) -> f64| {
        let parts = tallies[layer][..priors[layer].len()].iter().enumerate();
        LogMean::of(parts.map(|(part, tally)| LogMean::new(tally.information, value(part))))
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
    Thickness {
        kinks: x0.weight,
        x0: x0.toward(USUAL_X0),
        ratio: detector,
        field_excess: Default::default(),
    }
}

/// Newton's step from the present factor, which is drawn toward silicon's.
fn step_energy_loss(factor: f64, Evidence { gradient, information }: Evidence) -> f64 {
    let prior = ENERGY_LOSS_SPREAD.powi(-2);
    let step =
        (gradient / factor + prior * (1.0 - factor)) / (information / factor.powi(2) + prior);
    (factor + step).clamp(ENERGY_LOSS[0], ENERGY_LOSS[1])
}

impl Pass<'_> {
    fn tally(&self, tracks: &[Trajectory]) -> Tallies {
        let all: Vec<_> = tracks.par_iter().filter_map(|track| self.examine(track)).collect();
        let residuals = all.iter().flat_map(|shown| &shown.residuals).copied();
        let mut tallies = Tallies {
            beam: Tally::default(),
            pipe: Tally::default(),
            layers: vec![Default::default(); self.geometry.layers().len()],
            energy_loss: Evidence::robust_sum(all.iter().map(|shown| shown.energy_loss)),
            field_excess: [0, 1]
                .map(|end| FieldExcess::of(all.iter().map(|shown| shown.field[end]))),
            misalignment: alignment::measure(self.geometry, residuals),
        };
        for (scatterer, kink) in all.into_iter().flat_map(|shown| shown.kinks) {
            match scatterer {
                Scatterer::Beam => tallies.beam.add(kink, CORE),
                Scatterer::Pipe => tallies.pipe.add(kink, CORE),
                Scatterer::Layer { layer, part, is_first } => {
                    tallies.layers[layer][part].add(kink, if is_first { CORE } else { TAILS })
                }
            }
        }
        tallies
    }

    /// What a track shows, or `None` if it does not fit its hits.
    fn examine(&self, track: &Trajectory) -> Option<Shown> {
        let Self { geometry, field, material, origin, aligns } = *self;
        let Trajectory { start, parameters, widths, mass, hits } = track;
        let crossings = material.crossings(geometry, *start, hits);
        let smoother = Smoother::new(&material.fitter(field, *mass), *parameters, &crossings)?;
        let radiates = ParticleKind::of_mass(*mass).radiates();
        let max_chi2 = if radiates { MAX_ELECTRON_CHI2 } else { MAX_CHI2 };
        let is_track = |&(_, chi2): &(_, f64)| chi2 < max_chi2 * hits.len() as f64;
        let (mut start, _) = smoother.fit_start(widths).filter(is_track)?;

        // The start comes first, and then the pipe if the track crosses it.
        let first_hit = crossings.len() - hits.len();
        let residuals = hits.iter().zip(first_hit..).filter(|_| aligns).flat_map(|(hit, index)| {
            let both = residuals(&crossings[index], &smoother.state(index, &start));
            let residual = move |k: usize| {
                Some(Residual {
                    module: hit.module,
                    coordinate: k,
                    value: both[k]?,
                    stated: hit.variance[k],
                })
            };
            (0..2).filter_map(residual)
        });
        let (residuals, mut kinks) = (residuals.collect(), Vec::with_capacity(2 * crossings.len()));
        if let Origin::Beam(beam) = origin {
            let (constrained, miss) = beam::constrain(field, &beam, parameters, &start);
            if miss.pull.abs() < MAX_MISS {
                start = constrained;
                kinks.push((Scatterer::Beam, miss));
            }
        }
        let scatterers =
            hits.array_windows().zip(first_hit..).filter_map(|([hit, next], index)| {
                let (layer, part) = material.part(geometry, hit);
                let is_first = layer == geometry.layer_of(&hits[0]);
                (layer != geometry.layer_of(next))
                    .then_some((Scatterer::Layer { layer, part, is_first }, index))
            });
        for (scatterer, index) in scatterers.chain((1..first_hit).map(|at| (Scatterer::Pipe, at))) {
            let shown = smoother.kinks(index, &start)?.into_iter().skip(radiates.into());
            kinks.extend(shown.map(|kink| (scatterer, kink)));
        }
        let mut shown =
            Shown { kinks, energy_loss: Evidence::default(), field: Default::default(), residuals };
        if !radiates {
            shown.energy_loss = smoother.energy_loss(&start);
            shown.field = field::evidence(geometry, (&smoother, &start), (hits, crossings.len()));
        }
        Some(shown)
    }
}

impl Tally {
    /// A pull far beyond `reach` counts no more than one at it.
    fn add(&mut self, Kink { pull, resolved }: Kink, reach: f64) {
        if pull.abs() < MAX_KINK && resolved > 0.0 {
            // For a Gaussian of variance s, the mean of exp(−k·pull²/2) is 1/√(1 + ks). This is its tangent at s = 1.
            let k = reach.powi(-2);
            let (mean, slope) = ((1.0 + k).powf(-0.5), 0.5 * k * (1.0 + k).powf(-1.5));
            self.weight += resolved;
            self.variance += resolved * (1.0 + (mean - (-0.5 * k * pull * pull).exp()) / slope);
            self.information += resolved * resolved;
        }
    }

    /// A better value for the variance that gave these kinks, which is `expected` where there are none.
    fn step(self, variance: f64, expected: f64) -> f64 {
        let measured = self.variance.max(MIN_STEP * self.weight);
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
        means.fold(Self::default(), |all, mean| Self {
            weight: all.weight + mean.weight,
            sum: all.sum + mean.sum,
        })
    }

    /// The mean, drawn toward the expected value.
    fn toward(self, expected: f64) -> f64 {
        ((self.sum + PRIOR_KINKS * expected.ln()) / (self.weight + PRIOR_KINKS)).exp()
    }
}
