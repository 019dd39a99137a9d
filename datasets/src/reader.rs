//! Reads the tracks of a file a chunk at a time, whatever its layout.

use std::ops::Range;
use std::path::Path;

use gainsmith_files::{Result, Sha256, Source};

use crate::dataset::add_to_digest;
use crate::notes::Notes;
use crate::{BadRows, Dataset, Layout, Origin, Part, Parts, Track};

/// A file of tracks that takes the same memory however long it is.
pub struct Reader {
    parts: Parts,
    digest: Sha256,
    serials: Option<Range<u64>>,
}

impl Reader {
    /// Detects the layout. A dataset file's checksum is checked here, before any track is given.
    pub fn new(source: Source, bad_rows: BadRows) -> Result<Self> {
        let mut parts = Parts::new(source, bad_rows)?;
        parts.check()?;
        Ok(Self { parts, digest: Sha256::default(), serials: None })
    }

    /// The kind of file.
    pub fn layout(&self) -> Layout {
        self.parts.layout()
    }

    /// The [`Origin::sequence`] of a dataset file. A table's is known only at its end.
    pub fn sequence(&self) -> Option<&str> {
        self.parts.sequence.as_deref()
    }

    /// Some hundreds of tracks, or `None` at the end.
    pub fn next_chunk(&mut self) -> Result<Option<Vec<Track>>> {
        let Some(chunk) = self.parts.next_part()?.map(Part::tracks).transpose()? else {
            return Ok(None);
        };
        for track in &chunk {
            self.serials.get_or_insert(track.serial..0).end = track.serial.saturating_add(1);
        }
        add_to_digest(&mut self.digest, &chunk);
        Ok(Some(chunk))
    }

    /// The tracks that have not been given yet, with the origin and the warnings of the whole file.
    pub fn finish(mut self) -> Result<Dataset> {
        let mut tracks = Vec::new();
        while let Some(chunk) = self.next_chunk()? {
            tracks.extend(chunk);
        }
        let (layout, serials) = (self.layout(), self.serials.unwrap_or(0..0));
        let origin = Origin::new(layout, self.parts.sequence, self.digest, serials);
        let Notes { warnings, skipped_rows, .. } = self.parts.notes;
        Ok(Dataset { tracks, origin, warnings, skipped_rows })
    }
}

impl Dataset {
    /// Reads a file of any known layout, gzipped or not. `-` is standard input.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Reader::new(Source::open(path)?, BadRows::Refuse)?.finish()
    }
}
