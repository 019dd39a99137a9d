//! Hands the tracks that were found to the Kalman fit.

use gainsmith_events::Event;

use super::sweep::Candidate;
use super::tables::{Tables, square};
use super::{Batch, Found};
use crate::{Track, Tracks};

/// The ratio of a seed's variances to the finder's. With less, the fit would count the hits twice. With more, its first
/// hits throw it so far off the track that it is no longer linear, and its true errors outgrow those it states.
const WIDENING: f32 = 100.0;
/// A track with a smaller slope than this has no perigee to speak of.
const LEAST_SLOPE: f32 = 1e-4;

impl Tables {
    /// The tracks of the event with this index in a batch, of which `found` must be sorted. Each of their hits gets the
    /// sign of its side in `event`, so that it is the distance to the wire that ACTS defines. It loses any place along
    /// the wire, which the fit on a GPU does not have either.
    pub fn tracks(
        &self,
        (batch, found): (&Batch, &Found),
        position: usize,
        event: &mut Event,
    ) -> Tracks {
        let (origins, mut tracks) = (batch.origins_of(position), Tracks::default());
        let rows = &found.rows[found.rows.partition_point(|row| (row.event as usize) < position)..];
        for row in rows.iter().take_while(|row| row.event as usize == position) {
            tracks.rows.push(Track { first: tracks.hits.len() as u32, ..row.track });
            for &hit in found.hits_of(row) {
                let at = usize::from(hit >> 1);
                let sign = self.planes[self.plane_of(batch.hits_of(position)[at].straw)].sign;
                let drift = &mut event.hits[usize::from(origins[at])];
                let side = if hit & 1 == 1 { sign } else { -sign };
                (drift.local, drift.variance[1]) =
                    ([drift.local[0].copysign(side.into()), 0.0], 0.0);
                tracks.hits.push(origins[at].into());
            }
        }
        tracks
    }

    /// The parameters at the perigee and their variances, from the finder's at the target.
    pub(super) fn seed(&self, candidate: &Candidate) -> [[f32; 5]; 2] {
        let [x, y, tx, ty, qop] = candidate.state;
        let ([cos, sin], slope) =
            (self.settings.roll, (square(tx) + square(ty)).sqrt().max(LEAST_SLOPE));
        let z0 = self.nodes[0].z - (x * tx + y * ty) / square(slope);
        let phi = (sin * tx + cos * ty).atan2(cos * tx - sin * ty);
        let [place, angle, momentum] = candidate.variances.map(|variance| WIDENING * variance);
        [
            [(y * tx - x * ty) / slope, z0, phi, slope.atan(), qop],
            [place, place / square(slope), angle / square(slope), angle, momentum],
        ]
    }
}
