//! Events that a device takes from cells to tracks. The host only gives their clusters ids.

use bytemuck::Zeroable;
use gainsmith_events::Event;
use gainsmith_formulas::capacities::{MAX_EVENT_HITS, MAX_MODULE_CELLS};
use gainsmith_formulas::clusters::{Cell, Readout};
use gainsmith_formulas::device::clustering::Cluster;
use gainsmith_formulas::track::Hit;
use rayon::prelude::*;

use super::components::plain;
use super::listed::Listed;
use super::{Clustered, Clusterer, Unclustered};
use crate::Tracks;
use crate::rounding::rounded_hit;

/// An event as a device clusters it.
pub struct CellEvent<'a> {
    listed: &'a Event,
    hits: Vec<Hit>,
    ids: Vec<u64>,
    cells: Vec<Cell>,
    readouts: Vec<Readout>,
}

impl CellEvent<'_> {
    /// The listed measurements of the modules without cells.
    pub fn hits(&self) -> &[Hit] {
        &self.hits
    }

    /// The cells, in the order of their file.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// The readout of each module of the detector.
    pub fn readouts(&self) -> &[Readout] {
        &self.readouts
    }
}

impl Clusterer<'_> {
    /// The event for a device. It is `None` if only the listed measurements can choose a module's grid, or if the event is
    /// past a device's limits. It then goes to [`Self::cluster`].
    pub fn for_device<'e>(
        &self,
        cells: &[gainsmith_events::Cell],
        listed: &'e Event,
    ) -> Result<Option<CellEvent<'e>>, Unclustered> {
        self.check_all(cells, listed)?;
        let (mut counts, mut readouts) =
            (vec![0; self.known.len()], vec![Readout::zeroed(); self.known.len()]);
        cells.iter().for_each(|cell| counts[cell.module as usize] += 1);
        for (module, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            let (&[grid], ..=MAX_MODULE_CELLS) = (self.known[module].grids(), count) else {
                return Ok(None);
            };
            readouts[module] = grid.readout();
        }
        let kept = listed.hits.iter().filter(|hit| counts[hit.module as usize] == 0);
        let (hits, ids): (Vec<_>, _) = kept.map(|hit| (rounded_hit(hit), hit.id)).unzip();
        let fits = hits.len() + cells.len() <= MAX_EVENT_HITS as usize;
        Ok(fits.then(|| CellEvent {
            listed,
            hits,
            ids,
            cells: cells.iter().map(plain).collect(),
            readouts,
        }))
    }

    /// What [`Self::cluster`] gives, from a device's clusters. The device's tracks then count their hits as that event
    /// does. If a module is [`unplaced`](Clustered::unplaced), they were found among other hits and are left as they are.
    pub fn adopt(
        &self,
        event: &CellEvent,
        mut clusters: Vec<Cluster>,
        tracks: &mut Tracks,
    ) -> Result<Clustered, Unclustered> {
        clusters.sort_by_key(|cluster| (cluster.module, cluster.component.first));
        let listed = Listed::new(event.listed);
        let modules = clusters.par_chunk_by(|a, b| a.module == b.module).map(|clusters| {
            let components = clusters.iter().map(|cluster| cluster.component).collect();
            self.on_module(clusters[0].module, components, &listed)
        });
        let made = self.event_of(&modules.collect::<Vec<_>>(), event.listed)?;
        if made.unplaced == 0 {
            let mut ids = event.ids.clone();
            ids.resize(event.hits.len() + event.cells.len(), 0);
            clusters
                .iter()
                .zip(&made.clusters)
                .for_each(|(found, named)| ids[found.hit as usize] = named.hit.id);
            for hit in &mut tracks.hits {
                *hit =
                    made.event.hits.partition_point(|other| other.id < ids[*hit as usize]) as u32;
            }
            tracks.rows.sort_by_key(|track| tracks.hits[track.first as usize]);
        }
        Ok(made)
    }
}
