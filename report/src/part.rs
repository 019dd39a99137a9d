//! The pieces in which data reach an evaluator.

use std::borrow::Cow;

use gainsmith_datasets::table::Summary;
use gainsmith_datasets::{Dataset, Layout, Track};

/// The number of tracks whose measurements are in memory at once.
const CHUNK: usize = 512;

/// A piece of some data, in the order of their files.
#[derive(Debug)]
pub enum Part<'a> {
    /// Some tracks, with the name of their random sequence if the file was generated.
    Tracks(Cow<'a, [Track]>, Option<String>),
    /// What is known of a file of tracks at its end. Any tracks in it have been given already.
    EndOfTracks(Cow<'a, Dataset>),
    /// Whole rows of the model's columns.
    Rows(Cow<'a, [f64]>),
    /// What is known of a table at its end.
    EndOfRows(Cow<'a, Summary>),
}

impl<'a> Part<'a> {
    /// The parts of datasets that are in memory.
    pub fn of_datasets(datasets: &'a [Dataset]) -> impl Iterator<Item = Self> {
        datasets.iter().flat_map(|dataset| {
            let sequence =
                (dataset.origin.layout == Layout::Generated).then_some(&dataset.origin.sequence);
            let part = move |chunk: &'a [Track]| Self::Tracks(chunk.into(), sequence.cloned());
            let tracks = dataset.tracks.chunks(CHUNK).map(part);
            tracks.chain([Self::EndOfTracks(Cow::Borrowed(dataset))])
        })
    }
}
