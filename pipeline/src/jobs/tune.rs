//! Derives the automaton's tables, the material and a selector from events with truth.

use std::path::PathBuf;

use gainsmith_reco::{Physics, Sample, Site};

use crate::chain::{Events, Read, SELECTOR_FILES, TUNING_FILE, Teacher};
use crate::outputs;
use crate::{Apparatus, Error, Kind, Progress, Result, Score, Wanted};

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
    /// Whether a selector is trained too.
    pub with_selector: bool,
    /// The folder for `tuning.toml` and its selector's files.
    pub out: PathBuf,
}

impl Options {
    /// With every other option at its default.
    pub fn new(data: Vec<PathBuf>, apparatus: Apparatus, out: impl Into<PathBuf>) -> Self {
        Self { data, apparatus, wanted: Wanted::default(), with_selector: true, out: out.into() }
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
    /// If there is a selector: the n-tuplets' score on those events without it, and with it.
    pub selector: Option<[Score; 2]>,
}

/// Writes `tuning.toml` and, if the events have enough tracks, its selector.
pub fn tune(
    Options { data, apparatus, wanted, with_selector, out }: &Options,
    progress: &dyn Progress,
) -> Result<Tuned> {
    wanted.over(Physics::default())?;
    let (file, setup) = (out.join(TUNING_FILE), apparatus.load(progress)?);
    let folders = data.iter().map(|path| Events::open(path, &setup)).collect::<Result<Vec<_>>>()?;
    let first = &folders
        .first()
        .ok_or_else(|| Error::Options("there are no events to tune on".into()))?
        .folder;
    let written = outputs::tuning_folder(out, apparatus.files())?;
    written.reserve(SELECTOR_FILES.into_iter().filter(|_| *with_selector).chain([TUNING_FILE]))?;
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
    let physics = wanted.over(physics)?;
    let mut tuning =
        tuner.from_events(physics, &sample).map_err(|why| setup.unsuitable(why, first.path()))?;
    let tables = tuning.tables(&setup.geometry).filter(|_| *with_selector);
    let teacher = tables.map(|tables| Teacher {
        sample: &sample,
        geometry: &setup.geometry,
        tables,
        physics,
        folder: out,
        progress,
    });
    let (selector, scores) = teacher.map(Teacher::teach).transpose()?.unzip();
    for (site, name) in Site::ALL.into_iter().zip(SELECTOR_FILES) {
        if let Some(model) = selector.as_ref().and_then(|selector| selector.at(site)) {
            tuning.selector.push(name.into());
            written.write(name, model.bytes())?;
        }
    }
    written.write(TUNING_FILE, tuning.to_string())?;
    outputs::commit(written, progress)?;
    let selector = scores.filter(|_| !tuning.selector.is_empty());
    Ok(Tuned { file, events, tracks: sample.tracks(), selector })
}
