//! The data of a job, as they come from their files.

mod files;
mod sample;
mod source;
mod table;
mod tracks;

use gainsmith_report::Part;
use gainsmith_surrogate::Kind;

pub use self::files::Data;
pub(crate) use self::files::Parts;
pub(crate) use self::sample::Sample;
pub(crate) use self::source::{SourceModel, likeliest};
pub(crate) use self::table::{Needs, chunks};
pub(crate) use self::tracks::{generate, updates};
use crate::progress::warn_of;
use crate::{Error, Progress, Result};

impl Data {
    /// Reads what a model takes of the files, a part at a time. Each file is opened when its turn comes.
    pub(crate) fn parts<'a>(
        &'a self,
        model: &'a dyn Kind,
        needs: Needs,
        progress: &'a dyn Progress,
    ) -> Result<Parts<'a>> {
        let class_columns = model.columns().filter(|_| !model.classes().is_empty());
        let trained_with = class_columns.map_or(0, |[_, targets]| targets.len());
        let named = [(&self.label, "label"), (&self.weight, "weight")].into_iter();
        if let Some((_, what)) = named.skip(trained_with).find(|(given, _)| given.is_some()) {
            let cause = format!("a {what} is named, but this model was trained without one");
            return Err(Error::options(cause));
        }
        let parts = match model.columns() {
            Some(columns) => {
                let is_unnamed = self.targets.is_none() && self.label.is_none();
                let wants_source = is_unnamed && needs != Needs::Inputs;
                let source = if wants_source { SourceModel::standing_in(model)? } else { None };
                self.rows(model, columns, needs, source)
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
}
