//! What goes into the straw finder and what comes out, for many events at once. The GPU has both in the same form.

use gainsmith_events::Event;
use gainsmith_formulas::capacities::{MAX_REPEATS, MAX_STRAW_HITS};
use gainsmith_formulas::straws::hits::DriftHit;
use gainsmith_formulas::straws::tables::Counts;
use gainsmith_formulas::track::Row;

use super::Tables;
use crate::Counts as _;

/// A drift radius may be negative, or larger than its tube's, by this many of its standard deviations.
const STRAY: f64 = 10.0;

/// The hits of some events. The hits of each event are in the order of their straws.
#[derive(Clone, Debug)]
pub struct Batch {
    starts: Vec<u32>,
    hits: Vec<DriftHit>,
    origins: Vec<u16>,
}

/// Why an event is not taken.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Refused {
    /// The event has this many hits, which is too many.
    #[error("it has {0} hits, and the straw finder's limit is {MAX_STRAW_HITS}")]
    TooManyHits(usize),
    /// The straw of the hit with this id has too many hits.
    #[error("the straw of hit {0} has more than the limit of {MAX_REPEATS} hits")]
    Repeated(u64),
    /// The batch has 2³¹ hits.
    #[error("its batch is full")]
    Full,
    /// The hit with this id does not measure a drift radius.
    #[error("hit {0} has no sound variance of `local0`, which is the drift radius")]
    NoRadius(u64),
    /// A drift radius is larger than its tube. The fields are the hit's id and the two radii in mm.
    #[error("hit {0} has a drift radius of {1} mm in a tube of {2} mm")]
    OutsideTube(u64, f32, f32),
}

/// The tracks of a batch.
#[derive(Clone, Debug, Default)]
pub struct Found {
    /// One row for each track, in no order until they are [sorted](Self::sort).
    pub rows: Vec<Row>,
    /// The tracks' hits, which run downstream in each track. Each is twice the hit's index among its event's in the
    /// batch, plus one if the track passes at a larger place than the wire's.
    pub hits: Vec<u16>,
    /// The counts, summed over all events.
    pub counts: Counts,
}

impl Default for Batch {
    fn default() -> Self {
        Self { starts: vec![0], hits: Vec::new(), origins: Vec::new() }
    }
}

impl Batch {
    /// Adds an event of the tables' detector. A sign of a drift radius is not looked at.
    pub fn push(&mut self, tables: &Tables, event: &Event) -> Result<(), Refused> {
        if event.hits.len() > MAX_STRAW_HITS {
            return Err(Refused::TooManyHits(event.hits.len()));
        }
        let end = i32::try_from(self.hits.len() + event.hits.len()).map_err(|_| Refused::Full)?;
        let mut hits = Vec::<(_, u16)>::with_capacity(event.hits.len());
        for (hit, origin) in event.hits.iter().zip(0..) {
            let straw = tables.straw_of_module[hit.module as usize];
            let (radius, variance) = (hit.local[0].abs() as f32, hit.variance[0] as f32);
            let tube = tables.planes[tables.plane_of(straw)].radius;
            if !variance.is_normal() || variance < 0.0 {
                return Err(Refused::NoRadius(hit.id));
            }
            if f64::from(radius - tube) > STRAY * hit.variance[0].sqrt() {
                return Err(Refused::OutsideTube(hit.id, radius, tube));
            }
            hits.push((DriftHit { straw, radius, variance }, origin));
        }
        hits.sort_by_key(|(hit, _)| (hit.straw, hit.radius.to_bits()));
        if let Some(same) =
            hits.windows(MAX_REPEATS + 1).find(|run| run[0].0.straw == run[MAX_REPEATS].0.straw)
        {
            return Err(Refused::Repeated(event.hits[usize::from(same[0].1)].id));
        }
        self.hits.extend(hits.iter().map(|&(hit, _)| hit));
        self.origins.extend(hits.iter().map(|&(_, origin)| origin));
        self.starts.push(end as u32);
        Ok(())
    }

    /// The number of events.
    pub fn events(&self) -> usize {
        self.starts.len() - 1
    }

    /// Where the hits of each event begin, and where the last one's end.
    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    /// The hits of all events.
    pub fn hits(&self) -> &[DriftHit] {
        &self.hits
    }

    /// For each hit of one event in the batch, its index among the hits of the [`Event`].
    pub fn origins_of(&self, event: usize) -> &[u16] {
        &self.origins[self.starts[event] as usize..self.starts[event + 1] as usize]
    }

    pub(super) fn hits_of(&self, event: usize) -> &[DriftHit] {
        &self.hits[self.starts[event] as usize..self.starts[event + 1] as usize]
    }
}

impl Tables {
    pub(super) fn plane_of(&self, straw: u32) -> usize {
        self.planes.partition_point(|plane| plane.first_straw <= straw) - 1
    }
}

impl Found {
    /// Wraps what another implementation found.
    pub fn new(rows: Vec<Row>, hits: Vec<u16>, counts: Counts) -> Self {
        Self { rows, hits, counts }
    }

    /// Sorts the tracks by event, and then by first hit, which makes the order the same wherever they were found.
    pub fn sort(&mut self) {
        self.rows.sort_unstable_by_key(|row| (row.event, self.hits[row.track.first as usize]));
    }

    /// The hits of one track.
    pub fn hits_of(&self, row: &Row) -> &[u16] {
        &self.hits[row.track.first as usize..][..row.track.hits as usize]
    }

    pub(super) fn join(mut self, mut later: Self) -> Self {
        later.rows.iter_mut().for_each(|row| row.track.first += self.hits.len() as u32);
        self.rows.extend(later.rows);
        self.hits.extend(later.hits);
        self.counts = self.counts.plus(later.counts);
        self
    }
}
