//! The one reader of tables of numbers: text, Parquet, and what a front end lends.

mod batches;
mod cells;
mod endings;
mod header;
mod heading;
mod lines;
mod numbers;
mod preamble;
mod remarks;
mod row;
mod row_names;
#[cfg(test)]
mod tests;
mod text;
mod text_row;

use std::path::Path;

use self::batches::Batches;
pub use self::row::Row;
use self::text::{Opened, Text};
use crate::columnar::{self, TableFormat};
use crate::{Error, Result, Source, limits};

const CUT_AT_ONCE: &str =
    "this Parquet file is cut short, or still being written: it is all but empty";
const NO_PARQUET: &str = "is named like Parquet, but does not begin like it: it has lost its start, or is a pointer of \
                          Git LFS or some other text";

/// A table of numbers, read a row at a time.
///
/// In a text, the separator is taken from the first row of numbers. Any line of text above that row may name
/// the columns, the nearest first, so a title or a row of units does no harm. So may a comment that
/// is as wide as the row, as NumPy writes one. Blank lines, comments and the titles and headers
/// that `cat` repeats are passed over.
pub struct Table(Storage);

enum Storage {
    Text(Box<Text>),
    Columns(Batches),
}

/// Evaluates an expression for whichever storage this is.
macro_rules! either {
    ($storage:expr, $own:ident => $value:expr) => {
        match $storage {
            Storage::Text($own) => $value,
            Storage::Columns($own) => $value,
        }
    };
}

impl Table {
    /// Reads up to the first row of numbers. A text without one is an error.
    pub fn new(source: Source) -> Result<Self> {
        Self::expecting(source, &[])
    }

    /// The same for a table of which only the `wanted` columns need be numbers: below a header
    /// with one of these names, a number in that column makes the first row.
    pub fn expecting(source: Source, wanted: &[&str]) -> Result<Self> {
        let path = source.path().to_owned();
        Self::unless_empty(source, wanted)?.ok_or_else(|| no_rows(&path))
    }

    /// The same, or `None` for a text with all the `wanted` names and no row below them.
    pub fn unless_empty(source: Source, wanted: &[&str]) -> Result<Option<Self>> {
        let is_columnar = columnar::is_columnar(&source);
        let table = Self::perhaps_empty(source, wanted)?;
        Ok((is_columnar || table.text().is_some()).then_some(table))
    }

    /// The same, where such a text is a table without rows.
    pub fn perhaps_empty(source: Source, wanted: &[&str]) -> Result<Self> {
        let path = source.path().to_owned();
        if columnar::is_columnar(&source) {
            return Ok(Self(Storage::Columns(Batches::new(path, columnar::open(source)?)?)));
        }
        if let Some(foreign) = source.foreign() {
            let cause = format!("is {foreign}, where a table in text or Parquet is needed");
            return Err(Error::new(source.path(), cause));
        }
        if TableFormat::of(source.path()) == TableFormat::Parquet {
            let cause = if source.is_tiny() { CUT_AT_ONCE } else { NO_PARQUET };
            return Err(Error::new(source.path(), cause));
        }
        Ok(Self(match Text::open(source, wanted)? {
            Opened::Rows(text) => Storage::Text(text),
            Opened::Header(header) => Storage::Columns(Batches::new(path, Box::new(header))?),
        }))
    }

    /// The name that errors give this table.
    pub fn path(&self) -> &Path {
        either!(&self.0, own => own.path())
    }

    /// Whether the header names this column. Case matters only between two that differ in no other way.
    pub fn has_column(&self, name: &str) -> bool {
        either!(&self.0, own => own.has_column(name))
    }

    /// The index of the one column of this name.
    pub fn column(&self, name: &str) -> Result<usize> {
        either!(&self.0, own => own.column(name))
    }

    /// The index of each of these columns.
    pub fn columns<const N: usize>(&self, names: [impl AsRef<str>; N]) -> Result<[usize; N]> {
        let mut columns = [0; N];
        for (column, name) in columns.iter_mut().zip(names) {
            *column = self.column(name.as_ref())?;
        }
        Ok(columns)
    }

    /// The names of the columns, if a line above the numbers gives any.
    pub fn names(&self) -> &[String] {
        either!(&self.0, own => own.names())
    }

    /// Each line above the numbers that has a word for every column, such as names and then units.
    pub fn headings(&self) -> impl Iterator<Item = &[String]> {
        let own = self.text().is_none().then(|| self.names());
        self.text().into_iter().flat_map(Text::headings).chain(own)
    }

    /// All the text above the numbers, a line at a time.
    pub fn titles(&self) -> impl Iterator<Item = &str> {
        self.text().into_iter().flat_map(Text::titles)
    }

    /// The cells of the latest row, or of the first before any is read.
    pub fn width(&self) -> usize {
        self.text().map_or(self.names().len(), Text::width)
    }

    /// Promises, before the first row, that no other columns will be read. A table that is stored by column then
    /// decodes only these, and a ROOT tree has a row for each element of their lists.
    pub fn select(&mut self, columns: impl IntoIterator<Item = usize>) {
        if let Storage::Columns(batches) = &mut self.0 {
            batches.select(columns.into_iter().collect());
        }
    }

    /// The next row, or `None` at the end.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        Ok(either!(&mut self.0, own => own.next_row()?).then_some(Row(&self.0)))
    }

    /// From now on, a gzip stream that is cut short ends the table after its last whole line. The caller must then ask
    /// [`Self::take_cut`] for the error.
    pub fn read_up_to_a_cut(&mut self) {
        if let Storage::Text(text) = &mut self.0 {
            text.lines.ends_at_a_cut = true;
        }
    }

    /// The error that ended the rows early, once.
    pub fn take_cut(&mut self) -> Option<Error> {
        if let Storage::Text(text) = &mut self.0 { text.lines.cut.take() } else { None }
    }

    /// What was taken one way and could have been meant another, in the rows so far.
    pub fn warnings(&self) -> Vec<String> {
        self.text().map(Text::warnings).unwrap_or_default()
    }

    fn text(&self) -> Option<&Text> {
        if let Storage::Text(text) = &self.0 { Some(text) } else { None }
    }
}

fn no_rows(path: &Path) -> Error {
    Error::new(path, "holds no rows of numbers")
}

fn too_wide() -> String {
    format!("more than the limit of {} columns", limits::COLUMNS)
}

use either;
