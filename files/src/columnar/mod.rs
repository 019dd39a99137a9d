//! Tables that are stored by column: Parquet, and those that a front end lends, such as ROOT's trees.

mod cell;
mod format;
mod lender;
mod parquet;
mod writer;

pub use self::cell::{Batch, Cell, Columnar, Type, Values};
pub use self::format::TableFormat;
pub(crate) use self::lender::is_lent;
pub use self::lender::{Lender, borrow_from};
pub use self::parquet::ListTable;
pub use self::writer::{Rows, TableDraft, printed_rows};
use crate::{Error, Foreign, Result, Source};

const NO_ROOT: &str = "is a ROOT file, which takes gainsmith's Python package to read: run `pip install .` in its source, \
                       which installs uproot too, and give that package's `gainsmith` the tree as `file.root:tree`";

pub(crate) fn is_columnar(source: &Source) -> bool {
    matches!(source.foreign(), Some(Foreign::Parquet | Foreign::Root)) || is_lent(source.path())
}

pub(crate) fn open(source: Source) -> Result<Box<dyn Columnar>> {
    if source.foreign() == Some(Foreign::Parquet) {
        return Ok(Box::new(parquet::Reader::new(source)?));
    }
    let lender = lender::LENDER.get().ok_or(NO_ROOT.to_owned());
    let table = lender.and_then(|lender| lender.open(source.path()));
    table.map_err(|cause| Error::new(source.path(), cause))
}
