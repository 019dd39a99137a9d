//! What goes into the straw finder and what comes out, for many events at once. The GPU has both in the same form.

use bytemuck::{Pod, Zeroable};
use gainsmith_events::Event;

use super::Tables;
use crate::Track;

/// The most hits of an event. A hit's index has 15 bits.
pub const MAX_HITS: usize = 30_000;
/// The most hits in one straw.
pub const MAX_REPEATS: usize = 8;
/// A drift radius may be negative, or larger than its tube's, by this many of its standard deviations.
const STRAY: f64 = 10.0;

/// A straw that fired.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct DriftHit {
    /// The index of the straw in the tables.
    pub straw: u32,
    /// The drift radius in mm, which is not negative.
    pub radius: f32,
    /// The variance of the drift radius in mm².
    pub variance: f32,
}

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
    #[error("it has {0} hits, and the straw finder's limit is {MAX_HITS}")]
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

/// A track that was found.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Row {
    /// The index of the track's event in the batch.
    pub event: u32,
    /// The track, whose hits are among [`Found::hits`]. Unless a GPU has fitted it, it holds the seed of its fit.
    pub track: Track,
}

/// The numbers of objects that the stages made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    /// The lines before the magnet that won their hits.
    pub front_lines: u32,
    /// The lines behind the magnet that won their hits.
    pub rear_lines: u32,
    /// The lines behind the magnet that got hits in the skewed planes.
    pub segments: u32,
    /// The segments that were linked to a line before the magnet.
    pub links: u32,
    /// The tracks that bid for their hits.
    pub candidates: u32,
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
        if event.hits.len() > MAX_HITS {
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

impl Counts {
    /// The counts under their names in `metrics.json`.
    pub fn named(&self) -> [(&'static str, u64); 5] {
        let Self { front_lines, rear_lines, segments, links, candidates } = *self;
        [
            ("front_lines", front_lines),
            ("rear_lines", rear_lines),
            ("segments", segments),
            ("links", links),
            ("candidates", candidates),
        ]
        .map(|(name, count)| (name, count.into()))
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
        let [sums, more]: [[u32; 5]; 2] = [self.counts, later.counts].map(bytemuck::cast);
        self.counts = bytemuck::cast::<[u32; 5], _>(std::array::from_fn(|k| sums[k] + more[k]));
        self
    }
}
