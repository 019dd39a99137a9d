//! Clusters: the cells of a module that touch along an edge or at a corner make one measurement.
//!
//! No result depends on the order of the cells or on the number of threads.

mod components;
mod listed;
mod pitch;

use gainsmith_events::{Cell, Event, Geometry, Hit, MAX_HITS};
use rayon::prelude::*;

use self::components::{Component, by_module, components};
use self::listed::Listed;
pub use self::pitch::Pitches;
use self::pitch::{Grid, Grids};

/// With fewer listed measurements than this, their share that meets a cluster says little of the pitch.
const FEWEST_TO_JUDGE: u64 = 20;

/// Cells that touch, and the measurement that they make.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cluster {
    /// At the mean of the cells' centres, weighted by their values, with variances of pitch²/12.
    pub hit: Hit,
    /// The channels that fired.
    pub cells: u32,
    /// The channels that it spans along loc0 and loc1.
    pub size: [u32; 2],
    /// The sum of the cells' values.
    pub value: f64,
    /// Whether it has its id from a listed measurement that lies on it.
    pub is_listed: bool,
}

/// An event after clustering.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clustered {
    /// The clusters, and the listed measurements of the modules without cells.
    pub event: Event,
    /// By module, and then by their first channel.
    pub clusters: Vec<Cluster>,
    /// The listed measurements on modules with cells whose id no cluster took.
    pub left_out: u64,
}

/// Why an event's cells give no measurements.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Unclustered {
    #[error(
        "the detector states no pitch for volume {volume}, and no listed measurements show one: {}",
        gainsmith_files::advice::STATE_PITCH
    )]
    NoPitch { volume: u64, cell: usize },
    #[error(
        "`channel{axis}` is {channel}, and at a pitch of {pitch} mm its module has only {channels} channels"
    )]
    Outside { axis: usize, channel: u32, pitch: f64, channels: u32, cell: usize },
    #[error(
        "only {met} of the {all} measurements that are listed on its modules lie on a cluster: is the pitch right?"
    )]
    Misplaced { met: u64, all: u64 },
    #[error(
        "with its clusters the event has more than the limit of {MAX_HITS} hits, or too large an id"
    )]
    TooMany,
}

impl Unclustered {
    /// The position of the first cell that is at fault, if a single one is.
    pub fn cell(&self) -> Option<usize> {
        match *self {
            Self::NoPitch { cell, .. } | Self::Outside { cell, .. } => Some(cell),
            Self::Misplaced { .. } | Self::TooMany => None,
        }
    }
}

/// Makes measurements of cells, on all of rayon's threads.
pub struct Clusterer<'a> {
    geometry: &'a Geometry,
    grids: Grids,
}

impl<'a> Clusterer<'a> {
    /// A module takes the pitch that the detector states, or else that of `pitches`.
    pub fn new(geometry: &'a Geometry, pitches: &Pitches) -> Self {
        Self { geometry, grids: Grids::new(geometry, pitches) }
    }

    /// Whether every module of these cells has a pitch.
    pub fn knows_pitch(&self, cells: &[Cell]) -> bool {
        cells.iter().all(|cell| self.grids.of(cell.module).is_some())
    }

    /// Learns the pitches that are not yet known from where an event lists its measurements. A small
    /// event may show too little, and then the next adds to it.
    pub fn learn_pitch(&mut self, cells: &[Cell], listed: &Event) {
        let (mut cells, listed) = (by_module(cells), Listed::new(listed));
        let modules = cells.chunk_by_mut(|a, b| a.module == b.module);
        for cells in modules {
            let module = cells[0].module;
            self.grids.observe(self.geometry, module, &components(cells), listed.on(module));
        }
        self.grids.settle(self.geometry);
    }

    /// The clusters replace the `listed` measurements of each module that has cells. One that meets such a
    /// measurement takes its id, and the others are numbered on from the largest id that is listed.
    pub fn cluster(&self, cells: &[Cell], listed: &Event) -> Result<Clustered, Unclustered> {
        cells.iter().enumerate().try_for_each(|(index, cell)| self.check(index, cell))?;
        let (mut cells, by_module) = (by_module(cells), Listed::new(listed));
        let modules = cells.par_chunk_by_mut(|a, b| a.module == b.module);
        let mut clusters: Vec<_> =
            modules.flat_map_iter(|cells| self.on_module(cells, &by_module)).collect();

        let mut has_cells = vec![false; self.geometry.detector().modules().len()];
        let mut last = listed.hits.last().map(|hit| hit.id);
        for cluster in &mut clusters {
            has_cells[cluster.hit.module as usize] = true;
            if !cluster.is_listed {
                let id = last.map_or(Some(0), |last| last.checked_add(1));
                cluster.hit.id = *last.insert(id.ok_or(Unclustered::TooMany)?);
            }
        }
        let kept = listed.hits.iter().filter(|hit| !has_cells[hit.module as usize]);
        let hits = Vec::from_iter(clusters.iter().map(|cluster| cluster.hit).chain(kept.copied()));
        let met = clusters.iter().filter(|cluster| cluster.is_listed).count() as u64;
        let all = (listed.hits.len() + clusters.len() - hits.len()) as u64;
        if all >= FEWEST_TO_JUDGE && 2 * met < all {
            return Err(Unclustered::Misplaced { met, all });
        }
        if hits.len() > MAX_HITS {
            return Err(Unclustered::TooMany);
        }
        let event = Event::new(listed.number, hits).expect("no id is given twice");
        Ok(Clustered { event, clusters, left_out: all - met })
    }

    fn check(&self, index: usize, cell: &Cell) -> Result<(), Unclustered> {
        let Some(grid) = self.grids.of(cell.module) else {
            let volume = pitch::volume(self.geometry, cell.module);
            return Err(Unclustered::NoPitch { volume, cell: index });
        };
        match (0..2).find(|&axis| cell.channels[axis] >= grid.channels[axis]) {
            Some(axis) => Err(Unclustered::Outside {
                axis,
                channel: cell.channels[axis],
                pitch: grid.pitch[axis],
                channels: grid.channels[axis],
                cell: index,
            }),
            None => Ok(()),
        }
    }

    fn on_module(
        &self,
        cells: &mut [Cell],
        listed: &Listed,
    ) -> impl Iterator<Item = Cluster> + use<> {
        let module = cells[0].module;
        let grid: Grid = self.grids.of(module).expect("each cell was checked");
        let components = components(cells);
        let ids = listed::ids(&grid, &components, listed.on(module));
        components.into_iter().zip(ids).map(move |(component, id)| {
            let Component { centre, low, high, cells, value } = component;
            let (local, variance) = (grid.local(centre), grid.variances());
            Cluster {
                hit: Hit { id: id.unwrap_or(0), module, local, variance },
                cells,
                size: [0, 1].map(|axis| high[axis] - low[axis] + 1),
                value,
                is_listed: id.is_some(),
            }
        })
    }
}
