//! Derives the automaton's tables and the material from events with truth.

use std::path::PathBuf;

use gainsmith_files::Outputs;
use gainsmith_reco::{Physics, Sample};

use crate::chain::{Events, Read, TUNING_FILE};
use crate::{Apparatus, Error, Progress, Result, Wanted};

/// What [`tune`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Folders of events with truth.
    pub data: Vec<PathBuf>,
    /// What they were recorded in.
    pub apparatus: Apparatus,
    /// The tracks to find. A beam spot that is not stated is measured.
    pub wanted: Wanted,
    /// The folder for `tuning.toml`.
    pub out: PathBuf,
}

impl Options {
    /// With every other option at its default.
    pub fn new(data: Vec<PathBuf>, apparatus: Apparatus, out: impl Into<PathBuf>) -> Self {
        Self { data, apparatus, wanted: Wanted::default(), out: out.into() }
    }
}

/// What a tuning was made from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuned {
    /// What was written.
    pub file: PathBuf,
    /// Those that were read. It stops when it has enough.
    pub events: usize,
    /// Their particles from near the beam.
    pub tracks: usize,
}

/// Writes `tuning.toml`.
pub fn tune(
    Options { data, apparatus, wanted, out }: &Options,
    progress: &dyn Progress,
) -> Result<Tuned> {
    wanted.over(Physics::default())?;
    let (file, setup) = (out.join(TUNING_FILE), apparatus.load(progress)?);
    let folders = data.iter().map(|path| Events::open(path, &setup)).collect::<Result<Vec<_>>>()?;
    let first = &folders
        .first()
        .ok_or_else(|| Error::Options("there are no events to tune on".into()))?
        .folder;
    let outputs = Outputs::new([file.clone()], apparatus.files())?;
    let (mut tuner, mut sample, mut events) = (setup.tuner(first.path())?, Sample::default(), 0);
    for batch in folders.iter().flat_map(|events| events.batches(true, progress)) {
        for Read { event, truth, .. } in batch? {
            tuner.survey(&event);
            sample.add(&setup.geometry, event, truth.expect("it was asked for")?);
            events += 1;
        }
        if sample.is_enough() {
            break;
        }
    }

    let mut physics = Physics::default();
    match sample.beam_spot() {
        Some(measured) => physics.beam_spot = measured,
        None if wanted.beam_size.is_none() => progress.warn(&format!(
            "these events have too few collisions to show the beam spot, which is taken to be {} mm long",
            physics.beam_spot.length
        )),
        None => {}
    }
    progress.note(&format!("tuning on {} particles", sample.tracks()));
    let tuning = tuner.from_events(wanted.over(physics)?, &sample);
    outputs.write([tuning
        .map_err(|why| setup.unsuitable(why, first.path()))?
        .to_string()
        .as_bytes()])?;
    Ok(Tuned { file, events, tracks: sample.tracks() })
}
