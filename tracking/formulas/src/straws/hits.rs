//! The hits of one event, plane by plane.

use bytemuck::{Pod, Zeroable};

use crate::straws::tables::Tables;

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

/// An event's hits, in the order of their straws.
#[derive(Clone, Copy)]
pub struct Hits<'a> {
    /// The spectrometer.
    pub tables: Tables<'a>,
    /// The hits.
    pub all: &'a [DriftHit],
    /// The place of each hit's wire across its plane.
    pub places: &'a [f32],
    /// Where each plane's hits begin, and their end.
    pub starts: &'a [u16],
}

impl Hits<'_> {
    /// The range of a plane's hits.
    #[inline]
    pub fn on_plane(&self, plane: u32) -> [u32; 2] {
        [self.starts[plane as usize] as u32, self.starts[plane as usize + 1] as u32]
    }

    /// The range of those whose wires lie within `reach` of a place.
    #[inline]
    pub fn near(&self, plane: u32, place: f32, reach: f32) -> [u32; 2] {
        let [mut first, end] = self.on_plane(plane);
        let mut left = end - first;
        while left > 1 {
            let half = left / 2;
            first += half * (self.places[(first + half) as usize] < place - reach) as u32;
            left -= half;
        }
        first += (left > 0 && self.places[first as usize] < place - reach) as u32;
        let mut last = first;
        while last < end && self.places[last as usize] <= place + reach {
            last += 1;
        }
        [first, last]
    }
}
