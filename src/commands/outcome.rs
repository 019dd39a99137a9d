//! How a command ended, if it met no error.

/// How a command ended that met no error.
pub enum Outcome {
    Passed,
    Failed,
}

impl Outcome {
    pub(crate) fn of(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}
