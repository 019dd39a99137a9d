//! The one reader of numeric text tables.

use std::ops::Range;
use std::path::Path;

use crate::cells::Separator;
use crate::heading::Heading;
use crate::lines::Lines;
use crate::{Error, Result, Source, limits};

/// A table of numbers, read a row at a time.
///
/// The separator is taken from the first row of numbers. Any line of text above that row may name
/// the columns, the nearest first, so a title or a row of units does no harm. So may a comment that
/// is as wide as the row, as NumPy writes one. Blank lines, `#` comments and the titles and headers
/// that `cat` repeats are passed over.
pub struct Table {
    lines: Lines,
    separator: Separator,
    cells: Vec<Range<usize>>,
    preamble: Vec<String>,
    /// Nearest to the numbers first.
    headers: Vec<Heading>,
    /// The first row was read to find the separator, and has not been handed out yet.
    first_row_waits: bool,
}

impl Table {
    /// Reads up to the first row of numbers. A table without one is an error.
    pub fn new(source: Source) -> Result<Self> {
        Self::expecting(source, &[])
    }

    /// The same for a table of which only the `wanted` columns need be numbers: below a header
    /// with one of these names, a number in that column makes the first row.
    pub fn expecting(source: Source, wanted: &[&str]) -> Result<Self> {
        let (mut lines, mut cells) = (Lines::new(source), Vec::new());
        let (mut preamble, mut comment) = (Vec::<(usize, String)>::new(), None);
        while preamble.len() <= limits::PREAMBLE_LINES && lines.advance()? {
            if let Some(text) = lines.comment() {
                comment = Some((lines.number, text.to_owned()));
                continue;
            }
            let separator = Separator::of(&lines.text);
            split(separator, &lines, &mut cells)?;
            if cells.is_empty() {
                continue;
            }
            let heading = |(line, text): &(usize, String)| {
                Heading::new((*line, text), separator, cells.len())
            };
            let mut headers: Vec<Heading> = preamble.iter().rev().map(heading).collect();
            let is_number =
                |cell: &Range<usize>| separator.number(&lines.text[cell.clone()]).is_some();
            let mut under_wanted = headers
                .iter()
                .flat_map(|header| wanted.iter().flat_map(|name| header.matches(name)))
                .filter_map(|column| cells.get(column));
            // By majority, so that one bad cell makes a bad row and not a title.
            let mostly_numbers =
                2 * cells.iter().filter(|cell| is_number(cell)).count() > cells.len();
            if mostly_numbers || under_wanted.any(is_number) {
                headers.extend(
                    comment.as_ref().map(heading).filter(|names| names.names.len() == cells.len()),
                );
                let preamble = preamble.into_iter().map(|(_, text)| text).collect();
                return Ok(Self {
                    lines,
                    separator,
                    cells,
                    preamble,
                    headers,
                    first_row_waits: true,
                });
            }
            preamble.push((lines.number, lines.text.clone()));
        }
        Err(Error::new(lines.path(), "holds no rows of numbers"))
    }

    /// The name that errors give this table.
    pub fn path(&self) -> &Path {
        self.lines.path()
    }

    /// Whether the header names this column. Case matters only between two that differ in no other way.
    pub fn has_column(&self, name: &str) -> bool {
        self.header_with(name).is_some()
    }

    /// The index of the one column of this name.
    pub fn column(&self, name: &str) -> Result<usize> {
        let header = self.header_with(name).or(self.headers.first());
        let cause = match header.map(|header| header.matches(name)).unwrap_or_default()[..] {
            [index] => return Ok(index),
            [] => format!("the header has no column `{name}`"),
            _ => format!("the header has two columns `{name}`"),
        };
        Err(Error::new(self.path(), cause)
            .at_line(header.map_or(self.lines.number, |header| header.line)))
    }

    /// The names of the columns: the first of the widest lines above the numbers, if there is one.
    pub fn names(&self) -> &[String] {
        let widest = self.headers.iter().max_by_key(|header| header.names.len());
        widest.map_or(&[], |header| &header.names)
    }

