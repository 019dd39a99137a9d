//! Tables that a front end reads, since this crate cannot.

use std::path::Path;
use std::sync::OnceLock;

use super::cell::Columnar;

pub(super) static LENDER: OnceLock<&dyn Lender> = OnceLock::new();

/// Reads the tables that this crate cannot.
pub trait Lender: Sync {
    /// Whether a name that is no file's stands for one of its tables.
    fn knows(&self, name: &Path) -> bool;

    /// Opens a table that the lender knows, a tree named like `file.root:tree`, or the only tree of a ROOT file.
    fn open(&self, name: &Path) -> std::result::Result<Box<dyn Columnar>, String>;
}

/// Lets this process read the lender's tables too. Only the first call counts.
pub fn borrow_from(lender: &'static dyn Lender) {
    LENDER.get_or_init(|| lender);
}

pub(crate) fn is_lent(name: &Path) -> bool {
    LENDER.get().is_some_and(|lender| lender.knows(name))
}
