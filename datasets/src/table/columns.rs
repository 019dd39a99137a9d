//! A table whose columns have not been chosen yet.

use std::path::{Path, PathBuf};

use super::cells::Cells;

/// A table whose columns are still to be chosen.
pub struct Columns {
    pub(crate) path: PathBuf,
    pub(super) cells: Box<dyn Cells>,
}

impl Columns {
    /// The name that errors give it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it has any of these columns.
    pub fn has_any(&self, names: &[String]) -> bool {
        names.iter().any(|name| self.cells.find(name.trim()).is_ok_and(|found| !found.is_empty()))
    }

    /// Every column.
    pub fn names(&self) -> Vec<String> {
        self.cells.names()
    }
}
