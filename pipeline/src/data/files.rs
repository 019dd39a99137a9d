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
    /// What a text table leaves ambiguous.
    pub dialect: Dialect,
    /// The columns to read in place of a model's own inputs.
    pub inputs: Option<Vec<String>>,
    /// The same for its targets.
    pub targets: Option<Vec<String>>,
    /// The same for a classifier's label.
    pub label: Option<String>,
    /// The same for the rows' weight.
    pub weight: Option<String>,
}

/// A stream that stops being read at its first error.
pub(crate) type Parts<'a> = Box<dyn Iterator<Item = Result<Part<'static>>> + 'a>;

impl Data {
    /// These files, read strictly.
    pub fn new(files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { files: files.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// What a report calls the files.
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
