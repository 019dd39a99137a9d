//! Hands the tracks that were found to the Kalman fit.

use gainsmith_events::Event;

use super::{Batch, Found, Tables};
use crate::{Track, Tracks};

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
}
