//! The arrays of the generic fit kernels, whose elements `kernels/cuda/fit/data.cuh` declares.

use bytemuck::{Pod, Zeroable};

use crate::lanes::{Buffer, Device};

/// What a generic kernel reads and writes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GenericFit {
    /// The `fit::crossing`s of all tracks.
    pub crossings: Buffer<[u32; 8]>,
    /// A `fit::track` for each track.
    pub seeds: Buffer<[u32; 32]>,
    /// A `fit::result` for each track.
    pub results: Buffer<[u32; 60]>,
    /// The number of tracks.
    pub track_count: u32,
    /// The most crossings that they have.
    pub crossing_count: u32,
}

impl GenericFit {
    /// Makes room for so many tracks and crossings.
    pub fn reserve<B>(
        &mut self,
        device: &mut impl Device<B>,
        track_count: u32,
        crossing_count: u32,
    ) {
        self.track_count = track_count;
        self.crossing_count = crossing_count;
        device.reserve(&mut self.crossings, crossing_count as u64);
        device.reserve(&mut self.seeds, track_count as u64);
        device.reserve(&mut self.results, track_count as u64);
    }
}
