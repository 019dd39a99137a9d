//! What a report needs to know of a track.

use gainsmith_events::Hit;
use gainsmith_physics::State;

/// What a report needs of a track.
#[derive(Clone, Copy, Debug)]
pub struct TrackSummary<'a> {
    /// The track's hits, from the inside out.
    pub hits: &'a [Hit],
    /// The name of the track's quality class.
    pub quality: &'static str,
    /// The name of the pass that found it. It counts only if the report's conditions list any passes.
    pub pass: &'static str,
    /// The fitted state at the perigee, or `None` if the track could not be fitted.
    pub perigee: Option<State>,
    /// The fit's χ²/ndf, which is not finite if there is no fit, or no degree of freedom.
    pub chi2_per_ndf: f64,
}

impl TrackSummary<'_> {
    /// The fitted η and pT in GeV, or NaN without a fit.
    pub(crate) fn eta_and_pt(&self) -> (f64, f64) {
        self.perigee
            .map_or((f64::NAN, f64::NAN), |state| (state.eta(), state.transverse_momentum()))
    }
}
