//! Reads the tracks of a file a chunk at a time, whatever its layout.

use std::ops::Range;
use std::path::Path;

use gainsmith_files::arrays::Arrays;
use gainsmith_files::{Error, Result, Sha256, Source, Table, advice};

use crate::dataset::add_to_digest;
use crate::layout::Tracks;
use crate::notes::Notes;
use crate::states::States;
use crate::store::Stored;
use crate::updates::{Updates, WIDTHS};
use crate::{BadRows, Dataset, Layout, Origin, Track};

/// A chunk ends with the track that brings it to this many surfaces.
const CHUNK_SURFACES: usize = 8192;
/// Any one of them marks a `states` file.
const STATES_COLUMNS: [&str; 3] = ["track", "pred_x0", "filt_x0"];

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
            return Err(no_tracks(source.path()));
        }
        let (layout, sequence, tracks): (_, _, Box<dyn Tracks>) = if source.is_tensor_file() {
            let (stored, sequence) = Stored::new(source)?;
            (Layout::Generated, Some(sequence), Box::new(stored))
        } else {
            let table = Table::expecting(source, &STATES_COLUMNS)?;
            if STATES_COLUMNS.iter().any(|name| table.has_column(name)) {
                (Layout::States, None, Box::new(States::new(table)?))
            } else if table.width() < WIDTHS[0] && table.names().len() == table.width() {
                return Err(no_tracks(table.path()));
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

impl Dataset {
    /// Reads a file of any known layout, gzipped or not. `-` is standard input.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_source(Source::open(path)?)
    }

    /// Reads an open input of any known layout.
    pub fn from_source(source: Source) -> Result<Self> {
        Reader::new(source, BadRows::Refuse)?.finish()
    }
}

fn no_tracks(path: &Path) -> Error {
    let cause = format!(
        "holds neither tracks nor updates. To train on a table of your own, {}",
        advice::NAME_COLUMNS
    );
    Error::new(path, cause)
}
