//! Times the automaton on one core, and on a GPU beside it.

use gainsmith_reco::{Found, STAGES};
use serde::Serialize;

use super::events::{FindOptions, GpuSpeed, Latency, Outcome, Sample};
use crate::chain::{Engine, LastFit, Seeder};
use crate::{Matching, Progress, Result};

/// The automaton's times. None includes reading, writing or tuning.
#[derive(Clone, Debug, Serialize)]
pub struct FindSpeed {
    /// The number of events that were timed.
    pub events: usize,
    /// The mean number of pixel hits in an event.
    pub pixel_hits: f64,
    /// The mean number of n-tuplets in an event.
    pub ntuplets: f64,
    /// The time on one thread, with the last fit.
    pub cpu: Latency,
    /// The speed of the GPU, if there is one, without the last fit.
    pub cuda: Option<GpuSpeed>,
}

/// Times the automaton and the fit on one core, and the automaton on a GPU if there is to be one.
pub fn find(options: &FindOptions, progress: &dyn Progress) -> Result<FindSpeed> {
    LastFit::check(None, options.finder.wanted.particle)?;
    let setup = options.setup.load(progress)?;
    let sample = Sample::load((options, Matching::Seeds), &setup, progress)?;
    let Sample { source, tables, gpu, in_flight, events } = &sample;
    progress.note("timing one core");
    let (cpu, made) = sample.on_one_core(Engine::seeding(tables, None)?)?;
    let cuda = gpu.as_ref().map(|gpu| {
        progress.note(&format!("timing the {}", gpu.description()));
        let mut seeder = Seeder::new(tables, Some(gpu), *in_flight)?;
        sample.on_gpu(gpu, |events| seeder.find(&source.folder, events), &made)
    });
    let [pixel_hits, ntuplets] = ["pixel_hits", "tracks"].map(|name| sample.mean(&made, name));
    Ok(FindSpeed { events: events.len(), pixel_hits, ntuplets, cpu, cuda: cuda.transpose()? })
}

impl Outcome for Found {
    fn seconds(&self) -> Vec<(&'static str, f64)> {
        STAGES.into_iter().zip(self.seconds).collect()
    }

    fn tracks(&self) -> Vec<Vec<u32>> {
        self.ntuplets.iter().map(|ntuplet| ntuplet.hits.clone()).collect()
    }
}
