//! The formats in which tables are written.

use std::path::Path;

use serde::{Deserialize, Serialize};

/// How a table is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TableFormat {
    /// Text with commas, and a header.
    #[default]
    Csv,
    /// Parquet, compressed with snappy.
    Parquet,
}

impl TableFormat {
    /// Parquet for a name that ends in `.parquet` or `.pq`.
    pub fn of(path: &Path) -> Self {
        let ends_in = |end| path.extension().is_some_and(|found| found.eq_ignore_ascii_case(end));
        if ends_in("parquet") || ends_in("pq") { Self::Parquet } else { Self::Csv }
    }

    /// The ending of a file's name, without its dot.
    pub fn extension(self) -> &'static str {
        ["csv", "parquet"][self as usize]
    }
}
