//! One row of a table, read by column.

use super::Table;
use crate::{Error, Result};

/// One row of a [`Table`]. Columns are indexed from 0, and counted from 1 in errors.
pub struct Row<'a> {
    pub(super) table: &'a Table,
}

impl Row<'_> {
    /// The number of cells.
    pub fn width(&self) -> usize {
        self.table.cells.width()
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
        let (numbers, last) =
            (&self.table.numbers, self.text(self.width() - 1).unwrap_or_default());
        let unfinished =
            numbers.read(last).is_none() && numbers.read(&format!("{last}0")).is_some();
        self.is_unterminated() && self.width() - usize::from(unfinished) < width
    }

    /// Refuses a row that has more or fewer cells than the header has names. Nobody can tell which
    /// of its columns have shifted.
    pub fn check_against_header(&self) -> Result<()> {
        let (table, width, names) = (self.table, self.width(), self.table.names().len());
        if width > names {
            return Err(self.error(format!("{width} cells under a header of {names} names")));
        }
        if !table.cells.fit(names) {
            let cause = format!("the header has {names} names and the rows {width} cells");
            return Err(if table.first_count < names {
                self.error(cause)
            } else {
                self.ends_before(width)
            });
        }
        table.row_fault.map_or(Ok(()), |cause| Err(self.error_in(0, cause)))
    }

    /// The cell as a finite number.
    pub fn number(&self, column: usize) -> Result<f64> {
        let number = self.table.numbers.read(self.text(column)?);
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
        let cell = self.text(column)?;
        let whole = |n: &f64| n.fract() == 0.0 && (0.0..=u64::MAX as f64).contains(n);
        let written_as_float = || self.table.numbers.read(cell).filter(whole).map(|n| n as u64);
        let integer = cell.parse().ok().or_else(written_as_float);
        integer.ok_or_else(|| self.unexpected(column, "a whole number"))
    }

    /// The same for an identifier, of which every bit counts. It is refused if a program that saved it as a
    /// floating-point number may have rounded it.
    pub fn identifier(&self, column: usize) -> Result<u64> {
        let (number, cell) = (self.integer(column)?, self.text(column)?);
        if number >> f64::MANTISSA_DIGITS > 0 && cell.parse::<u64>().is_err() {
            let cause = format!(
                "`{cell}` was saved as a floating-point number, which cannot hold every digit of it"
            );
            return Err(self.error_in(column, cause));
        }
        Ok(number)
    }

    /// An error on this row's line.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.table.lines.error(cause)
    }

    /// An error in one of this row's cells.
    pub fn error_in(&self, column: usize, cause: impl std::fmt::Display) -> Error {
        self.error(cause).in_column(column + 1)
    }

    /// The cell as it is written, without quotes and padding.
    pub fn text(&self, column: usize) -> Result<&str> {
        self.table
            .cells
            .get(column)
            .filter(|_| column < self.width())
            .ok_or_else(|| self.ends_before(column))
    }

    fn ends_before(&self, column: usize) -> Error {
        self.error_in(column, format!("the row ends after {} cells", self.width()))
    }

    fn unexpected(&self, column: usize, expected: &str) -> Error {
        let cell = self.text(column).unwrap_or_default();
        let (found, hint) =
            (String::from_iter(cell.chars().take(40)), self.table.numbers.hint(cell));
        self.error_in(column, format!("expected {expected}, found {found:?}{hint}"))
    }
}
