//! The one reader of tables of numbers: text, Parquet, and what a front end lends.

mod batches;
mod cells;
mod comments;
mod heading;
mod lines;
mod numbers;
mod preamble;
mod row;
mod row_names;
#[cfg(test)]
mod tests;
mod text;

use std::path::{Path, PathBuf};

use self::batches::Batches;
use self::cells::Cells;
use self::heading::Heading;
use self::lines::{Line, Lines};
use self::numbers::is_number;
use self::preamble::Preamble;
pub use self::row::Row;
use self::row::Storage;
use self::text::Text;
use crate::columnar::{self, Columnar, TableFormat};
use crate::{Error, Message, Result, Source, limits};

const NO_ROWS: &str = "holds no rows of numbers";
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
pub struct Table {
    path: PathBuf,
    /// The header, against which rows are held, comes first.
    headings: Vec<Heading>,
    storage: Storage,
}

impl Table {
    /// Reads up to the first row of numbers, and fails on a text without one. Only the `wanted` columns need be numbers:
    /// below a header with one of these names, a number in that column makes the first row.
    pub fn new(source: Source, wanted: &[&str]) -> Result<Self> {
        let table = Self::perhaps_empty(source, wanted, &[])?;
        let is_only_a_header = table.storage.text().is_none() && table.headings[0].line.is_some();
        if is_only_a_header { Err(Error::new(table.path, NO_ROWS)) } else { Ok(table) }
    }

    /// Like [`Self::new`], but a text that ends in a header with all the `required` names is a table without rows.
    pub fn perhaps_empty(source: Source, required: &[&str], optional: &[&str]) -> Result<Self> {
        let (path, wanted) = (source.path().to_owned(), &[required, optional].concat());
        let refuse = |cause: &str| Error::new(&path, cause);
        if columnar::is_columnar(&source) {
            let columns = columnar::open(source)?;
            let width = columns.names().len();
            limits::check_columns(width).map_err(|cause| refuse(&cause))?;
            if width == 0 {
                return Err(refuse("has no columns"));
            }
            return Ok(Self::of_columns(path, columns));
        }
        if let Some(foreign) = source.foreign() {
            let cause = format!("is {foreign}, where a table in text or Parquet is needed");
            return Err(refuse(&cause));
        }
        if TableFormat::of(&path) == TableFormat::Parquet {
            return Err(refuse(if source.is_tiny() { CUT_AT_ONCE } else { NO_PARQUET }));
        }
        let (dialect, mut lines, mut preamble) =
            (source.dialect, Lines::new(source), Preamble::default());
        if let Some(first) = preamble.read(&mut lines, wanted, dialect.first_row)? {
            let (text, headings) = Text::new(lines, preamble, first, wanted, dialect.decimal_mark)?;
            return Ok(Self { path, headings, storage: Storage::Text(text.into()) });
        }
        let Some(Line { number, text, .. }) = preamble.texts.last() else {
            return Err(refuse(NO_ROWS));
        };
        let header = Heading::new(*number, text, &Cells::guess(text));
        if !required.iter().all(|name| header.has(name)) || lines.advance()? {
            return Err(refuse(NO_ROWS));
        }
        Ok(Self { path, headings: vec![header], storage: Storage::Columns(Batches::default()) })
    }

    pub(crate) fn of_columns(path: PathBuf, columns: Box<dyn Columnar>) -> Self {
        let header = Heading { line: None, names: columns.names() };
        let storage = Storage::Columns(Batches::new(columns, header.names.len()));
        Self { path, headings: vec![header], storage }
    }

    /// The name that errors give this table.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the header names this column. Case matters only between two that differ in no other way.
    pub fn has_column(&self, name: &str) -> bool {
        self.heading_with(name).is_some()
    }

    /// The index of the one column of this name.
    pub fn column(&self, name: &str) -> Result<usize> {
        let heading = self.heading_with(name);
        let fault = match heading.map(|heading| heading.matches(name)).unwrap_or_default()[..] {
            [index] => return Ok(index),
            [] => "no column",
            _ => "two columns",
        };
        let heading = heading.or(self.headings.first());
        let Some(line) = heading.map_or(Some(self.row().line()), |heading| heading.line) else {
            return Err(Error::new(&self.path, format!("has {fault} `{name}`")));
        };
        Err(Error::new(&self.path, format!("the header has {fault} `{name}`")).at_line(line))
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
        self.headings.first().map_or(&[], |header| &header.names)
    }

    /// Each line above the numbers that has a word for every column, such as names and then units.
    pub fn headings(&self) -> impl Iterator<Item = &[String]> {
        self.headings.iter().filter_map(|heading| match self.storage.text() {
            Some(Text { first, .. }) => {
                heading.fits(first).then(|| &heading.names[..first.width()])
            }
            None => Some(&heading.names),
        })
    }

    /// All the text above the numbers, a line at a time.
    pub fn titles(&self) -> impl Iterator<Item = &str> {
        let preamble = self.storage.text().map(|text| &text.preamble).into_iter();
        let lines = preamble.flat_map(|above| above.texts.iter().chain(&above.comments));
        lines.map(|line| line.text.as_str())
    }

    /// The number of cells in the latest row, or of the first before any is read.
    pub fn width(&self) -> usize {
        self.row().width()
    }

    /// Promises, before the first row, that no other columns will be read. A table that is stored by column then
    /// decodes only these, and a ROOT tree has a row for each element of their lists.
    pub fn select(&mut self, columns: impl IntoIterator<Item = usize>) {
        if let Storage::Columns(batches) = &mut self.storage {
            batches.selected = columns.into_iter().collect();
        }
    }

    /// The next row, or `None` at the end.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        let goes_on = match &mut self.storage {
            Storage::Text(text) => text.advance()?,
            Storage::Columns(batches) => {
                batches.advance().map_err(|cause| Error::new(&self.path, cause))?
            }
        };
        Ok(goes_on.then(|| self.row()))
    }

    /// Appends the selected cells of further rows, as far as they are known at once to be numbers that a float can hold.
    /// That may be none. It is much quicker than taking the rows one by one.
    pub fn take_floats(&mut self, rows: &mut Vec<f64>) {
        if let Storage::Columns(batches) = &mut self.storage {
            batches.take_floats(rows);
        }
    }

    /// Lets a gzip stream that is cut short end the table after its last whole line. The caller must then ask
    /// [`Self::take_cut`] for the error.
    pub fn read_up_to_a_cut(&mut self) {
        if let Storage::Text(text) = &mut self.storage {
            text.lines.ends_at_a_cut = true;
        }
    }

    /// The error that ended the rows early. Only the first call gets it.
    pub fn take_cut(&mut self) -> Option<Error> {
        if let Storage::Text(text) = &mut self.storage { text.lines.cut.take() } else { None }
    }

    /// What was taken one way and could have been meant another, in the rows so far.
    pub fn warnings(&self) -> Vec<Message> {
        self.storage.text().map(Text::warnings).unwrap_or_default()
    }

    fn row(&self) -> Row<'_> {
        Row { path: &self.path, names: self.names(), storage: &self.storage }
    }

    /// The heading that has this name. Another line than the header counts only if it is as wide, and a title's numbers
    /// never do.
    fn heading_with(&self, name: &str) -> Option<&Heading> {
        let width = self.names().len();
        let is_title = self.storage.text().is_some_and(|text| text.first.count() != width);
        let mut usable = self.headings.iter().filter(|heading| heading.names.len() == width);
        usable.find(|heading| heading.has(name)).filter(|_| !(is_title && is_number(name)))
    }
}
