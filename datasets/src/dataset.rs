//! The tracks of one file, whatever its layout, and where they came from.

use std::ops::Range;

use gainsmith_files::{Message, Sha256};
use serde::{Deserialize, Serialize};

use crate::{Split, Track, triangle};

/// The kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// A dataset file that gainsmith generated.
    Generated,
    /// A table with a row for each measurement of a fitted track.
    States,
    /// A log of x, P, H, V and K.
    Updates,
}

/// What a model keeps of its data, to know later which tracks it has seen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The kind of file.
    pub layout: Layout,
    /// The SHA-256 of the numbers in the updates, however the file spells or compresses them.
    pub sha256: String,
    /// An identifier shared by all datasets whose tracks of one serial are the same track: those of one
    /// recipe and seed, or a table and its copies.
    pub sequence: String,
    pub(crate) serials: Range<u64>,
}

impl Origin {
    /// Whether a model made from these data has trained or been validated on this track of a
    /// dataset with that `sequence`.
    pub fn has_training_track(&self, sequence: &str, track: &Track) -> bool {
        self.sequence == sequence
            && self.serials.contains(&track.serial)
            && track.split() != Split::Test
    }

    /// Whether the same random numbers made some tracks of both, under different recipes. Those
    /// tracks may be the same, or all but.
    pub fn shares_seed_with(&self, other: &Self) -> bool {
        let [first, second] = [self, other].map(|origin| origin.sequence.split_once('-'));
        first.zip(second).is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
            && self.serials.start.max(other.serials.start) < self.serials.end.min(other.serials.end)
    }

    /// A table has no `sequence`, so its digest serves as one.
    pub(crate) fn new(
        layout: Layout,
        sequence: Option<String>,
        digest: Sha256,
        serials: Range<u64>,
    ) -> Self {
        let sha256 = digest.finish();
        Self { layout, sequence: sequence.unwrap_or_else(|| sha256.clone()), sha256, serials }
    }
}

/// The tracks of one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    /// The tracks, in the file's order.
    pub tracks: Vec<Track>,
    /// Where the tracks came from.
    pub origin: Origin,
    /// What the reader let pass, but the user should know.
    pub warnings: Vec<Message>,
    /// The number of bad rows that were skipped.
    pub skipped_rows: usize,
}

/// Appends x, P, H and V of each 2D update.
pub(crate) fn add_to_digest(hash: &mut Sha256, tracks: &[Track]) {
    let mut bytes = Vec::new();
    for (predicted, measurement) in tracks.iter().flat_map(Track::problems) {
        let (p, h) = (triangle::pack(&predicted.covariance), measurement.projection().matrix());
        let (x, v) = (&predicted.parameters, measurement.covariance());
        bytes.clear();
        for numbers in [x.as_slice(), &p, h.as_slice(), v.as_slice()] {
            // Adding zero makes −0 and 0 the same.
            numbers.iter().for_each(|x| bytes.extend_from_slice(&(x + 0.0).to_le_bytes()));
        }
        hash.update(&bytes);
    }
}
