//! Clusters: the cells of a module that touch along an edge or at a corner make one measurement.
//!
//! No result depends on the order of the cells or on the number of threads.

mod components;
mod grid;
mod lines;
mod listed;
mod on_device;
mod pitch;
mod survey;

use gainsmith_events::{Cell, Event, Geometry, Hit, MAX_HITS};
use gainsmith_files::{Hint, Message};
pub use gainsmith_formulas::device::clustering::Cluster as DeviceCluster;
use rayon::prelude::*;

use self::components::{Component, by_module, components};
use self::grid::{Axis, Grid};
use self::listed::{Listed, Match};
pub use self::on_device::CellEvent;
pub use self::pitch::{Pitch, Pitches};
use self::survey::KnownGrid;
pub use self::survey::Survey;

const STATE_GRID: &str = "give its numbers of channels after its pitch, as in 0.05,0.05,660,1360";

/// Cells that touch, and the measurement that they make.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cluster {
    /// The measurement, at the mean of the cells' centres weighted by their values, with variances of pitch²/12.
    pub hit: Hit,
    /// The number of channels that fired.
    pub cells: u32,
    /// The number of channels that the cluster spans along loc0 and loc1.
    pub size: [u32; 2],
    /// The sum of the cells' values.
    pub value: f64,
    /// Whether the cluster has its id from a listed measurement that lies on it.
    pub is_listed: bool,
}

/// An event after clustering.
#[derive(Clone, Debug, PartialEq)]
pub struct Clustered {
    /// The clusters, and the listed measurements of the modules without any.
    pub event: Event,
    /// The clusters, sorted by module and then by their first channel.
    pub clusters: Vec<Cluster>,
    /// The number of listed measurements on modules with clusters whose id no cluster took.
    pub left_out: u64,
    /// The number of modules with cells that keep their listed measurements, since no known grid puts their clusters on
    /// those.
    pub unplaced: u64,
}

/// Why an event's cells give no measurements.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Unclustered {
    #[error(
        "the detector states no pitch for volume {volume}, and no listed measurements show one"
    )]
    NoPitch { volume: u64, cell: usize },
    #[error(
        "this cell's module lists no measurement, and those of its size in volume {volume} have no one grid: {STATE_GRID}"
    )]
    SeveralGrids { volume: u64, cell: usize },
    #[error(
        "`channel{axis}` is {channel}, and at a pitch of {pitch} mm its module has only {channels} channels. If the \
         grid of volume {volume} is wider than the module, {STATE_GRID}"
    )]
    Outside { volume: u64, axis: usize, channel: u32, pitch: f64, channels: u32, cell: usize },
    #[error(
        "in volume {volume} the listed measurements show a pitch of {shown} mm for `channel{axis}`, and {stated} mm \
         is stated: is the pitch right?"
    )]
    OtherPitch { volume: u64, axis: usize, stated: f64, shown: f64, cell: usize },
    #[error(
        "with its clusters the event has more than the limit of {MAX_HITS} hits, or too large an id"
    )]
    TooMany,
}

impl Unclustered {
    /// The cause, with any way out.
    pub fn message(&self) -> Message {
        if let Self::NoPitch { .. } = self { Hint::StatePitch.after(self) } else { self.into() }
    }

    /// The index of the first cell that is at fault, if a single one is.
    pub fn cell(&self) -> Option<usize> {
        match *self {
            Self::NoPitch { cell, .. }
            | Self::SeveralGrids { cell, .. }
            | Self::Outside { cell, .. }
            | Self::OtherPitch { cell, .. } => Some(cell),
            Self::TooMany => None,
        }
    }
}

/// Makes measurements of cells, on all of rayon's threads.
pub struct Clusterer<'a> {
    geometry: &'a Geometry,
    /// What is known of each module's grid.
    known: Vec<KnownGrid>,
}

impl<'a> Clusterer<'a> {
    /// A clusterer with the grids that the survey shows, and elsewhere with those that the detector or `pitches` state.
    pub fn new(survey: &Survey<'a>, pitches: &Pitches) -> Self {
        Self { geometry: survey.geometry, known: survey.grids(pitches) }
    }

    /// The clusters replace the `listed` measurements of each module that has cells. A cluster that matches such a
    /// measurement takes its id, and the others are numbered on from the largest id that is listed.
    pub fn cluster(&self, cells: &[Cell], listed: &Event) -> Result<Clustered, Unclustered> {
        self.check_all(cells, listed)?;
        let (mut cells, by_module) = (by_module(cells), Listed::new(listed));
        let modules = cells.par_chunk_by_mut(|a, b| a.module == b.module);
        let modules: Vec<_> = modules
            .map(|cells| self.on_module(cells[0].module, components(cells), &by_module))
            .collect();
        self.event_of(&modules, listed)
    }

