//! Many events on their way through the straw finder. An event has too few hits to keep a device busy.
#![allow(missing_docs, reason = "most buffers are named after their elements")]

use bytemuck::{Pod, Zeroable};

use crate::device::generic_fit::GenericFit;
use crate::field::FieldNode;
use crate::lanes::{Buffer, Device};
use crate::straws::hits::DriftHit;
use crate::straws::lines::Line;
use crate::straws::sweep as sweeps;
use crate::straws::tables as straws;
use crate::surface::Surface;
use crate::track::Row;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Spectrometer {
    pub settings: Buffer<straws::Settings>,
    pub straws: Buffer<straws::Straw>,
    pub planes: Buffer<straws::Plane>,
    pub nodes: Buffer<straws::Node>,
    pub field: Buffer<FieldNode>,
    /// The z and the radiation lengths of each wall of passive material.
    pub walls: Buffer<[f32; 2]>,
    /// The surfaces of the straws, the perigee and the walls.
    pub surfaces: Buffer<Surface>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StrawCounters {
    pub made: straws::Counts,
    pub anchors: u32,
    pub rear_anchors: u32,
    pub rows: u32,
    pub track_hits: u32,
    pub crossings: u64,
}

/// A hit in the first part of an upright view.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ListedAnchor {
    pub event: u32,
    pub hit: u16,
    pub member: u8,
    pub is_rear: u8,
}

/// A track behind the magnet. Its line in x is its anchor's.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Segment {
    pub anchor: u32,
    pub y: Line,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StrawBatch {
    pub detector: Spectrometer,
    pub count: Buffer<StrawCounters>,
    /// Where each event's hits begin, and their end.
    pub starts: Buffer<u32>,
    pub hits: Buffer<DriftHit>,
    /// For each event: where each plane's hits begin among its own, and their end.
    pub plane_starts: Buffer<u16>,
    /// For each event: the range of its anchors before the magnet.
    pub front: Buffer<[u32; 2]>,
    /// For each hit: the place of its wire, and the highest bids of a line and of a track.
    pub places: Buffer<f32>,
    pub line_bids: Buffer<u32>,
    pub track_bids: Buffer<u32>,
    pub anchors: Buffer<ListedAnchor>,
    /// The line of each anchor.
    pub lines: Buffer<Line>,
    pub segments: Buffer<Segment>,
    /// The candidate of each segment.
    pub candidates: Buffer<sweeps::Candidate>,
    pub rows: Buffer<Row>,
    pub track_hits: Buffer<u16>,
    pub generic: GenericFit,
    pub events: u32,
    pub planes: u32,
}

impl StrawBatch {
    /// Lists the anchors of so many events and hits. The counters must be zero.
    pub fn list(&mut self, device: &mut impl Device<Self>, events: u32, hit_count: u64) {
        self.events = events;
        device.reserve(&mut self.plane_starts, events as u64 * (self.planes + 1) as u64);
        device.reserve(&mut self.front, events as u64);
        device.reserve(&mut self.places, hit_count);
        device.reserve(&mut self.line_bids, hit_count);
        device.reserve(&mut self.track_bids, hit_count);
        device.reserve(&mut self.anchors, hit_count);
        device.reserve(&mut self.track_hits, hit_count);
        device.run("locate_planes", self, 0);
        device.run("list_anchors", self, 0);
    }

    /// From the anchors that were counted to tracks. No buffer can overflow.
    pub fn find(&mut self, device: &mut impl Device<Self>, listed: &StrawCounters) {
        device.reserve(&mut self.lines, listed.anchors as u64);
        device.reserve(&mut self.segments, listed.rear_anchors as u64);
        device.reserve(&mut self.candidates, listed.rear_anchors as u64);
        device.reserve(&mut self.rows, listed.rear_anchors as u64);
        device.run("draw_lines", self, 0);
        device.run("resolve_lines", self, 0);
        device.run("add_skewed", self, 0);
        device.run("follow_segments", self, 0);
        device.run("resolve_tracks", self, 0);
    }

    /// Lays out the tracks that were counted for a generic kernel. Each also crosses the perigee and so many walls.
    pub fn prepare_generic_fit(
        &mut self,
        device: &mut impl Device<Self>,
        found: &StrawCounters,
        walls: u32,
    ) {
        self.generic.reserve(device, found.rows, found.track_hits + found.rows * (walls + 1));
        device.run("prepare_straw_tracks", self, 0);
    }

    /// Takes a generic kernel's results into the rows.
    pub fn collect_generic_fit(&self, device: &mut impl Device<Self>) {
        device.run("collect_straw_fits", self, 0);
    }
}
