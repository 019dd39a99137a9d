//! A track's smoothed state at each hit, and that hit's unbiased residual.

use gainsmith_events::Event;
use gainsmith_physics::{Crossing, Matrix2, State, Vector2, Vector6};

use super::HitFitter;
use super::smoother::{FLAT_PRIOR, Smoother, Start};
use crate::{Track, Tracks, perigee_state};

/// A track on the module of one of its hits.
#[derive(Clone, Copy, Debug)]
pub struct HitState {
    /// The state given all of the track's hits.
    pub smoothed: State,
    /// The unbiased residuals in loc0 and loc1, where the hit measures them: the hit less the track of all the other
    /// hits, and the standard deviation of that. `None` too where the others do not fix the track.
    pub residuals: [Option<[f64; 2]>; 2],
}

impl HitFitter<'_> {
    /// The state at each hit of a fitted track. The states continue its perigee, whichever gain or device fitted that.
    pub fn states(&self, event: &Event, tracks: &Tracks, track: &Track) -> Option<Vec<HitState>> {
        let perigee = track.is_fitted().then(|| perigee_state(track))?;
        let crossings = self.crossings(event, track, &tracks.hits);
        let smoother = Smoother::new(&self.fitter, perigee.parameters, &crossings)?;
        let fitted = Start { shift: Vector6::zeros(), covariance: perigee.covariance };
        // Taking a hit out of a track cancels most digits, so the residuals need the perigee that the smoother fits.
        let (refitted, _) = smoother.fit_start(&(FLAT_PRIOR * perigee.sigmas()))?;
        let hits =
            crossings.iter().enumerate().filter(|(_, crossing)| crossing.measurement.is_some());
        let state = |(index, crossing)| HitState {
            smoothed: smoother.state(index, &fitted),
            residuals: residuals(crossing, &smoother.state(index, &refitted)),
        };
        Some(hits.map(state).collect())
    }
}

/// With r and R = V − H P Hᵀ of the smoothed state, the unbiased residual is V R⁻¹ r, and its covariance V R⁻¹ V.
pub(crate) fn residuals(crossing: &Crossing, smoothed: &State) -> [Option<[f64; 2]>; 2] {
    let mut residuals = [None; 2];
    let Some(hit) = crossing.measurement else { return residuals };
    let rows = Vec::from_iter(hit.projection().rows().map(|(index, _)| index));
    let mut biased = Vector2::zeros();
    let (mut variance, mut rest) = (Matrix2::identity(), Matrix2::identity());
    for (i, &index) in rows.iter().enumerate() {
        let measured = Vector6::ith(index, hit.value()[i]);
        biased[i] = crossing.surface.difference(&measured, &smoothed.parameters)[index];
        for (j, &other) in rows.iter().enumerate() {
            variance[(i, j)] = hit.covariance()[(i, j)];
            rest[(i, j)] = variance[(i, j)] - smoothed.covariance[(index, other)];
        }
    }
    if let Some(factor) = rest.cholesky() {
        let unbiased = variance * factor.solve(&biased);
        let covariance = variance * factor.solve(&variance);
        for (i, &index) in rows.iter().enumerate() {
            residuals[index] = Some([unbiased[i], covariance[(i, i)].sqrt()]);
        }
    }
    residuals
}
