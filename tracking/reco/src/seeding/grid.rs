//! Binning: each layer's hits in rows of φ, and each row in columns along the layer.

use std::f32::consts::TAU;
use std::ops::Range;

use gainsmith_events::Event;

use super::point::Point;
use super::tables::Tables;

const ROWS: usize = 256;
const COLUMNS: usize = 32;
/// The density of hits is averaged over so many rows of a column.
const SECTOR: usize = 32;
/// A bin with more hits than this may be a hot spot, which has a density of its own.
const ORDINARY: u32 = 4;

#[derive(Default)]
pub(crate) struct Grid {
    /// In the order of their bins.
    pub points: Vec<Point>,
    /// Where each bin begins among them.
    starts: Vec<u32>,
    sectors: Vec<u32>,
    /// Each point with its bin and its place in that.
    unsorted: Vec<(Point, u32, u32)>,
}

/// A part of a layer.
pub(crate) struct Window {
    pub layer: u32,
    pub phi: [f32; 2],
    pub along: [f32; 2],
}

impl Grid {
    pub fn fill(&mut self, tables: &Tables, event: &Event) {
        let Self { points, starts, sectors, unsorted } = self;
        let bins = tables.layers.len() * ROWS * COLUMNS;
        let sector_of = |bin: usize| bin / (SECTOR * COLUMNS) * COLUMNS + bin % COLUMNS;
        refill(starts, bins + 1, 0);
        refill(sectors, bins / SECTOR, 0);
        unsorted.clear();
        for pixel in tables.pixels(event) {
            let point = Point::new(tables, &pixel);
            let layer = &tables.layers[point.layer as usize];
            let bin =
                first_bin(point.layer, row(point.phi())) + layer.part(point.along(layer), COLUMNS);
            unsorted.push((point, bin as u32, starts[bin]));
            starts[bin] += 1;
            sectors[sector_of(bin)] += 1;
        }
        starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));

        points.resize(unsorted.len(), Point::default());
        for &(point, bin, place) in unsorted.iter() {
            let (bin, [low, high]) = (bin as usize, tables.layers[point.layer as usize].extent);
            let crowd = (starts[bin + 1] - starts[bin]).saturating_sub(ORDINARY) as f32;
            let hits = (sectors[sector_of(bin)] as f32 / SECTOR as f32).max(0.5 * crowd);
            let area = TAU * point.r * (high - low) / (ROWS * COLUMNS) as f32;
            points[(starts[bin] + place) as usize] = Point { density: hits / area, ..point };
        }
    }

    /// The points of the bins that a window touches, a range for each row.
    pub fn around(&self, tables: &Tables, window: &Window) -> impl Iterator<Item = Range<usize>> {
        let (number, [first, last]) = (window.layer, window.phi.map(row));
        let [low, high] = window.along.map(|at| tables.layers[number as usize].part(at, COLUMNS));
        (first..last + 1).map(move |row| {
            let bin = first_bin(number, row);
            self.starts[bin + low] as usize..self.starts[bin + high + 1] as usize
        })
    }
}

/// Counted from a whole turn below 0, so that a window's rows follow each other across ±π.
fn row(phi: f32) -> usize {
    ((phi + TAU) * (ROWS as f32 / TAU)) as u32 as usize
}

fn first_bin(layer: u32, row: usize) -> usize {
    (layer as usize * ROWS + row % ROWS) * COLUMNS
}

pub(crate) fn refill<T: Clone>(vector: &mut Vec<T>, length: usize, value: T) {
    vector.clear();
    vector.resize(length, value);
}
