//! What a report needs to know of a track.

use gainsmith_events::Hit;
use gainsmith_physics::State;

/// What a report needs of a track.
#[derive(Clone, Copy, Debug)]
pub struct TrackSummary<'a> {
    /// From the inside out.
    pub hits: &'a [Hit],
    /// The name of its class.
    pub quality: &'static str,
    /// `None` if it could not be fitted.
    pub perigee: Option<State>,
    /// It is not finite if there is no fit, or no degree of freedom.
    pub chi2_per_ndf: f64,
}

impl TrackSummary<'_> {
    /// As fitted, or NaN.
    pub(crate) fn eta_and_pt(&self) -> (f64, f64) {
        self.perigee
            .map_or((f64::NAN, f64::NAN), |state| (state.eta(), state.transverse_momentum()))
    }
}
