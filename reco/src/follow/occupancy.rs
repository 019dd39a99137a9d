//! An event's hits, module by module.

use gainsmith_events::Event;

use crate::find::grid::refill;

/// A hit on its module.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    /// Its position among the event's hits, which settles every tie.
    pub hit: u32,
    pub local: [f32; 2],
    pub variance: [f32; 2],
}

#[derive(Default)]
pub(super) struct Occupancy {
    /// Where each module's entries begin.
    starts: Vec<u32>,
    entries: Vec<Entry>,
}

impl Entry {
    pub fn new(event: &Event, hit: u32) -> Self {
        let own = &event.hits[hit as usize];
        let [local, variance] = [own.local, own.variance].map(|both| both.map(|x| x as f32));
        Self { hit, local, variance }
    }
}

impl Occupancy {
    pub fn fill(&mut self, modules: usize, event: &Event) {
        let Self { starts, entries } = self;
        refill(starts, modules + 1, 0);
        event.hits.iter().for_each(|hit| starts[hit.module as usize] += 1);
        starts.iter_mut().fold(0, |total, count| {
            *count += total;
            *count
        });
        entries.resize(event.hits.len(), Entry::default());
        for (hit, index) in event.hits.iter().zip(0..) {
            let start = &mut starts[hit.module as usize];
            *start -= 1;
            entries[*start as usize] = Entry::new(event, index);
        }
    }

    pub fn on(&self, module: u32) -> &[Entry] {
        &self.entries
            [self.starts[module as usize] as usize..self.starts[module as usize + 1] as usize]
    }
}
