//! How one kind of model is judged.

use gainsmith_files::Invalid;
use gainsmith_surrogate::Kind;

use crate::evaluation::Evaluation;
use crate::{Limits, Part};

/// How one kind of model is judged. The folder of each kind implements it.
pub(crate) trait Judging<'a>: Sized {
    type Model: Kind;
    /// The table of the config that holds its thresholds.
    const TABLE: &'static str;

    /// For a model, and perhaps its baseline.
    fn begin(models: &[&'a Self::Model], limits: &Limits) -> Result<Self, Invalid>;

    /// Parts of another kind's data count for nothing, so no gate passes on them.
    fn take(&mut self, part: &Part);

    fn conclude(
        self,
        model: &Self::Model,
        limits: &Limits,
        data: Vec<String>,
    ) -> Result<Evaluation, Invalid>;
}
