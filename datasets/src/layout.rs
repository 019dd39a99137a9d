//! What the reader of each layout of tracks provides.

use gainsmith_files::Result;

use crate::Track;
use crate::notes::Notes;

/// The most surfaces of one track.
pub(crate) const MAX_TRACK_ROWS: usize = 10_000;

pub(crate) trait Tracks {
    /// `None` once, at the end.
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Track>>;
}
