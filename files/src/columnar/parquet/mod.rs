//! Parquet, through the column readers and writers of its library.

mod footer;
mod leaf;
mod lists;
mod reader;
mod values;
mod writer;

use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::errors::ParquetError;

pub(super) use self::leaf::Leaf;
pub use self::lists::ListTable;
pub(super) use self::reader::Reader;
#[cfg(test)]
pub(super) use self::writer::GROUP_ROWS;
pub(super) use self::writer::Writer;

/// Calls the library, which panics on some kinds of damage, and turns a panic or an error into a cause.
fn guarded<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, String> {
    let outcome = catch_unwind(AssertUnwindSafe(read)).map_err(|_| "it contradicts itself")?;
    outcome.map_err(|error| error.to_string().replace("Parquet error: ", ""))
}
