//! The files of a job's data, and how they are to be read.

use std::path::{Path, PathBuf};

use gainsmith_datasets::BadRows;
use gainsmith_files::{Dialect, Source};
use gainsmith_report::Part;

use crate::Result;

/// Some files, and how to read them.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// Datasets, `states` files, `updates` logs or tables, gzipped or not. `-` is standard input.
    pub files: Vec<PathBuf>,
    /// Whether a bad row ends the job.
    pub bad_rows: BadRows,
    /// The decimal mark and the meaning of the first row, where a text table leaves them ambiguous.
    pub dialect: Dialect,
    /// The columns to read in place of the inputs that a model was trained on.
    pub inputs: Option<Vec<String>>,
    /// The columns to read in place of the targets that a model was trained on.
    pub targets: Option<Vec<String>>,
    /// The column to read in place of a classifier's label.
    pub label: Option<String>,
    /// The column to read in place of a classifier's weight.
    pub weight: Option<String>,
}

/// The parts of some data. A reader stops at the first error.
pub(crate) type Parts<'a> = Box<dyn Iterator<Item = Result<Part<'static>>> + 'a>;

impl Data {
    /// Data in these files, in which a bad row ends the job.
    pub fn new(files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { files: files.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// The names by which a report calls the files.
    pub(crate) fn names(&self) -> Vec<String> {
        self.files.iter().map(|path| path.display().to_string()).collect()
    }

    pub(crate) fn open(&self, path: &Path) -> Result<Source> {
        Ok(Source::open(path)?.with_dialect(self.dialect))
    }
}

/// Gives the items of each stream in turn, and an error in place of one that could not be opened.
pub(super) fn in_turn<'a, T: 'a>(
    streams: impl Iterator<Item = Result<impl Iterator<Item = Result<T>> + 'a>> + 'a,
) -> Box<dyn Iterator<Item = Result<T>> + 'a> {
    Box::new(streams.flat_map(|stream| {
        let (items, error) =
            stream.map_or_else(|error| (None, Some(Err(error))), |items| (Some(items), None));
        items.into_iter().flatten().chain(error)
    }))
}
