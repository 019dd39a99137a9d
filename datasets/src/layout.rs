//! What the reader of each text layout of tracks provides.

use gainsmith_files::Result;

use crate::Track;
use crate::notes::Notes;

/// The most surfaces of one track.
pub(crate) const MAX_TRACK_ROWS: usize = 10_000;
/// A part ends with the track that brings it to this many surfaces.
pub(crate) const PART_SURFACES: usize = 8192;

pub(crate) trait Tracks {
    /// The next track, or `None` at the end. It must not be called again after that.
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Track>>;
}
