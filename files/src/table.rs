//! The one reader of numeric text tables.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::cells::Separator;
use crate::source::unreadable;
use crate::{Error, Result, Source};

const MAX_LINE_BYTES: usize = 1 << 20;
/// The most lines of title and header that may stand above the numbers.
const MAX_PREAMBLE_LINES: usize = 50;

/// A table of numbers, read a row at a time.
///
/// The separator is taken from the first row of numbers. The line of text just above that row
/// names the columns, and any before it are a title. Blank lines, `#` comments and the titles and
/// headers that `cat` repeats are passed over.
pub struct Table {
    path: PathBuf,
    reader: BufReader<Box<dyn Read>>,
    separator: Separator,
    preamble: Vec<String>,
    names: Vec<String>,
    header_line: Option<usize>,
    line: Line,
    /// The first row was read to find the separator, and has not been handed out yet.
    first_row_waits: bool,
}

#[derive(Default)]
struct Line {
    number: usize,
    text: String,
    cells: Vec<Range<usize>>,
    terminated: bool,
    after_carriage_return: bool,
}

impl Table {
    /// Reads up to the first row of numbers. A table without one is an error.
    pub fn new(source: Source) -> Result<Self> {
        let mut table = Self {
            path: source.path().to_owned(),
            reader: BufReader::with_capacity(1 << 16, Box::new(source.into_utf8())),
            separator: Separator::Whitespace,
            preamble: Vec::new(),
            names: Vec::new(),
            header_line: None,
            line: Line::default(),
            first_row_waits: true,
        };
        while table.preamble.len() <= MAX_PREAMBLE_LINES && table.read_line()? {
            table.separator = Separator::of(&table.line.text);
            table.separator.split(&table.line.text, &mut table.line.cells);
            let row = Row { table: &table };
            let numbers = row.cells().filter_map(|cell| table.separator.number(cell)).count();
            // By majority, so that one bad cell makes a bad row and not a title.
            if 2 * numbers > row.width() {
                return Ok(table);
            }
            if row.width() > 0 {
                table.names = row.cells().map(str::to_lowercase).collect();
                table.header_line = Some(table.line.number);
                table.preamble.push(table.line.text.clone());
            }
        }
        Err(Error::new(&table.path, "holds no rows of numbers"))
    }

