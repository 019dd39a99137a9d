//! The inputs of the classifier that judges finished tracks. `docs/reference/selector.md` says what each is.

use crate::ckf::tables::Tables;
use crate::math::{NONE, rough_log, sin_cos};
use crate::track::{Hit, Track};

/// The number of inputs.
pub const TRACK_FEATURES: usize = 16;
/// A track with a higher score is as sure as one with this.
const SURE: f32 = 40.0;
/// What stands for χ² over its degrees of freedom where the fit has failed.
const FAILED_CHI2: f32 = 100.0;

/// The inputs for a track after its fit. `hits` are those of its event.
#[inline]
pub fn track_features(
    tables: &Tables,
    hits: &[Hit],
    track_hits: &[u32],
    track: &Track,
) -> [f32; TRACK_FEATURES] {
    let (mut layers, mut last_layer) = (0, NONE);
    for k in 0..track.outgoing() {
        let module = hits[track_hits[(track.first + k) as usize] as usize].module;
        layers += (tables.surfaces[module as usize].layer != last_layer) as u32;
        last_layer = tables.surfaces[module as usize].layer;
    }
    let first = &hits[track_hits[track.first as usize] as usize];
    let last = &hits[track_hits[(track.first + track.outgoing() - 1) as usize] as usize];
    let inner = tables.position(&tables.surfaces[first.module as usize], first);
    let outer = tables.position(&tables.surfaces[last.module as usize], last);
    let (d0, z0, qop) = (track.perigee[0], track.perigee[1], track.perigee[4]);
    let [sin, cos] = sin_cos(track.perigee[3]);
    let chi2 = if track.is_fitted() {
        track.chi2 * (track.ndf.max(1) as f32).recip()
    } else {
        FAILED_CHI2
    };
    [
        rough_log(sin * qop.abs().max(0.01).recip()),
        rough_log(1.0 + (cos * sin.abs().max(0.01).recip()).abs()),
        rough_log(d0.abs() + 0.1),
        rough_log(z0.abs() + 10.0),
        track.score.min(SURE),
        track.part_scores[0].min(SURE),
        track.part_scores[1].min(SURE),
        track.outgoing().min(16) as f32,
        layers.min(12) as f32,
        track.looped.min(16) as f32,
        rough_log(chi2.min(FAILED_CHI2) + 0.25),
        rough_log(inner.xy().norm()),
        rough_log(outer.xy().norm()),
        outer.z.abs() * tables.settings.reach[1].recip(),
        rough_log(track.hits as f32),
        track.pass as f32,
    ]
}
