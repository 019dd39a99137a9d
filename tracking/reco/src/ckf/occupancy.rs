//! An event's hits, module by module, and on each in stripes of the first coordinate.

use std::ops::Range;

use gainsmith_events::Event;

use super::Module;
use super::tables::Tables;
use crate::seeding::grid::refill;

const STRIPES: usize = 8;

/// A hit on its module.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    /// Its position among the event's hits, which settles every tie.
    pub hit: u32,
    pub local: [f32; 2],
    pub variance: [f32; 2],
}

/// The entries of one module.
#[derive(Clone, Copy, Default)]
pub(super) struct Shelf {
    /// Where each stripe begins, and where the last ends.
    starts: [u32; STRIPES + 1],
    /// The largest variance of a first coordinate. It is huge if one is not measured, or goes round a cylinder.
    pub variance: f32,
}

#[derive(Default)]
pub(super) struct Occupancy {
    pub shelves: Vec<Shelf>,
    pub entries: Vec<Entry>,
}

impl Entry {
    pub fn new(event: &Event, hit: u32) -> Self {
        let own = &event.hits[hit as usize];
        let [local, variance] = [own.local, own.variance].map(|both| both.map(|x| x as f32));
        Self { hit, local, variance }
    }
}

impl Shelf {
    pub fn len(&self) -> u32 {
        self.starts[STRIPES] - self.starts[0]
    }

    /// Those entries among which are all with a first coordinate in this range.
    pub fn between(&self, module: &Module, range: [f32; 2]) -> Range<u32> {
        let [low, high] = range.map(|loc0| stripe(module, loc0));
        self.starts[low]..self.starts[high + 1]
    }
}

impl Occupancy {
    pub fn fill(&mut self, tables: &Tables, event: &Event) {
        let Self { shelves, entries } = self;
        refill(shelves, tables.modules.len(), Shelf::default());
        for hit in &event.hits {
            let (module, shelf) =
                (&tables.modules[hit.module as usize], &mut shelves[hit.module as usize]);
            shelf.starts[stripe(module, hit.local[0] as f32)] += 1;
            let is_placed =
                hit.variance[0] > 0.0 && !tables.surfaces[hit.module as usize].goes_round();
            shelf.variance =
                shelf.variance.max(if is_placed { hit.variance[0] as f32 } else { 1e30 });
        }
        shelves.iter_mut().flat_map(|shelf| &mut shelf.starts).fold(0, |total, count| {
            *count += total;
            *count
        });
        entries.resize(event.hits.len(), Entry::default());
        for (hit, index) in event.hits.iter().zip(0..) {
            let (module, entry) = (hit.module as usize, Entry::new(event, index));
            let start =
                &mut shelves[module].starts[stripe(&tables.modules[module], entry.local[0])];
            *start -= 1;
            entries[*start as usize] = entry;
        }
    }
}

/// The outer ones have no end.
fn stripe(module: &Module, loc0: f32) -> usize {
    let place = ((loc0 - module.centre[0]) / module.span[0] + 0.5) * STRIPES as f32;
    (place as i32).clamp(0, STRIPES as i32 - 1) as usize
}
