//! An event's cells on their way to hits.
//!
//! The event has a place for a hit for each cell, after those of the hits that were given. A cluster takes the place of its
//! first cell and the others stay blank, so that no position depends on the order in which threads run.
#![allow(missing_docs, reason = "most buffers are named after their elements")]

use bytemuck::{Pod, Zeroable};

use crate::clusters::{Cell, Component, Readout};
use crate::lanes::{Buffer, Device};

/// Where a module's cells stand once they are sorted.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    pub first: u32,
    pub cells: u32,
}

/// A component with the hit that it has become.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Cluster {
    pub component: Component,
    pub module: u32,
    /// Its position among the event's hits.
    pub hit: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ClusterCounters {
    pub cells: u32,
    pub clusters: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Clustering {
    pub count: Buffer<ClusterCounters>,
    /// For each module.
    pub readouts: Buffer<Readout>,
    pub cells: Buffer<Cell>,
    pub runs: Buffer<Run>,
    /// For each cell: first its place in its run, and then the label of a sorted cell.
    pub labels: Buffer<u32>,
    /// The position among `cells` of each cell of the runs, before they are sorted and after.
    pub sources: [Buffer<u32>; 2],
    pub sorted: Buffer<Cell>,
    pub components: Buffer<Component>,
    pub clusters: Buffer<Cluster>,
    pub cell_count: u32,
    /// The hits that were given beside the cells.
    pub given_hits: u32,
}

impl Clustering {
    /// Sizes every buffer that is not uploaded.
    pub fn reserve<B>(
        &mut self,
        device: &mut impl Device<B>,
        modules: u32,
        given_hits: u32,
        cell_count: u32,
    ) {
        self.given_hits = given_hits;
        self.cell_count = cell_count;
        device.reserve(&mut self.count, 1);
        device.reserve(&mut self.runs, modules as u64);
        device.reserve(&mut self.labels, cell_count as u64);
        device.reserve(&mut self.sources[0], cell_count as u64);
        device.reserve(&mut self.sources[1], cell_count as u64);
        device.reserve(&mut self.sorted, cell_count as u64);
        device.reserve(&mut self.components, cell_count as u64);
        device.reserve(&mut self.clusters, cell_count as u64);
    }
}
