//! Finds layers that have many hits and next to none on tracks, as when they are not where the detector has them.

use gainsmith_events::{Geometry, Hit, Matching};
use serde::{Deserialize, Serialize};

use super::check::{SelfCheck, share};
use crate::percent;
use crate::tracks::summary::TrackSummary;

/// A layer with fewer hits is not checked.
const FEWEST_HITS: u64 = 200;
/// A layer is idle if its share of hits on tracks is under this part of the best layer's.
const IDLE: f64 = 0.2;
/// The largest share of the hits that may lie in idle layers.
const MOST_IDLE_HITS: f64 = 0.15;

/// For each layer: its hits, and those of them that lie on tracks.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::tracks) struct LayerHits(Vec<[u64; 2]>);

impl LayerHits {
    pub fn add(&mut self, geometry: &Geometry, hits: &[Hit], tracks: &[TrackSummary]) {
        self.0.resize(geometry.layers().len(), [0; 2]);
        let on_tracks = tracks.iter().flat_map(|track| track.hits).map(|hit| (hit, 1));
        for (hit, column) in hits.iter().map(|hit| (hit, 0)).chain(on_tracks) {
            self.0[geometry.layer_of(hit)][column] += 1;
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.0.resize(self.0.len().max(other.0.len()), [0; 2]);
        let counts = self.0.as_flattened_mut().iter_mut();
        counts.zip(other.0.as_flattened()).for_each(|(count, more)| *count += more);
    }

    /// Returns `None` if no layer has enough hits. Seeds stay in some of the layers, so the others are not checked.
    pub fn check(&self, matching: Matching) -> Option<SelfCheck> {
        let is_checked = |&&[hits, used]: &&[u64; 2]| {
            hits >= FEWEST_HITS && (used > 0 || matching != Matching::Seeds)
        };
        let checked = || self.0.iter().filter(is_checked);
        let best = checked().map(|&[hits, used]| share(used, hits)).reduce(f64::max)?;
        let idle = checked().filter(|&&[hits, used]| share(used, hits) < IDLE * best);
        let idle = Vec::from_iter(idle.map(|[hits, _]| hits));
        // One layer alone may just be noisy.
        let idle_hits = if idle.len() > 1 { idle.iter().copied().sum() } else { 0 };
        let value = share(idle_hits, checked().map(|[hits, _]| hits).sum());
        Some(SelfCheck::new("idle_layers", value, [0.0, MOST_IDLE_HITS], || {
            format!(
                "{} layers with {} of the hits have next to none on tracks. Likely causes are modules that are not where \
                 the detector has them, as when the events are of another detector",
                idle.len(),
                percent(value)
            )
        }))
    }
}
