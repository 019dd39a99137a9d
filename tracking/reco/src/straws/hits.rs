//! The hits of one event, plane by plane.

use std::ops::Range;

use super::tables::MAX_PLANES;
use super::{DriftHit, Tables};

/// An event's hits, plane by plane.
pub(super) struct Hits<'a> {
    pub tables: &'a Tables,
    pub all: &'a [DriftHit],
    /// The place of each hit's wire across its plane.
    pub places: &'a [f32],
    pub(crate) starts: [usize; MAX_PLANES + 1],
}

impl Hits<'_> {
    /// The hits of a plane whose wires lie within `reach` of a place.
    #[inline]
    pub fn near(&self, plane: u32, place: f32, reach: f32) -> Range<usize> {
        let Range { start, end } = self.of(plane);
        let first = start + self.places[start..end].partition_point(|&at| at < place - reach);
        first..first + self.places[first..end].iter().take_while(|&&at| at <= place + reach).count()
    }

    pub(crate) fn of(&self, plane: u32) -> Range<usize> {
        self.starts[plane as usize]..self.starts[plane as usize + 1]
    }
}