    /// The cells of the latest row, or of the first before any is read.
    pub fn width(&self) -> usize {
        self.cells.len()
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
        while self.lines.advance()? {
            split(self.separator, &self.lines, &mut self.cells)?;
            if !self.cells.is_empty()
                && self.lines.comment().is_none()
                && !self.preamble.contains(&self.lines.text)
            {
                return Ok(Some(Row { table: self }));
            }
        }
        Ok(None)
    }

    fn header_with(&self, name: &str) -> Option<&Heading> {
        self.headers.iter().find(|header| !header.matches(name).is_empty())
    }
}

fn split(separator: Separator, lines: &Lines, cells: &mut Vec<Range<usize>>) -> Result<()> {
    separator.split(&lines.text, cells);
    if cells.len() > limits::COLUMNS {
        return Err(lines.error(format!("more than the limit of {} columns", limits::COLUMNS)));
    }
    Ok(())
}

/// One row of a [`Table`]. Columns are indexed from 0, and counted from 1 in errors.
pub struct Row<'a> {
    table: &'a Table,
}

impl Row<'_> {
    /// The number of cells.
    pub fn width(&self) -> usize {
        self.table.cells.len()
    }

    /// The line of the file that holds this row, counted from 1.
    pub fn line(&self) -> usize {
        self.table.lines.number
    }

    /// Whether the file ends in this row without a line break, as an interrupted job leaves it.
    pub fn is_unterminated(&self) -> bool {
        !self.table.lines.terminated
    }

    /// Whether the file ends in the middle of this row, which should have `width` cells: between
    /// two of them, or inside a number.
    pub fn is_cut_short(&self, width: usize) -> bool {
        let (separator, last) =
            (self.table.separator, self.cell(self.width() - 1).unwrap_or_default());
        let unfinished =
            separator.number(last).is_none() && separator.number(&format!("{last}0")).is_some();
        self.is_unterminated() && self.width() - usize::from(unfinished) < width
    }

    /// Refuses a row with more cells than the header has names: its columns have shifted.
    pub fn check_against_header(&self) -> Result<()> {
        let (width, names) = (self.width(), self.table.names().len());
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
        self.table.lines.error(cause)
    }

    /// An error in one of this row's cells.
    pub fn error_in(&self, column: usize, cause: impl std::fmt::Display) -> Error {
        self.error(cause).in_column(column + 1)
    }

    fn cell(&self, column: usize) -> Result<&str> {
        let short = || self.error_in(column, format!("the row ends after {} cells", self.width()));
        self.table
            .cells
            .get(column)
            .map(|cell| &self.table.lines.text[cell.clone()])
            .ok_or_else(short)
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
            "a,b\nmm,T\n1.5,-2\n3,0.004\n",
            "a,b,|B|,note\n1.5,-2,7,x;y\n3,0.004,7,z\n",
            "# b a\n-2 1.5\n0.004 3\n",
            "a,b\n1.5,-2\n\u{feff}a,b\n3,0.004\n",
        ] {
            assert_eq!(read(text).unwrap(), [[1.5, -2.0], [3.0, 0.004]], "{text:?}");
        }
    }

    #[test]
    fn errors_name_file_line_column_and_cause() {
        for (text, message) in [
            ("", "t.csv: holds no rows of numbers"),
            (
                "a,b\n1,2\n#N/A,3\n",
                "t.csv: line 3, column 1: expected a finite number, found \"#N/A\"",
            ),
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
    fn wanted_columns_are_found_among_text_and_by_their_case() {
        let text = "run,kind,note,T,t,Field strength\nr1,mu,ok,290,0.5,2\n";
        let mut table = Table::expecting(Source::from_bytes("t", text), &["t"]).unwrap();
        let columns = table.columns(["t", "T", "field_strength"]).unwrap();
        assert_eq!(
            table.next_row().unwrap().unwrap().numbers_at(&columns).unwrap(),
            [0.5, 290.0, 2.0]
        );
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
}