    /// The name that errors give this table.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the header names this column. `name` is in lower case; the header may be in any.
    pub fn has_column(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    /// The index of the one column of this name.
    pub fn column(&self, name: &str) -> Result<usize> {
        let mut matches = (0..self.names.len()).filter(|&index| self.names[index] == name);
        let cause = match (matches.next(), matches.next()) {
            (Some(index), None) => return Ok(index),
            (None, _) => format!("the header has no column `{name}`"),
            (Some(_), Some(_)) => format!("the header has two columns `{name}`"),
        };
        Err(Error::new(&self.path, cause).at_line(self.header_line.unwrap_or(1)))
    }

    /// The index of each of these columns.
    pub fn columns<const N: usize>(&self, names: [impl AsRef<str>; N]) -> Result<[usize; N]> {
        let mut columns = [0; N];
        for (column, name) in columns.iter_mut().zip(names) {
            *column = self.column(name.as_ref())?;
        }
        Ok(columns)
    }

    /// The next row, or `None` at the end.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        if std::mem::take(&mut self.first_row_waits) {
            return Ok(Some(Row { table: self }));
        }
        while self.read_line()? {
            self.separator.split(&self.line.text, &mut self.line.cells);
            if !self.line.cells.is_empty() && !self.preamble.contains(&self.line.text) {
                return Ok(Some(Row { table: self }));
            }
        }
        Ok(None)
    }

    /// Moves to the next line that is neither blank nor a comment.
    fn read_line(&mut self) -> Result<bool> {
        while let Some(bytes) = self.read_raw_line()? {
            let text = String::from_utf8_lossy(&bytes);
            let text = text.trim_matches(['\u{feff}', '\u{1a}', ' ']);
            if !text.trim().is_empty() && !text.trim_start().starts_with('#') {
                text.clone_into(&mut self.line.text);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The bytes up to the next LF, CRLF or lone CR.
    fn read_raw_line(&mut self) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        self.line.number += 1;
        loop {
            let buffer = self.reader.fill_buf().map_err(|e| unreadable(&self.path, &e))?;
            if std::mem::take(&mut self.line.after_carriage_return) && buffer.starts_with(b"\n") {
                self.reader.consume(1);
                continue;
            }
            if buffer.is_empty() {
                self.line.terminated = false;
                return Ok((!bytes.is_empty()).then_some(bytes));
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            bytes.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            if bytes.len() > MAX_LINE_BYTES {
                let cause = "longer than the limit of 1 MiB: is this a text table?";
                return Err(Error::new(&self.path, cause).at_line(self.line.number));
            }
            self.line.after_carriage_return = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.reader.consume(used);
            if end.is_some() {
                self.line.terminated = true;
                return Ok(Some(bytes));
            }
        }
    }
}

/// One row of a [`Table`]. Columns are indexed from 0, and counted from 1 in errors.
pub struct Row<'a> {
    table: &'a Table,
}

impl Row<'_> {
    /// The number of cells.
    pub fn width(&self) -> usize {
        self.table.line.cells.len()
    }

    /// The line of the file that holds this row, counted from 1.
    pub fn line(&self) -> usize {
        self.table.line.number
    }

    /// Whether the file ends in this row without a line break, as an interrupted job leaves it.
    pub fn is_unterminated(&self) -> bool {
        !self.table.line.terminated
    }

    /// Refuses a row with more cells than the header has names: its columns have shifted.
    pub fn check_against_header(&self) -> Result<()> {
        let (width, names) = (self.width(), self.table.names.len());
        if width > names {
            return Err(self.error(format!("{width} cells under a header of {names} names")));
        }
        Ok(())
    }

    /// The cell as a finite number.
    pub fn number(&self, column: usize) -> Result<f64> {
        let number = self.table.separator.number(self.cell(column)?);
        number.filter(|n| n.is_finite()).ok_or_else(|| self.unexpected(column, "a finite number"))
    }

    /// `N` neighbouring cells as finite numbers.
    pub fn numbers<const N: usize>(&self, first: usize) -> Result<[f64; N]> {
        self.numbers_at(&std::array::from_fn(|offset| first + offset))
    }

    /// The given cells as finite numbers.
    pub fn numbers_at<const N: usize>(&self, columns: &[usize; N]) -> Result<[f64; N]> {
        let mut numbers = [0.0; N];
        for (number, &column) in numbers.iter_mut().zip(columns) {
            *number = self.number(column)?;
        }
        Ok(numbers)
    }

    /// The cell as a whole number. Plain digits keep all 64 bits; `3.0` and `3e2` pass too.
    pub fn integer(&self, column: usize) -> Result<u64> {
        let cell = self.cell(column)?;
        let whole = |n: &f64| n.fract() == 0.0 && (0.0..=u64::MAX as f64).contains(n);
        let written_as_float = || self.table.separator.number(cell).filter(whole).map(|n| n as u64);
        let integer = cell.parse().ok().or_else(written_as_float);
        integer.ok_or_else(|| self.unexpected(column, "a whole number"))
    }

    /// An error on this row's line.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(&self.table.path, cause).at_line(self.table.line.number)
    }

    /// An error in one of this row's cells.
    pub fn error_in(&self, column: usize, cause: impl std::fmt::Display) -> Error {
        self.error(cause).in_column(column + 1)
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        let line = &self.table.line;
        line.cells.iter().map(|cell| &line.text[cell.clone()])
    }

    fn cell(&self, column: usize) -> Result<&str> {
        let line = &self.table.line;
        let short = || self.error_in(column, format!("the row ends after {} cells", self.width()));
        line.cells.get(column).map(|cell| &line.text[cell.clone()]).ok_or_else(short)
    }

    fn unexpected(&self, column: usize, expected: &str) -> Error {
        let found: String = self.cell(column).unwrap_or_default().chars().take(40).collect();
        self.error_in(column, format!("expected {expected}, found {found:?}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<[f64; 2]>> {
        let mut table = Table::new(Source::from_bytes("t.csv", text))?;
        let columns = table.columns(["a", "b"])?;
        let mut rows = Vec::new();
        while let Some(row) = table.next_row()? {
            row.check_against_header()?;
            rows.push(row.numbers_at(&columns)?);
        }
        Ok(rows)
    }

    #[test]
    fn ordinary_spellings_give_the_same_numbers() {
        for text in [
            "a,b\n1.5,-2\n3,0.004\n",
            "\u{feff}A, B\r\n1.5, -2\r\n3, 4e-3",
            "a,b\r1.5,-2\r3,0.004\r",
            "b;a\n-2;1,5\n0,004;3\n",
            "a\tb\n1,5\t-2\n3\t4.0D-3\n",
            "  a   b\n  1.5 \t \u{2212}2\n  3 0.004\n",
            "\"a\",\"b\",\"note\"\n\"1.5\",\"-2\",\"x, y; z\"\n\"3\",\"0.004\",\"\"\n",
            "Run 2026\n\n# comment\na,b,\n1.5,-2,\n,,\n3,0.004,\n",
            "a,b\n1.5,-2\n\u{feff}a,b\n3,0.004\n",
        ] {
            assert_eq!(read(text).unwrap(), [[1.5, -2.0], [3.0, 0.004]], "{text:?}");
        }
    }

    #[test]
    fn errors_name_file_line_column_and_cause() {
        for (text, message) in [
            ("", "t.csv: holds no rows of numbers"),
            ("a,c\n1,2\n", "t.csv: line 1: the header has no column `b`"),
            ("a,b,a\n1,2,3\n", "t.csv: line 1: the header has two columns `a`"),
            ("a,b\r\n1,2\r\n\r\n3\r\n", "t.csv: line 4, column 2: the row ends after 1 cells"),
            ("a,b\n1,2\n1,5,2\n", "t.csv: line 3: 3 cells under a header of 2 names"),
            ("a,b\n1,nan\n", "t.csv: line 2, column 2: expected a finite number, found \"nan\""),
            ("a,b,c\nx,1,2\n", "t.csv: line 2, column 1: expected a finite number, found \"x\""),
        ] {
            assert_eq!(read(text).unwrap_err().to_string(), message);
        }
    }

    #[test]
    fn identifiers_keep_all_their_bits() {
        let mut table = Table::new(Source::from_bytes("t", "576460889742399489,3.0,0.5")).unwrap();
        let row = table.next_row().unwrap().unwrap();
        assert_eq!(row.integer(0).unwrap(), 576_460_889_742_399_489);
        assert_eq!(row.integer(1).unwrap(), 3);
        assert!(row.integer(2).is_err());
        assert!(row.is_unterminated());
    }

    #[test]
    fn an_endless_line_is_refused() {
        let error = read(&"1".repeat(2 * MAX_LINE_BYTES)).unwrap_err();
        assert!(error.to_string().contains("line 1: longer than the limit"), "{error}");
    }
}
