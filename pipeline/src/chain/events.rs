//! Reads a folder's events, a few at a time.

use gainsmith_events::{Event, Folder, Geometry, Truth};
use rayon::prelude::*;

use crate::progress::{Steps, warn_of};
use crate::{Progress, Result};

/// So many events are read side by side, and are in flight on a card.
pub(crate) const BATCH: usize = 4;

pub(crate) struct Read {
    pub event: Event,
    /// `None` unless it was asked for.
    pub truth: Option<gainsmith_files::Result<Truth>>,
}

/// Each batch counts as progress once the next is asked for.
pub(crate) fn batches<'a>(
    folder: &'a Folder,
    geometry: &'a Geometry,
    with_truth: bool,
    progress: &'a dyn Progress,
) -> impl Iterator<Item = Result<Vec<Read>>> + 'a {
    let numbers = Vec::from_iter(folder.numbers());
    let steps = Steps::begin(progress, numbers.len() as u64);
    (0..numbers.len()).step_by(BATCH).map(move |first| {
        steps.reach(first as u64);
        let read = |&number: &u64| {
            let mut warnings = Vec::new();
            let event = folder.event(number, geometry, &mut warnings)?;
            let truth = with_truth.then(|| folder.truth(number, &mut warnings));
            Ok((Read { event, truth }, warnings))
        };
        let all: Vec<Result<_>> = numbers[first..].par_iter().take(BATCH).map(read).collect();
        let warn = |(read, warnings): (Read, Vec<String>)| {
            warn_of(progress, &warnings);
            read
        };
        all.into_iter().map(|read| read.map(warn)).collect()
    })
}
