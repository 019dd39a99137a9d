//! Times the automaton on one core, and on a GPU beside it.

use gainsmith_reco::{Found, STAGES};
use serde::Serialize;

use super::events::{FindOptions, GpuSpeed, Latency, Sample, Timed};
use crate::chain::{Automaton, Engine};
use crate::{Progress, Result};

/// The automaton's times. None includes reading, writing or tuning.
#[derive(Clone, Debug, Serialize)]
pub struct FindSpeed {
    /// Those that were timed.
    pub events: usize,
    /// The mean of an event.
    pub pixel_hits: f64,
    /// The same.
    pub ntuplets: f64,
    /// On one thread, with the last fit.
    pub cpu: Latency,
    /// Without the last fit. `None` without a GPU.
    pub cuda: Option<GpuSpeed>,
}

/// Times the automaton and the fit on one core, and the automaton on a GPU if there is to be one.
pub fn find(options: &FindOptions, progress: &dyn Progress) -> Result<FindSpeed> {
    let sample = Sample::load(options, progress)?;
    let Sample { folder, loaded, finding, card, in_flight, events } = &sample;
    progress.note("timing one core");
    let (cpu, made) = sample.on_one_core(Engine::Pixels(
        Automaton::new(None, finding, 1)?,
        finding.fitting.fitter(loaded),
    ))?;
    let cuda = card.as_ref().map(|card| {
        progress.note(&format!("timing the {}", card.description()));
        let mut automaton = Automaton::new(Some(card), finding, *in_flight)?;
        sample.on_gpu(card, |events| automaton.find(folder, events), &made)
    });
    let [pixel_hits, ntuplets] = ["pixel_hits", "tracks"].map(|name| sample.mean(&made, name));
    Ok(FindSpeed { events: events.len(), pixel_hits, ntuplets, cpu, cuda: cuda.transpose()? })
}

impl Timed for Found {
    fn seconds(&self) -> Vec<(&'static str, f64)> {
        STAGES.into_iter().zip(self.seconds).collect()
    }

    fn tracks(&self) -> Vec<Vec<u32>> {
        self.ntuplets.iter().map(|own| own.hits.clone()).collect()
    }
}
