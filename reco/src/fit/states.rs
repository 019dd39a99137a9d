//! A track's smoothed state at each hit, and that hit's unbiased residual.

use gainsmith_events::Event;
use gainsmith_tracking::{Crossing, Matrix2, Matrix6, State, Step, Vector2, Vector6};

use super::HitFitter;
use crate::{Track, Tracks};

/// The errors of the seed over those of the fit that it is taken from.
const SEED_WIDTH: f64 = 100.0;

/// A track on the module of one of its hits.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HitState {
    /// Given all its hits.
    pub smoothed: State,
    /// For loc0 and loc1, where the hit measures them: the hit less the track of all the other hits,
    /// and the standard deviation of that. `None` too where the others do not fix the track.
    pub residuals: [Option<[f64; 2]>; 2],
}

impl HitFitter<'_> {
    /// One for each hit of a fitted track, by the exact gain and the smoother of Rauch, Tung and Striebel.
    pub fn states(&self, event: &Event, tracks: &Tracks, track: &Track) -> Option<Vec<HitState>> {
        let State { parameters, covariance } = track.is_fitted().then(|| track.state())?;
        let covariance = Matrix6::from_diagonal(&covariance.diagonal()) * SEED_WIDTH.powi(2);
        let crossings = self.crossings(event, track, &tracks.hits);
        let steps = self.fitter.trace(&State { parameters, covariance }, &crossings).ok()?;

        let (mut smoothed, mut states) = (steps.last()?.filtered, Vec::new());
        let is_hit = |crossing: &Crossing| crossing.measurement.is_some();
        for index in (crossings.iter().position(is_hit)?..crossings.len()).rev() {
            if is_hit(&crossings[index]) {
                states.push(HitState {
                    smoothed,
                    residuals: residuals(&crossings[index], &smoothed),
                });
            }
            smoothed =
                smooth(&steps[index - 1].filtered, (&steps[index], &crossings[index]), &smoothed)?;
        }
        states.reverse();
        Some(states)
    }
}

/// From the filtered state on one surface, and the smoothed state on the next.
fn smooth(filtered: &State, (next, on): (&Step, &Crossing), smoothed: &State) -> Option<State> {
    let Step { jacobian, predicted, .. } = next;
    let gain =
        predicted.covariance.cholesky()?.solve(&(jacobian * filtered.covariance)).transpose();
    let shift = on.surface.difference(&smoothed.parameters, &predicted.parameters);
    let shrink = gain * (smoothed.covariance - predicted.covariance) * gain.transpose();
    Some(State {
        parameters: filtered.parameters + gain * shift,
        covariance: filtered.covariance + shrink,
    })
}

/// With r and R = V − H P Hᵀ of the smoothed state, the unbiased residual is V R⁻¹ r, and its covariance V R⁻¹ V.
fn residuals(crossing: &Crossing, smoothed: &State) -> [Option<[f64; 2]>; 2] {
    let mut residuals = [None; 2];
    let Some(hit) = crossing.measurement else { return residuals };
    let rows = Vec::from_iter(hit.projection().rows().map(|(index, _)| index));
    let (mut biased, mut own, mut rest) =
        (Vector2::zeros(), Matrix2::identity(), Matrix2::identity());
    for (i, &index) in rows.iter().enumerate() {
        let measured = Vector6::ith(index, hit.value()[i]);
        biased[i] = crossing.surface.difference(&measured, &smoothed.parameters)[index];
        for (j, &other) in rows.iter().enumerate() {
            own[(i, j)] = hit.covariance()[(i, j)];
            rest[(i, j)] = own[(i, j)] - smoothed.covariance[(index, other)];
        }
    }
    if let Some(factor) = rest.cholesky() {
        let (unbiased, covariance) = (own * factor.solve(&biased), own * factor.solve(&own));
        for (i, &index) in rows.iter().enumerate() {
            residuals[index] = Some([unbiased[i], covariance[(i, i)].sqrt()]);
        }
    }
    residuals
}
