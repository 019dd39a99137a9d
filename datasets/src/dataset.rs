//! The tracks of one file, whatever its layout, and where they came from.

use std::ops::Range;
use std::path::Path;

use gainsmith_files::{Result, Row, Sha256, Source, Table};
use serde::{Deserialize, Serialize};

use crate::{Split, Track, Update, states, store, triangle, updates};

/// The kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layout {
    /// gainsmith's own dataset file.
    Generated,
    /// A table with a row for each measurement of a fitted track.
    States,
    /// A log of x, P, H, V and K.
    Updates,
}

/// What a model keeps of its data, to know later which tracks it has seen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// The kind of file.
    pub layout: Layout,
    /// Of the numbers in its updates, however the file spells or compresses them.
    pub sha256: String,
    /// The same for all datasets whose tracks of one serial are the same track: those of one
    /// recipe and seed, or a table and its copies.
    pub sequence: String,
    /// The serials of its tracks.
    pub serials: Range<u64>,
}

/// The tracks of one file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dataset {
    /// In the file's order.
    pub tracks: Vec<Track>,
    /// Where they came from.
    pub origin: Origin,
    /// What the reader let pass, but the user should know.
    pub warnings: Vec<String>,
}

impl Dataset {
    /// Reads a file of any known layout, gzipped or not. `-` is standard input.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_source(Source::open(path)?)
    }

    /// Reads an open input of any known layout.
    pub fn from_source(source: Source) -> Result<Self> {
        if source.is_tensor_file() {
            return store::read(source);
        }
        let table = Table::new(source)?;
        let is_states = ["track", "pred_x0", "filt_x0"].iter().any(|name| table.has_column(name));
        if is_states { states::read(table) } else { updates::read(table) }
    }

    /// The tracks that a model of these origins has neither trained nor been validated on.
    pub fn unseen<'a>(&'a self, trained_on: &'a [Origin]) -> impl Iterator<Item = &'a Track> {
        let holds = |origin: &Origin, track: &Track| {
            origin.sequence == self.origin.sequence && origin.serials.contains(&track.serial)
        };
        self.tracks.iter().filter(move |track| {
            track.split() == Split::Test || !trained_on.iter().any(|origin| holds(origin, track))
        })
    }

    /// A table has no `sequence` but its own digest.
    pub(crate) fn new(
        layout: Layout,
        sequence: Option<String>,
        tracks: Vec<Track>,
        warnings: Vec<String>,
    ) -> Self {
        let (sha256, first) = (digest(&tracks), tracks.first().map_or(0, |track| track.serial));
        let serials = first..first.saturating_add(tracks.len() as u64);
        Self {
            origin: Origin {
                layout,
                sequence: sequence.unwrap_or_else(|| sha256.clone()),
                sha256,
                serials,
            },
            tracks,
            warnings,
        }
    }
}

/// The warning for the last line that an interrupted job leaves.
pub(crate) fn cut_short(row: &Row) -> String {
    row.error("the last line is cut short, and was skipped").to_string()
}

/// Of x, P, H and V of each 2D update.
pub(crate) fn digest(tracks: &[Track]) -> String {
    let (mut hash, mut bytes) = (Sha256::default(), Vec::new());
    for Update { predicted, measurement, .. } in tracks.iter().flat_map(Track::updates) {
        let (p, h) = (triangle::pack(&predicted.covariance), measurement.projection().matrix());
        bytes.clear();
        for numbers in
            [predicted.parameters.as_slice(), &p, h.as_slice(), measurement.covariance().as_slice()]
        {
            // Adding zero makes −0 and 0 the same.
            numbers
                .iter()
                .for_each(|number| bytes.extend_from_slice(&(number + 0.0).to_le_bytes()));
        }
        hash.update(&bytes);
    }
    hash.finish()
}
