//! What a reader lets pass, and tells its user.

use gainsmith_files::{Error, Message, Result};

/// What to do with a row of a text table or an array that cannot be used, or in which the file is cut short.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BadRows {
    /// Stop with an error.
    #[default]
    Refuse,
    /// Count the row and go on.
    Skip,
}

pub(crate) struct Notes {
    policy: BadRows,
    pub warnings: Vec<Message>,
    pub skipped_rows: usize,
    first_skipped: Option<Error>,
}

impl Notes {
    pub fn new(policy: BadRows) -> Self {
        Self { policy, warnings: Vec::new(), skipped_rows: 0, first_skipped: None }
    }

    /// Hands the error back, unless bad rows are skipped.
    pub fn bad_row(&mut self, error: Error) -> Result<()> {
        if self.policy == BadRows::Refuse {
            return Err(error);
        }
        self.skipped_rows += 1;
        self.first_skipped.get_or_insert(error);
        Ok(())
    }

    /// Adds the warning about skipped rows. A file of nothing else is an error after all.
    pub fn close(&mut self, any_kept: bool) -> Result<()> {
        let Some(first) = self.first_skipped.take() else { return Ok(()) };
        if !any_kept {
            return Err(first);
        }
        self.warnings.push(format!("{first}; bad rows skipped: {}", self.skipped_rows).into());
        Ok(())
    }
}
