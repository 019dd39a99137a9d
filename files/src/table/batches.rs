//! The rows of a table that is stored by column.

use std::path::{Path, PathBuf};

use super::heading::Heading;
use super::numbers::plain;
use crate::columnar::{Batch, Cell, Columnar};
use crate::{Error, Result, limits};

/// A cursor on the current row.
pub(super) struct Batches {
    path: PathBuf,
    table: Box<dyn Columnar>,
    heading: Heading,
    selected: Vec<usize>,
    /// A column that is not selected is empty.
    batch: Batch,
    /// The rows of the batches before it, and its own.
    earlier: usize,
    length: usize,
    /// The place of the current row in it.
    row: usize,
}

/// A header with no row below it.
impl Columnar for Heading {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn next_batch(&mut self, _: &[usize]) -> std::result::Result<Option<Batch>, String> {
        Ok(None)
    }
}

impl Batches {
    pub fn new(path: PathBuf, table: Box<dyn Columnar>) -> Result<Self> {
        let names = table.names();
        match names.len() {
            0 => return Err(Error::new(path, "has no columns")),
            width if width > limits::COLUMNS => return Err(Error::new(path, super::too_wide())),
            _ => {}
        }
        let (selected, batch) = ((0..names.len()).collect(), vec![Vec::new(); names.len()]);
        let heading = Heading { line: 0, names };
        Ok(Self { path, table, heading, selected, batch, earlier: 0, length: 0, row: 0 })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn names(&self) -> &[String] {
        &self.heading.names
    }

    pub fn has_column(&self, name: &str) -> bool {
        !self.heading.matches(name).is_empty()
    }

    pub fn column(&self, name: &str) -> Result<usize> {
        match self.heading.matches(name)[..] {
            [index] => Ok(index),
            [] => Err(Error::new(&self.path, format!("has no column `{name}`"))),
            _ => Err(Error::new(&self.path, format!("has two columns `{name}`"))),
        }
    }

    pub fn select(&mut self, columns: Vec<usize>) {
        self.selected = columns;
    }

    /// False at the end.
    pub fn next_row(&mut self) -> Result<bool> {
        self.row += 1;
        while self.row >= self.length {
            let batch = self.table.next_batch(&self.selected);
            let Some(batch) = batch.map_err(|cause| Error::new(&self.path, cause))? else {
                return Ok(false);
            };
            self.earlier += std::mem::replace(&mut self.length, batch.first().map_or(0, Vec::len));
            if self.earlier > limits::LINES {
                return Err(self.error(format!("more than the limit of {} rows", limits::LINES)));
            }
            self.selected.iter().zip(batch).for_each(|(&at, cells)| self.batch[at] = cells);
            self.row = 0;
        }
        Ok(true)
    }

    /// That of the current row, counted from 0.
    pub fn line(&self) -> usize {
        self.earlier + self.row
    }

    pub fn filled_width(&self) -> usize {
        let is_filled = |cells: &Vec<Cell>| cells.get(self.row) != Some(&Cell::Null);
        self.batch.iter().rposition(is_filled).map_or(0, |last| last + 1)
    }

    pub fn number(&self, column: usize) -> Result<f64> {
        let number = match self.cell(column)? {
            Cell::Whole(number) => Some(*number as f64),
            Cell::Single(number) => Some(f64::from(*number)),
            Cell::Double(number) => Some(*number),
            Cell::Text(text) => plain(text.trim()),
            Cell::Null | Cell::Other(_) => None,
        };
        number.filter(|n| n.is_finite()).ok_or_else(|| self.unexpected(column, "a finite number"))
    }

    /// With all of its 64 bits, if it was saved as a whole number.
    pub fn exact_integer(&self, column: usize) -> Option<u64> {
        match self.cell(column).ok()? {
            Cell::Whole(number) => (*number).try_into().ok(),
            Cell::Text(text) => text.trim().parse().ok(),
            _ => None,
        }
    }

    /// The binary digits of the cell's type.
    pub fn precision(&self, column: usize) -> u32 {
        let is_single = matches!(self.cell(column), Ok(Cell::Single(_)));
        if is_single { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS }
    }

    pub fn text(&self, column: usize) -> Result<&str> {
        match self.cell(column)? {
            Cell::Text(text) => Ok(text.trim()),
            _ => Err(self.unexpected(column, "text")),
        }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(&self.path, format!("row {}: {cause}", self.line()))
    }

    pub fn error_in(&self, column: usize, cause: impl std::fmt::Display) -> Error {
        let name = self.names().get(column).map_or(column.to_string(), |name| format!("`{name}`"));
        Error::new(&self.path, format!("row {}, column {name}: {cause}", self.line()))
    }

    pub fn unexpected(&self, column: usize, expected: &str) -> Error {
        let found = match self.cell(column) {
            Err(missing) => return missing,
            Ok(Cell::Null) => "a null".into(),
            Ok(Cell::Whole(number)) => number.to_string(),
            Ok(Cell::Single(number)) => number.to_string(),
            Ok(Cell::Double(number)) => number.to_string(),
            Ok(Cell::Text(text)) => format!("{:?}", String::from_iter(text.chars().take(40))),
            Ok(Cell::Other(what)) => (*what).into(),
        };
        self.error_in(column, format!("expected {expected}, found {found}"))
    }

    fn cell(&self, column: usize) -> Result<&Cell> {
        let cell = self.batch.get(column).and_then(|cells| cells.get(self.row));
        cell.ok_or_else(|| self.error_in(column, "the table has no such cell"))
    }
}
