//! The pieces in which data reach a judge.

use std::borrow::Cow;

use gainsmith_datasets::table::Summary;
use gainsmith_datasets::{Dataset, Layout, Track};

/// The tracks whose measurements are in memory at once.
const CHUNK: usize = 512;

/// A piece of some data, in the order of their files.
#[derive(Debug)]
pub enum Part<'a> {
    /// With the sequence of a generated file.
    Tracks(Cow<'a, [Track]>, Option<String>),
    /// What is known of that file at its end. Any tracks in it have been given already.
    EndOfTracks(Cow<'a, Dataset>),
    /// Whole rows of the model's own columns.
    Rows(Cow<'a, [f64]>),
    /// What is known of that table at its end.
    EndOfRows(Cow<'a, Summary>),
}

impl<'a> Part<'a> {
    /// Those of datasets that are in memory.
    pub fn of_datasets(datasets: &'a [Dataset]) -> impl Iterator<Item = Self> {
        datasets.iter().flat_map(|dataset| {
            let sequence =
                (dataset.origin.layout == Layout::Generated).then_some(&dataset.origin.sequence);
            let tracks = dataset
                .tracks
                .chunks(CHUNK)
                .map(move |chunk| Self::Tracks(chunk.into(), sequence.cloned()));
            tracks.chain([Self::EndOfTracks(Cow::Borrowed(dataset))])
        })
    }
}
