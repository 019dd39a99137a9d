//! Binning: each layer's hits in rows of φ, and each row in columns along the layer.

use std::f32::consts::TAU;

use crate::lanes::{Lanewise, Real};
use crate::math::{interval, part_of};
use crate::seeding::point::Point;
use crate::seeding::tables::{Layer, Tables};

/// The rows of a layer.
pub const ROWS: u32 = 256;
/// The columns of a row.
pub const COLUMNS: u32 = 32;
/// A row has a start for each column, and its end.
pub const ROW_STARTS: u32 = COLUMNS + 1;
/// The density of hits is averaged over a sector, which is so many rows of a column.
pub const SECTOR_ROWS: u32 = 32;
/// A bin with more hits than this may be a hot spot, which has a density of its own.
const ORDINARY: f32 = 4.0;

/// The bins of a layer that a window touches.
#[derive(Clone, Copy, Lanewise)]
#[repr(C)]
pub struct Bins<S: Real = f32> {
    /// The first row, and the one after the last. They count from a turn below φ = 0, so that they go on across ±π.
    pub rows: [S::Index; 2],
    /// The first column, and the one after the last.
    pub columns: [S::Index; 2],
}

/// The pixel hits of one event.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    /// The points. Those of a row stand together, in the order of their columns.
    pub points: &'a [Point],
    /// For each row of each layer: where its columns begin among the points, and its end.
    pub starts: &'a [u32],
}

impl<S: Real> Bins<S> {
    /// The bins within `turn` of an azimuth, and in a range along the layer.
    #[inline(always)]
    pub fn around(layer: &Layer, phi: S, turn: S, along: [S; 2]) -> Self {
        Self {
            rows: [row_of(phi - turn), row_of(phi + turn) + 1],
            columns: [column_of(layer, along[0]), column_of(layer, along[1]) + 1],
        }
    }
}

impl Grid<'_> {
    /// The range of the points in one row of some bins.
    #[inline(always)]
    pub fn range(&self, layer: u32, row: u32, bins: &Bins) -> [u32; 2] {
        let first = first_bin(layer, row);
        [
            self.starts[(first + bins.columns[0]) as usize],
            self.starts[(first + bins.columns[1]) as usize],
        ]
    }
}

/// The position of a point's bin among the starts.
#[inline]
pub fn bin_of(tables: &Tables, point: &Point) -> u32 {
    let layer = &tables.layers[point.layer as usize];
    first_bin(point.layer, row_of(point.at.phi())) + column_of(layer, point.at.along(layer))
}

/// The sector that a bin is part of.
#[inline]
pub fn sector_of(bin: u32) -> u32 {
    bin / (SECTOR_ROWS * ROW_STARTS) * COLUMNS + bin % ROW_STARTS
}

/// The hits per mm² around a point, from the hits in its bin and in its sector.
#[inline]
pub fn density_at(tables: &Tables, point: &Point, in_bin: u32, in_sector: u32) -> f32 {
    let [low, high] = tables.layers[point.layer as usize].extent;
    let hits =
        (in_sector as f32 * (1.0 / SECTOR_ROWS as f32)).max(0.5 * (in_bin as f32 - ORDINARY));
    hits * (ROWS * COLUMNS) as f32 * (TAU * point.at.r * (high - low)).recip()
}

#[inline(always)]
fn row_of<S: Real>(phi: S) -> S::Index {
    interval((phi + TAU) * (ROWS as f32 / TAU), S::of((2 * ROWS) as f32))
}

#[inline(always)]
fn column_of<S: Real>(layer: &Layer, along: S) -> S::Index {
    part_of(along, [S::of(layer.extent[0]), S::of(layer.extent[1])], S::of(COLUMNS as f32))
}

#[inline(always)]
fn first_bin(layer: u32, row: u32) -> u32 {
    (layer * ROWS + row % ROWS) * ROW_STARTS
}
