//! The fit of a track that is given as hits: a Kalman filter in f64, from the perigee outward.

pub(crate) mod batches;
pub(crate) mod seed;
pub(crate) mod smoother;
pub(crate) mod states;
#[cfg(test)]
mod tests;

use std::convert::Infallible;

use bytemuck::Zeroable;
use gainsmith_events::{Event, Geometry};
use gainsmith_formulas::track::Start;
use gainsmith_physics::{Crossing, ExactGain, Field, Fitter, Gain, ParticleKind, Surface, units};
use rayon::prelude::*;

use self::seed::{Helix, Located, sort_outward};
pub use self::states::HitState;
use crate::tracks::{gather, outgoing, perigee_state, take_fit};
use crate::{Found, LayerMaterial, Track, Tracks};

/// The filter is linear only near its seed. So a fit from hits alone is repeated from its result if it has moved a
/// parameter by more than this share of the seed's width and two of the fitted errors.
const SETTLED: [f64; 5] = [0.025, 0.025, 0.025, 0.025, 0.5];
const MAX_PASSES: usize = 3;

/// Fits tracks in one detector, on all of rayon's threads.
#[derive(Clone, Copy)]
pub struct HitFitter<'a> {
    geometry: &'a Geometry,
    pub(crate) field: &'a Field,
    material: &'a LayerMaterial,
    fitter: Fitter<'a>,
    kind: ParticleKind,
}

impl<'a> HitFitter<'a> {
    /// The mass that is usually assumed, GeV.
    pub const PION_MASS: f64 = units::PION_MASS;

    /// A fitter for particles of this mass in GeV.
    pub fn new(
        geometry: &'a Geometry,
        field: &'a Field,
        material: &'a LayerMaterial,
        mass: f64,
    ) -> Self {
        Self {
            geometry,
            field,
            material,
            fitter: material.fitter(field, mass),
            kind: ParticleKind::Pion,
        }
    }

    /// The fitter for [`Self::fit_hits`] with a `pass` that fits this kind of particle.
    pub fn for_particle(self, kind: ParticleKind) -> Self {
        Self { kind, ..self }
    }

    /// Fits each row once, from the seed that it holds. `hits` are those of its [`Tracks`].
    pub fn fit(&self, event: &Event, hits: &[u32], rows: &mut [Track], gain: &(impl Gain + Sync)) {
        rows.par_iter_mut().for_each(|track| {
            let crossings = self.crossings(event, track, hits);
            if let Ok(fit) = self.fitter.fit(&perigee_state(track), &crossings, gain) {
                take_fit(track, &fit);
            }
        });
    }

    /// Fits tracks of which nothing is known but their hits, in any order, and perhaps a score. `pass` does what
    /// [`Self::fit`] does, on the CPU or on a GPU.
    pub fn fit_hits<'h, E>(
        &self,
        event: &Event,
        lists: impl IndexedParallelIterator<Item = (&'h [u32], f32)>,
        mut pass: impl FnMut(&[u32], &mut [Track]) -> Result<(), E>,
    ) -> Result<Tracks, E> {
        let seed = |(hits, score): (&[u32], f32)| {
            let mut hits =
                Vec::from_iter(hits.iter().map(|&at| Located::new(self.geometry, &event.hits, at)));
            sort_outward(&mut hits);
            (self.seed(&hits), Vec::from_iter(hits.iter().map(|located| located.index)), score)
        };
        let (mut tracks, mut open) = (Tracks::default(), Vec::new());
        let seeded: Vec<_> = lists.map(seed).collect();
        for (index, (seed, hits, score)) in seeded.into_iter().enumerate() {
            tracks.push(&hits, score, &seed.unwrap_or(Start::zeroed()));
            open.extend(seed.map(|_| (index, tracks.rows[index])));
        }
        // An electron's fit follows its hits, so it needs no second pass.
        for _ in 0..if self.kind.radiates() { 1 } else { MAX_PASSES } {
            let mut rows = Vec::from_iter(open.iter().map(|&(_, seed)| seed));
            pass(&tracks.hits, &mut rows)?;
            let mut fits = rows.into_iter();
            open.retain_mut(|(index, seed)| {
                let Some(fit) = fits.next().filter(Track::is_fitted) else { return false };
                let has_moved = has_moved(seed, &fit);
                (tracks.rows[*index], seed.perigee) = (fit, fit.perigee);
                has_moved
            });
        }
        Ok(tracks)
    }

    /// Fits the n-tuplets that the seeding found in an event.
    pub fn fit_ntuplets(&self, event: &Event, found: &Found) -> Tracks {
        let lists = found.ntuplets.par_iter().map(|ntuplet| (&ntuplet.hits[..], ntuplet.score));
        self.fit_exactly(event, lists)
    }

    /// Does [`Self::fit_hits`] on the CPU, with the exact gain.
    pub(crate) fn fit_exactly<'h>(
        &self,
        event: &Event,
        lists: impl IndexedParallelIterator<Item = (&'h [u32], f32)>,
    ) -> Tracks {
        let Ok(tracks) = self.fit_hits(event, lists, |hits, rows| {
            self.fit(event, hits, rows, &ExactGain);
            Ok::<_, Infallible>(())
        });
        tracks
    }

    pub(crate) fn seed(&self, hits: &[Located]) -> Option<Start> {
        let measured =
            hits.iter().flat_map(|located| located.hit.variance).filter(|&variance| variance > 0.0);
        let helix = Helix::of(self.geometry, hits).filter(|_| measured.count() >= 5)?;
        let state = helix.state(self.field)?;
        let vectors = [state.parameters, state.covariance.diagonal()];
        let [perigee, variances] = vectors.map(|vector| std::array::from_fn(|k| vector[k] as f32));
        Some(Start { perigee, variances })
    }

    fn crossings(&self, event: &Event, track: &Track, hits: &[u32]) -> Vec<Crossing> {
        let start = (Surface::perigee(), track.perigee[0].abs().into());
        self.material.crossings(self.geometry, start, &gather(event, outgoing(track, hits)))
    }
}

fn has_moved(seed: &Track, fit: &Track) -> bool {
    let moved = Surface::perigee()
        .difference(&perigee_state(fit).parameters, &perigee_state(seed).parameters);
    let [widths, errors] = [seed, fit].map(|track| track.sigmas().map(f64::from));
    (0..SETTLED.len()).any(|k| moved[k].abs() >= SETTLED[k] * widths[k] + 2.0 * errors[k])
}
