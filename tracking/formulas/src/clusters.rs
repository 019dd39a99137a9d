//! Clusters: the connected components of a module's cells, by one sweep with a union-find.

use bytemuck::{Pod, Zeroable};

use crate::track::Hit;

/// The least weight of a cell. It lets a cell of the value 0 count only if all of its component's cells are 0.
const LEAST_WEIGHT: f64 = 1e-100f64;

/// A channel of a module that fired.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Cell {
    /// The position of its module in the detector.
    pub module: u32,
    /// Its channels along loc0 and loc1.
    pub channels: [u32; 2],
    /// The charge in any unit, which is finite and not negative.
    pub value: f32,
}

/// Cells that touch along an edge or at a corner. Positions are in channels.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Component {
    /// The mean of the cells' positions, weighted by their values.
    pub centre: [f64; 2],
    /// The sum of their values.
    pub value: f64,
    /// The lower corner of the box around them.
    pub low: [u32; 2],
    /// The upper corner.
    pub high: [u32; 2],
    /// The channels that fired.
    pub cells: u32,
    /// The position of the first among the module's sorted cells.
    pub first: u32,
}

/// Where a module's channels lie, along loc0 and loc1.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Readout {
    /// The size of a cell in mm, or 0 along a coordinate that is not measured.
    pub pitch: [f64; 2],
    /// Where the local coordinates are 0, in channels from the centre of the first.
    pub origin: [f64; 2],
}

impl Cell {
    /// A key that sorts a module's cells row by row.
    #[inline]
    pub fn key(&self) -> u64 {
        key_of(self.channels[0], self.channels[1])
    }
}

impl Readout {
    /// The local coordinate of a place that is given in channels.
    #[inline]
    pub fn local(&self, axis: usize, place: f64) -> f64 {
        if self.pitch[axis] > 0.0f64 {
            (place - self.origin[axis]) * self.pitch[axis]
        } else {
            0.0f64
        }
    }

    /// The variance of a point that lies anywhere in a cell.
    #[inline]
    pub fn variance(&self, axis: usize) -> f64 {
        self.pitch[axis] * self.pitch[axis] / 12.0f64
    }

    /// The measurement that a component makes.
    #[inline]
    pub fn hit(&self, module: u32, component: &Component) -> Hit {
        let local =
            [self.local(0, component.centre[0]) as f32, self.local(1, component.centre[1]) as f32];
        Hit { module, local, variance: [self.variance(0) as f32, self.variance(1) as f32] }
    }
}

/// Finds the components of so many cells of one module, and returns their number. The cells are sorted by their keys and
/// then by their values, so that sums are rounded alike. Both other arrays have room for an element for each cell. The
/// values of a channel that comes twice add up.
#[inline]
pub fn find_components(
    cells: &[Cell],
    count: usize,
    labels: &mut [u32],
    components: &mut [Component],
) -> usize {
    link_neighbours(cells, count, labels);
    let mut found: usize = 0;
    for index in 0..count {
        let (cell, parent) = (cells[index], labels[index] as usize);
        // A parent comes before its child, and so holds its component's number already.
        labels[index] = if parent == index { found as u32 } else { labels[parent] };
        if parent == index {
            let (low, high) = (cell.channels, cell.channels);
            components[found] = Component {
                centre: [0.0f64, 0.0f64],
                value: 0.0f64,
                low,
                high,
                cells: 0,
                first: index as u32,
            };
            found += 1;
        }
        let component = &mut components[labels[index] as usize];
        let weight = (cell.value as f64).max(LEAST_WEIGHT);
        component.cells += (index == 0 || cells[index - 1].key() != cell.key()) as u32;
        component.value += weight;
        for axis in 0..2 {
            component.centre[axis] += weight * cell.channels[axis] as f64;
            component.low[axis] = component.low[axis].min(cell.channels[axis]);
            component.high[axis] = component.high[axis].max(cell.channels[axis]);
        }
    }
    for number in 0..found {
        let component = &mut components[number];
        component.centre =
            [component.centre[0] / component.value, component.centre[1] / component.value];
        component.value = component.value as f32 as f64;
    }
    found
}

/// Gives each cell as its parent an earlier one of its component, or itself if it is the first.
#[inline]
fn link_neighbours(cells: &[Cell], count: usize, parents: &mut [u32]) {
    let mut above: usize = 0;
    for index in 0..count {
        parents[index] = index as u32;
        if index == 0 {
            continue;
        }
        let [row, column] = cells[index].channels;
        let before = cells[index - 1].channels;
        if before[0] == row && column - before[1] <= 1 {
            join(parents, index - 1, index);
        }
        if row == 0 || (before[0] == row && before[1] == column) {
            continue;
        }
        while cells[above].key() < key_of(row - 1, column.max(1) - 1) {
            above += 1;
        }
        let (mut other, last) = (above, key_of(row - 1, column + (column < 0xFFFF_FFFF) as u32));
        while cells[other].key() <= last {
            join(parents, other, index);
            other += 1;
        }
    }
}

#[inline]
fn join(parents: &mut [u32], one: usize, other: usize) {
    let first = root_of(parents, one);
    let second = root_of(parents, other);
    parents[first.max(second)] = first.min(second) as u32;
}

#[inline]
fn root_of(parents: &mut [u32], cell: usize) -> usize {
    let mut at = cell;
    while parents[at] as usize != at {
        parents[at] = parents[parents[at] as usize];
        at = parents[at] as usize;
    }
    at
}

#[inline]
fn key_of(row: u32, column: u32) -> u64 {
    ((row as u64) << 32) | column as u64
}
