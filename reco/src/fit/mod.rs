//! The fit of a track that is given as hits: a Kalman filter in f64, from the perigee outward.

pub(crate) mod seed;

use gainsmith_events::{Event, Geometry, Hit};
use gainsmith_tracking::{ExactGain, Field, Fit, Fitter, State, Surface};
use rayon::prelude::*;

use self::seed::{Helix, sort_outward};
use crate::{Found, LayerMaterial, Ntuplet};

/// The filter is linear only near its seed. So a fit is repeated from its result if it has moved a parameter by
/// more than this share of the seed's width and two of its own errors.
const SETTLED: [f64; 5] = [0.025, 0.025, 0.025, 0.025, 0.5];
const MAX_PASSES: usize = 3;
/// The χ² for each degree of freedom above which a track is loose, and the scores from which an
/// n-tuplet is tight and pure.
const MAX_CHI2: f64 = 5.0;
const SCORES: [f32; 2] = [0.0, 5.0];

/// Fits tracks in one detector.
#[derive(Clone, Copy)]
pub struct HitFitter<'a> {
    geometry: &'a Geometry,
    field: &'a Field,
    material: &'a LayerMaterial,
    fitter: Fitter<'a>,
}

/// A track's hits and what the fit made of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Track {
    /// From the inside out.
    pub hits: Vec<Hit>,
    /// Its first state is at the perigee to the z axis. `None` if the hits are too few, or no track's.
    pub fit: Option<Fit>,
    /// How far it can be trusted.
    pub quality: Quality,
}

/// The classes of tracks, from the worst up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Quality {
    /// It could not be fitted.
    Bad,
    /// Its χ² is high, or its score low.
    Loose,
    /// Neither.
    Tight,
    /// A tight n-tuplet whose score is high.
    Pure,
}

impl Quality {
    /// As `tracks.csv` has it.
    pub fn name(self) -> &'static str {
        ["bad", "loose", "tight", "pure"][self as usize]
    }
}

impl<'a> HitFitter<'a> {
    /// The mass that is usually assumed, GeV.
    pub const PION_MASS: f64 = 0.139_570_39;

    /// For particles of this mass in GeV.
    pub fn new(
        geometry: &'a Geometry,
        field: &'a Field,
        material: &'a LayerMaterial,
        mass: f64,
    ) -> Self {
        Self { geometry, field, material, fitter: Fitter::new(field, mass) }
    }

    /// Fits hits that come in any order. `score` is the automaton's, if it found them.
    pub fn fit(&self, mut hits: Vec<Hit>, score: Option<f32>) -> Track {
        sort_outward(self.geometry, &mut hits);
        let fit = self.filter(&hits);
        let quality = match (&fit, score) {
            (None, _) => Quality::Bad,
            (Some(fit), _) if fit.chi2 > MAX_CHI2 * fit.ndf.max(1) as f64 => Quality::Loose,
            (_, Some(score)) if score < SCORES[0] => Quality::Loose,
            (_, Some(score)) if score >= SCORES[1] => Quality::Pure,
            _ => Quality::Tight,
        };
        Track { hits, fit, quality }
    }

    /// Fits what the automaton found in an event, on all of rayon's threads.
    pub fn fit_ntuplets(&self, event: &Event, found: &Found) -> Vec<Track> {
        let fit = |Ntuplet { hits, score }: &Ntuplet| {
            self.fit(hits.iter().map(|&hit| event.hits[hit as usize]).collect(), Some(*score))
        };
        found.ntuplets.par_iter().map(fit).collect()
    }

    fn filter(&self, hits: &[Hit]) -> Option<Fit> {
        let measured = hits.iter().flat_map(|hit| hit.variance).filter(|&variance| variance > 0.0);
        let mut seed =
            Helix::of(self.geometry, hits).filter(|_| measured.count() >= 5)?.state(self.field)?;
        let (perigee, mut fit) = (Surface::perigee(), None);
        for _ in 0..MAX_PASSES {
            let crossings =
                self.material.crossings(self.geometry, (perigee, seed.parameters[0].abs()), hits);
            let Ok(own) = self.fitter.fit(&seed, &crossings, &ExactGain) else { break };
            let State { parameters, covariance } = fit.insert(own).smoothed_first;
            let moved = perigee.difference(&parameters, &seed.parameters);
            let allowed = |k: usize| {
                SETTLED[k] * seed.covariance[(k, k)].sqrt() + 2.0 * covariance[(k, k)].sqrt()
            };
            if (0..SETTLED.len()).all(|k| moved[k].abs() < allowed(k)) {
                break;
            }
            seed = State { parameters, ..seed };
        }
        fit
    }
}
