//! The data of a job, as they come from their files.

mod sample;
mod source;
mod table;
mod tracks;

use std::path::{Path, PathBuf};

use gainsmith_datasets::BadRows;
use gainsmith_files::{Dialect, Source};
use gainsmith_report::Part;
use gainsmith_surrogate::Kind;
pub(crate) use sample::Sample;
pub(crate) use source::{SourceNetwork, likeliest, outputs_like_source};
pub(crate) use table::{Needs, chunks};
pub(crate) use tracks::{generate, updates};

use crate::progress::warn_of;
use crate::{Error, Progress, Result};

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

    /// What a model reads of the files, a part at a time. Each file is opened when its turn comes.
    pub(crate) fn parts<'a>(
        &'a self,
        model: &'a dyn Kind,
        needs: Needs,
        progress: &'a dyn Progress,
    ) -> Result<Parts<'a>> {
        let own = model
            .columns()
            .filter(|_| !model.classes().is_empty())
            .map_or(0, |[_, targets]| targets.len());
        for (at, (given, what)) in
            [(&self.label, "label"), (&self.weight, "weight")].into_iter().enumerate()
        {
            if given.is_some() && own <= at {
                return Err(Error::options(format!(
                    "a {what} is named, but this model was trained without one"
                )));
            }
        }
        let parts = match model.columns() {
            Some(columns) => {
                let is_unnamed = self.targets.is_none() && self.label.is_none();
                let source = if is_unnamed && needs != Needs::Inputs {
                    SourceNetwork::of(model)?
                } else {
                    None
                };
                self.rows(columns, model.classes(), needs, source)
            }
            None if self.inputs.is_none() && self.targets.is_none() => self.tracks(),
            None => {
                return Err(Error::options(format!(
                    "columns are named, but this is a model of {}, which reads no table",
                    model.subject()
                )));
            }
        };
        Ok(Box::new(parts.inspect(|part| match part {
            Ok(Part::EndOfTracks(dataset)) => warn_of(progress, &dataset.warnings),
            Ok(Part::EndOfRows(summary)) => warn_of(progress, &summary.warnings),
            _ => progress.tick(),
        })))
    }

    fn open(&self, path: &Path) -> Result<Source> {
        Ok(Source::open(path)?.with_dialect(self.dialect))
    }
}

/// Gives the items of each stream in turn, and an error in place of one that could not be opened.
fn in_turn<'a, T: 'a>(
    streams: impl Iterator<Item = Result<impl Iterator<Item = Result<T>> + 'a>> + 'a,
) -> Box<dyn Iterator<Item = Result<T>> + 'a> {
    Box::new(streams.flat_map(|stream| {
        let (items, error) =
            stream.map_or_else(|error| (None, Some(Err(error))), |items| (Some(items), None));
        items.into_iter().flatten().chain(error)
    }))
}
