//! The verdict of a command.

/// How a command ended, if it met no error. It decides between the exit statuses 0 and 1.
pub enum Outcome {
    Passed,
    Failed,
}

impl Outcome {
    pub(crate) fn of(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}