    /// The event with the clusters of each module that has cells.
    fn event_of(&self, modules: &[Vec<Cluster>], listed: &Event) -> Result<Clustered, Unclustered> {
        let unplaced = modules.iter().filter(|clusters| clusters.is_empty()).count() as u64;
        let mut clusters = modules.concat();

        let mut has_clusters = vec![false; self.known.len()];
        let mut last = listed.hits.last().map(|hit| hit.id);
        for cluster in &mut clusters {
            has_clusters[cluster.hit.module as usize] = true;
            if !cluster.is_listed {
                let id = last.map_or(Some(0), |last| last.checked_add(1));
                cluster.hit.id = *last.insert(id.ok_or(Unclustered::TooMany)?);
            }
        }
        let kept = listed.hits.iter().filter(|hit| !has_clusters[hit.module as usize]);
        let hits = Vec::from_iter(clusters.iter().map(|cluster| cluster.hit).chain(kept.copied()));
        let matched = clusters.iter().filter(|cluster| cluster.is_listed).count();
        let left_out = (listed.hits.len() + clusters.len() - hits.len() - matched) as u64;
        if hits.len() > MAX_HITS {
            return Err(Unclustered::TooMany);
        }
        let event = Event::new(listed.number, hits).expect("no id is given twice");
        Ok(Clustered { event, clusters, left_out, unplaced })
    }

    fn check_all(&self, cells: &[Cell], listed: &Event) -> Result<(), Unclustered> {
        let mut is_listed = vec![false; self.known.len()];
        listed.hits.iter().for_each(|hit| is_listed[hit.module as usize] = true);
        cells
            .iter()
            .enumerate()
            .try_for_each(|(index, cell)| self.check(index, cell, is_listed[cell.module as usize]))
    }

    /// A cell needs a place in its module's grid, unless the module has listed measurements to fall back on.
    fn check(
        &self,
        cell: usize,
        Cell { module, channels, .. }: &Cell,
        is_listed: bool,
    ) -> Result<(), Unclustered> {
        let volume = || survey::volume(self.geometry, *module);
        Err(match &self.known[*module as usize] {
            &KnownGrid::OtherPitch { axis, stated, shown } => {
                Unclustered::OtherPitch { volume: volume(), axis, stated, shown, cell }
            }
            _ if is_listed => return Ok(()),
            KnownGrid::Among(grids) if grids.is_empty() => {
                Unclustered::NoPitch { volume: volume(), cell }
            }
            KnownGrid::Among(_) => Unclustered::SeveralGrids { volume: volume(), cell },
            KnownGrid::Grid(grid) => {
                let Some(axis) = grid.lacking(*channels) else { return Ok(()) };
                let (channel, Axis { pitch, channels, .. }) = (channels[axis], grid.0[axis]);
                Unclustered::Outside { volume: volume(), axis, channel, pitch, channels, cell }
            }
        })
    }

    /// The clusters of one module. There are none if no grid puts them on the module's listed measurements.
    fn on_module(&self, module: u32, components: Vec<Component>, listed: &Listed) -> Vec<Cluster> {
        let grids = self.known[module as usize].grids();
        let Some((grid, matched)) = best_fitting(grids, &components, listed.on(module)) else {
            return Vec::new();
        };
        let cluster = |(component, matched): (Component, Option<Match>)| {
            let Component { centre, low, high, cells, value, .. } = component;
            let (local, variance) = (grid.local(centre), grid.variances());
            Cluster {
                hit: Hit { id: matched.map_or(0, |matched| matched.id), module, local, variance },
                cells,
                size: [0, 1].map(|axis| high[axis] - low[axis] + 1),
                value,
                is_listed: matched.is_some(),
            }
        };
        components.into_iter().zip(matched).map(cluster).collect()
    }
}

/// The grid in which the most components match a listed measurement, and the match of each. At least half of those that
/// could match must do so.
fn best_fitting(
    grids: &[Grid],
    components: &[Component],
    listed: &[&Hit],
) -> Option<(Grid, Vec<Option<Match>>)> {
    let count = |all: &[Option<Match>]| all.iter().flatten().count();
    let distance =
        |all: &[Option<Match>]| all.iter().flatten().map(|one| one.distance).sum::<f64>();
    grids
        .iter()
        .filter(|grid| components.iter().all(|component| grid.lacking(component.high).is_none()))
        .map(|grid| (*grid, listed::match_components(grid, components, listed)))
        .filter(|(_, matched)| 2 * count(matched) >= listed.len().min(components.len()))
        .max_by(|(_, a), (_, b)| count(a).cmp(&count(b)).then(distance(b).total_cmp(&distance(a))))
}
