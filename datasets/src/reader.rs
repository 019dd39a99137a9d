//! Reads the tracks of a file a chunk at a time, whatever its layout.

use std::ops::Range;

use gainsmith_files::arrays::Arrays;
use gainsmith_files::{Error, Result, Sha256, Source, Table};

use crate::dataset::add_to_digest;
use crate::notes::Notes;
use crate::states::States;
use crate::store::Stored;
use crate::updates::{Updates, WIDTHS};
use crate::{BadRows, Dataset, Layout, Origin, Track};

/// A chunk ends with the track that brings it to this many surfaces.
const CHUNK_SURFACES: usize = 8192;
/// The most surfaces of one track.
pub(crate) const MAX_TRACK_ROWS: usize = 10_000;
const NO_TRACKS: &str = "holds neither tracks nor updates. To train on a table of your own, name its `--inputs` and `--targets`";

/// The reader of one layout.
pub(crate) trait Tracks {
    /// `None` once, at the end.
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Track>>;
}

/// A file of tracks that takes the same memory however long it is.
pub struct Reader {
    /// `None` past the end.
    tracks: Option<Box<dyn Tracks>>,
    layout: Layout,
    sequence: Option<String>,
    digest: Sha256,
    serials: Option<Range<u64>>,
    notes: Notes,
}

impl Reader {
    /// Detects the layout. A dataset file's checksum is checked here, before any track is given.
    pub fn new(source: Source, bad_rows: BadRows) -> Result<Self> {
        if Arrays::are_in(&source) && !source.is_tensor_file() {
            return Err(Error::new(source.path(), NO_TRACKS));
        }
        let (layout, sequence, tracks): (_, _, Box<dyn Tracks>) = if source.is_tensor_file() {
            let (stored, sequence) = Stored::new(source)?;
            (Layout::Generated, Some(sequence), Box::new(stored))
        } else {
            let table = Table::new(source)?;
            if ["track", "pred_x0", "filt_x0"].iter().any(|name| table.has_column(name)) {
                (Layout::States, None, Box::new(States::new(table)?))
            } else if table.width() < WIDTHS[0] && table.names().len() == table.width() {
                return Err(Error::new(table.path(), NO_TRACKS));
            } else {
                (Layout::Updates, None, Box::new(Updates::new(table)))
            }
        };
        let (digest, notes) = (Sha256::default(), Notes::new(bad_rows));
        Ok(Self { tracks: Some(tracks), layout, sequence, digest, serials: None, notes })
    }

    /// The kind of file.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The [`Origin::sequence`] of a dataset file. A table's is known only at its end.
    pub fn sequence(&self) -> Option<&str> {
        self.sequence.as_deref()
    }

    /// Some hundreds of tracks, or `None` at the end.
    pub fn next_chunk(&mut self) -> Result<Option<Vec<Track>>> {
        let (mut chunk, mut surfaces) = (Vec::new(), 0);
        while surfaces < CHUNK_SURFACES
            && let Some(tracks) = &mut self.tracks
        {
            let Some(track) = tracks.next(&mut self.notes)? else {
                self.tracks = None;
                self.notes.close(self.serials.is_some())?;
                break;
            };
            self.serials.get_or_insert(track.serial..0).end = track.serial.saturating_add(1);
            surfaces += track.surfaces();
            chunk.push(track);
        }
        add_to_digest(&mut self.digest, &chunk);
        Ok(Some(chunk).filter(|chunk| !chunk.is_empty()))
    }

    /// The tracks that have not been given yet, with the origin and the warnings of the whole file.
    pub fn finish(mut self) -> Result<Dataset> {
        let mut tracks = Vec::new();
        while let Some(chunk) = self.next_chunk()? {
            tracks.extend(chunk);
        }
        let origin =
            Origin::new(self.layout, self.sequence, self.digest, self.serials.unwrap_or(0..0));
        let Notes { warnings, skipped_rows, .. } = self.notes;
        Ok(Dataset { tracks, origin, warnings, skipped_rows })
    }
}
