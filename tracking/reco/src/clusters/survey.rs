//! The grids that each module may have, from what is stated and from where events list their measurements.

use std::collections::BTreeMap;

use gainsmith_events::{Cell, Event, Geometry};
use gainsmith_physics::{Module, Shape};

use super::components::{by_module, components};
use super::grid::{Axis, Grid};
use super::lines::{FittedAxes, Pair};
use super::listed::Listed;
use super::pitch::{Pitch, Pitches};
use crate::statistics::sorted;

/// A pitch that is stated may differ by this share from the one that the listed measurements show.
const ROUNDING: f64 = 0.01;

/// A volume, and the ranges of a module's local coordinates in µm. Modules of one kind have few grids among them.
type Kind = (u64, [[i64; 2]; 2]);

/// Clusters beside the measurements that are listed for them, which show where the channels lie.
pub struct Survey<'a> {
    pub(super) geometry: &'a Geometry,
    /// For each kind of module, the first such module and the pairs along loc0 and loc1.
    pairs: BTreeMap<Kind, (u32, [Vec<Pair>; 2])>,
}

/// What is known of one module's grid.
pub(super) enum KnownGrid {
    /// The module has this grid, unless its listed measurements say otherwise.
    Grid(Grid),
    /// The module may have one of these grids, if there are any, and only its listed measurements can tell.
    Among(Vec<Grid>),
    /// The listed measurements show another pitch along this axis than is stated.
    OtherPitch { axis: usize, stated: f64, shown: f64 },
}

impl<'a> Survey<'a> {
    /// A survey that has seen no events.
    pub fn new(geometry: &'a Geometry) -> Self {
        Self { geometry, pairs: BTreeMap::new() }
    }

    /// Takes in an event's cells and its listed measurements.
    pub fn add(&mut self, cells: &[Cell], listed: &Event) {
        let (mut cells, listed) = (by_module(cells), Listed::new(listed));
        for cells in cells.chunk_by_mut(|a, b| a.module == b.module) {
            let module = cells[0].module;
            let (clusters, listed) = (components(cells), listed.on(module));
            // If there are as many of each, the two are in the same order along each axis.
            if clusters.len() != listed.len() {
                continue;
            }
            let (_, both) =
                self.pairs.entry(self.kind(module)).or_insert((module, [vec![], vec![]]));
            for (k, pairs) in both.iter_mut().enumerate() {
                let places = sorted(clusters.iter().map(|cluster| cluster.centre[k]));
                let locals = sorted(listed.iter().map(|hit| hit.local[k]));
                let is_measured = listed.iter().any(|hit| hit.variance[k] > 0.0);
                let locals = locals.into_iter().map(|local| is_measured.then_some(local));
                pairs.extend(places.into_iter().zip(locals));
            }
        }
    }

    /// What is known of the grid of each of the detector's modules.
    pub(super) fn grids(&self, pitches: &Pitches) -> Vec<KnownGrid> {
        let shown = BTreeMap::from_iter(self.pairs.iter().map(|(kind, (module, pairs))| {
            (kind, [0, 1].map(|k| FittedAxes::new(&pairs[k], self.ranges(*module)[k])))
        }));
        let (detector, nothing) = (self.geometry.detector(), Default::default());
        let of_module = |(module, index): (&Module, u32)| {
            // A pitch in mm says nothing of an angle.
            let is_plane = matches!(module.surface.shape, Shape::Trapezoid { .. });
            let stated = pitches.of(volume(self.geometry, index), detector.pitch(module));
            let shown = shown.get(&self.kind(index)).unwrap_or(&nothing);
            KnownGrid::new(self.ranges(index), stated.filter(|_| is_plane), shown)
        };
        detector.modules().iter().zip(0..).map(of_module).collect()
    }

    fn kind(&self, module: u32) -> Kind {
        let microns = |range: [f64; 2]| range.map(|mm| (1e3 * mm).round() as i64);
        (volume(self.geometry, module), self.ranges(module).map(microns))
    }

    fn ranges(&self, module: u32) -> [[f64; 2]; 2] {
        self.geometry.module_at(module).local_range()
    }
}

impl KnownGrid {
    /// What the listed measurements show comes before what is stated, but a whole grid that is stated settles a doubt.
    fn new(ranges: [[f64; 2]; 2], stated: Option<Pitch>, shown: &[FittedAxes; 2]) -> Self {
        let (mut both, mut is_certain) = ([Vec::new(), Vec::new()], true);
        for (k, axes) in both.iter_mut().enumerate() {
            let is_whole = stated.is_some_and(|pitch| pitch.channels.is_some());
            let stated = stated.map(|Pitch { size, channels }| {
                Axis::centred(ranges[k], size[k], channels.map(|channels| channels[k]))
            });
            let Some(first) = shown[k].axes.first() else {
                axes.extend(stated);
                continue;
            };
            let agrees = |stated: &Axis, axis: &Axis| {
                axis.channels == 1 || (axis.pitch / stated.pitch - 1.0).abs() < ROUNDING
            };
            if let Some(stated) =
                stated.filter(|stated| !shown[k].axes.iter().any(|axis| agrees(stated, axis)))
            {
                return Self::OtherPitch { axis: k, stated: stated.pitch, shown: first.pitch };
            }
            if is_whole && !shown[k].is_common {
                axes.extend(stated);
            } else {
                axes.extend(&shown[k].axes);
                is_certain &= shown[k].is_common;
            }
        }
        let with = |&first: &Axis| both[1].iter().map(move |&second| Grid([first, second]));
        match Vec::from_iter(both[0].iter().flat_map(with)) {
            grids if grids.len() == 1 && is_certain => Self::Grid(grids[0]),
            grids => Self::Among(grids),
        }
    }

    pub fn grids(&self) -> &[Grid] {
        match self {
            Self::Grid(grid) => std::slice::from_ref(grid),
            Self::Among(grids) => grids,
            Self::OtherPitch { .. } => &[],
        }
    }
}

/// 0 for a module that measures nothing.
pub(super) fn volume(geometry: &Geometry, module: u32) -> u64 {
    geometry.layer_of_module(module).map_or(0, |layer| geometry.layers()[layer].volume)
}
