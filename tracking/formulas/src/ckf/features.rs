//! The features of finished tracks. `docs/reference/selector.md` says what each is.

use crate::catalogue::{HIT_FEATURES, hit_feature};
use crate::ckf::tables::Tables;
use crate::math::{NONE, rough_log, sin_cos};
use crate::track::{Hit, Track};

/// The features that come before those of the hits.
pub const TRACK_FEATURES: usize = 31;
/// A track with a higher score is as sure as one with this.
const SURE: f32 = 40.0;
/// What stands for χ² over its degrees of freedom where the fit has failed.
const FAILED_CHI2: f32 = 100.0;

/// A track after its fit, as a classifier sees it.
pub struct Fitted<'a> {
    /// The first features of the catalogue.
    pub features: [f32; TRACK_FEATURES],
    /// The detector.
    pub tables: &'a Tables<'a>,
    /// The hits of its event.
    pub hits: &'a [Hit],
    /// The hits of all tracks.
    pub track_hits: &'a [u32],
    /// The range of its own among them.
    pub own: [u32; 2],
}

impl Fitted<'_> {
    /// The feature at this position in the catalogue. Those of a hit that it lacks are 0.
    #[inline(always)]
    pub fn feature(&self, position: usize) -> f32 {
        if position < TRACK_FEATURES {
            return self.features[position];
        }
        let index = self.own[0] as usize + (position - TRACK_FEATURES) / HIT_FEATURES;
        if index >= self.own[1] as usize {
            return 0.0;
        }
        let hit = &self.hits[self.track_hits[index] as usize];
        let at = self.tables.position(&self.tables.surfaces[hit.module as usize], hit);
        hit_feature(at, (position - TRACK_FEATURES) % HIT_FEATURES)
    }
}

/// A track after its fit. `hits` are those of its event.
#[inline]
pub fn fitted<'a>(
    tables: &'a Tables<'a>,
    hits: &'a [Hit],
    track_hits: &'a [u32],
    track: &Track,
) -> Fitted<'a> {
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
    let (pt, cot) = (sin * qop.abs().max(0.01).recip(), cos * sin.abs().max(0.01).recip());
    let sigmas = track.sigmas();
    let features = [
        rough_log(pt),
        rough_log(1.0 + cot.abs()),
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
        d0,
        z0,
        track.perigee[2],
        track.perigee[3],
        qop,
        sigmas[0],
        sigmas[1],
        sigmas[2],
        sigmas[3],
        sigmas[4],
        pt,
        cot,
        chi2,
        track.ndf as f32,
        track.hits as f32,
    ];
    Fitted { features, tables, hits, track_hits, own: [track.first, track.first + track.hits] }
}
