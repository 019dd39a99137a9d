//! Tables that are stored by column: Parquet, and those that a front end lends, such as ROOT's trees.

mod parquet;
mod writer;

use std::borrow::Cow;
use std::path::Path;
use std::sync::OnceLock;

pub use self::writer::{TableDraft, TableFormat, Type};
use crate::{Error, Foreign, Result, Source};

const NO_ROOT: &str = "is a ROOT file, which takes gainsmith's Python package to read: run `pip install .` in its source, \
                       which installs uproot too, and give that package's `gainsmith` the tree as `file.root:tree`";

static LENDER: OnceLock<&dyn Lender> = OnceLock::new();

/// One value of a table.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// None at all.
    Null,
    /// Signed or not, of up to 64 bits.
    Whole(i128),
    /// It has no more digits than a float.
    Single(f32),
    /// Any other number.
    Double(f64),
    /// It may spell a number.
    Text(Cow<'static, str>),
    /// What it is, such as "a list".
    Other(&'static str),
}

/// The same rows of each column that was asked for.
pub type Batch = Vec<Vec<Cell>>;

/// A table that is read a batch at a time. Its errors are causes, to which the reader adds the name.
pub trait Columnar {
    /// Those of its columns.
    fn names(&self) -> Vec<String>;

    /// The next rows, or `None` at the end. Every call asks for the same columns.
    fn next_batch(&mut self, columns: &[usize]) -> std::result::Result<Option<Batch>, String>;
}

/// Reads the tables that this crate cannot.
pub trait Lender: Sync {
    /// Whether a name that is no file's stands for one of its tables.
    fn knows(&self, name: &Path) -> bool;

    /// That table, or else the tree that is named like `file.root:tree` or is its file's only one.
    fn open(&self, name: &Path) -> std::result::Result<Box<dyn Columnar>, String>;
}

/// From now on this process reads its tables too. Only the first call counts.
pub fn borrow_from(lender: &'static dyn Lender) {
    LENDER.get_or_init(|| lender);
}

pub(crate) fn is_lent(name: &Path) -> bool {
    LENDER.get().is_some_and(|lender| lender.knows(name))
}

pub(crate) fn is_columnar(source: &Source) -> bool {
    matches!(source.foreign(), Some(Foreign::Parquet | Foreign::Root)) || is_lent(source.path())
}

pub(crate) fn open(source: Source) -> Result<Box<dyn Columnar>> {
    if source.foreign() == Some(Foreign::Parquet) {
        return Ok(Box::new(parquet::Reader::new(source)?));
    }
    let lender = LENDER.get().ok_or(NO_ROOT.to_owned());
    let table = lender.and_then(|lender| lender.open(source.path()));
    table.map_err(|cause| Error::new(source.path(), cause))
}

impl Cell {
    /// In the precision that it was computed in.
    pub fn real(value: f64, single: bool) -> Self {
        if single { Self::Single(value as f32) } else { Self::Double(value) }
    }
}

impl From<u64> for Cell {
    fn from(value: u64) -> Self {
        Self::Whole(value.into())
    }
}

impl From<Option<f32>> for Cell {
    fn from(value: Option<f32>) -> Self {
        value.map_or(Self::Null, Self::Single)
    }
}

impl From<&'static str> for Cell {
    fn from(text: &'static str) -> Self {
        Self::Text(text.into())
    }
}
