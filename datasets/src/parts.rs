//! Cuts a file of tracks into parts, whatever its layout.

use std::path::Path;

use gainsmith_files::arrays::Arrays;
use gainsmith_files::{Error, Hint, Message, Result, Source, Table};

use crate::layout::{PART_SURFACES, Tracks};
use crate::notes::Notes;
use crate::states::States;
use crate::store::{Block, Stored};
use crate::updates::{Updates, WIDTHS};
use crate::{BadRows, Layout, Physics, Track};

/// Any one of these columns marks a `states` file.
const STATES_COLUMNS: [&str; 3] = ["track", "pred_x0", "filt_x0"];

/// A file of tracks, for several threads to work on. Unlike a [`Reader`](crate::Reader) it keeps no
/// digest of the tracks.
pub struct Parts {
    rest: Rest,
    layout: Layout,
    pub(crate) sequence: Option<String>,
    pub(crate) notes: Notes,
    any_kept: bool,
}

enum Rest {
    Stored(Stored),
    Text(Box<dyn Tracks>),
    Nothing,
}

/// Some hundreds of tracks in a row.
pub struct Part(Contents);

enum Contents {
    OnDisk(Block),
    Read(Vec<Track>),
}

impl Parts {
    /// Detects the layout. A dataset file's checksum is checked before its first part is given.
    pub fn new(source: Source, bad_rows: BadRows) -> Result<Self> {
        if Arrays::are_in(&source) && !source.is_tensor_file() {
            return Err(no_tracks(source.path()));
        }
        let (layout, sequence, rest) = if source.is_tensor_file() {
            let (stored, sequence) = Stored::new(source)?;
            (Layout::Generated, Some(sequence), Rest::Stored(stored))
        } else {
            let mut table = Table::new(source, &STATES_COLUMNS)?;
            table.read_up_to_a_cut();
            if STATES_COLUMNS.iter().any(|name| table.has_column(name)) {
                (Layout::States, None, Rest::Text(Box::new(States::new(table)?)))
            } else if table.width() < WIDTHS[0] && table.names().len() == table.width() {
                return Err(no_tracks(table.path()));
            } else {
                (Layout::Updates, None, Rest::Text(Box::new(Updates::new(table))))
            }
        };
        Ok(Self { rest, layout, sequence, notes: Notes::new(bad_rows), any_kept: false })
    }

    /// The kind of file.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The field and the mass that a dataset file states. They are known before its checksum is checked.
    pub fn physics(&self) -> Option<&Physics> {
        if let Rest::Stored(stored) = &self.rest { Some(stored.physics()) } else { None }
    }

    /// The next part, or `None` at the end.
    pub fn next_part(&mut self) -> Result<Option<Part>> {
        if let Rest::Stored(stored) = &mut self.rest {
            return Ok(stored.next_block()?.map(|block| Part(Contents::OnDisk(block))));
        }
        let (mut part, mut surfaces) = (Vec::new(), 0);
        while surfaces < PART_SURFACES
            && let Rest::Text(tracks) = &mut self.rest
        {
            let Some(track) = tracks.next(&mut self.notes)? else {
                self.rest = Rest::Nothing;
                self.notes.close(self.any_kept)?;
                break;
            };
            (self.any_kept, surfaces) = (true, surfaces + track.surfaces());
            part.push(track);
        }
        Ok((!part.is_empty()).then_some(Part(Contents::Read(part))))
    }

    /// What was let pass, but the user should know. The list is complete after the last part.
    pub fn warnings(&self) -> &[Message] {
        &self.notes.warnings
    }

    /// Checks a dataset file's checksum now.
    pub(crate) fn check(&mut self) -> Result<()> {
        if let Rest::Stored(stored) = &mut self.rest { stored.check() } else { Ok(()) }
    }
}

impl Part {
    /// The part's tracks. Those of a dataset file are read and checked here, by the thread that asks for them.
    pub fn tracks(self) -> Result<Vec<Track>> {
        match self.0 {
            Contents::OnDisk(block) => block.read(),
            Contents::Read(tracks) => Ok(tracks),
        }
    }
}

fn no_tracks(path: &Path) -> Error {
    let cause =
        Hint::NameColumns.after("holds neither tracks nor updates, and may be a table of your own");
    Error::new(path, cause)
}
