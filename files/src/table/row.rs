//! One row of a table, read by column.

use super::{Storage, either};
use crate::{Error, Result};

/// One row of a [`Table`](crate::Table). Columns are indexed from 0. Errors count those of a text from 1, and name
/// any others.
pub struct Row<'a>(pub(super) &'a Storage);

impl Row<'_> {
    /// The number of cells.
    pub fn width(&self) -> usize {
        match self.0 {
            Storage::Text(text) => text.width(),
            Storage::Columns(batches) => batches.names().len(),
        }
    }

    /// The same without the nulls that pad a short row to the width of its table.
    pub fn filled_width(&self) -> usize {
        if let Storage::Columns(batches) = self.0 { batches.filled_width() } else { self.width() }
    }

    /// The line of a text that holds this row, counted from 1. In any other table, its position from 0.
    pub fn line(&self) -> usize {
        either!(self.0, own => own.line())
    }

    /// Whether the file ends in this row, as an interrupted job leaves it: before its `width` cells, or within the last
    /// of them. A whole row that only lacks its line break is not cut short.
    pub fn is_cut_short(&self, width: usize) -> bool {
        matches!(self.0, Storage::Text(text) if text.is_cut_short(width))
    }

    /// Refuses a row that [is cut short](Self::is_cut_short).
    pub fn check_whole(&self, width: usize) -> Result<()> {
        if let Storage::Text(text) = self.0 { text.check_whole(width) } else { Ok(()) }
    }

    /// Whether the file ends in this row without a line break.
    pub fn is_unterminated(&self) -> bool {
        matches!(self.0, Storage::Text(text) if !text.lines.terminated)
    }

    /// Refuses a row that is cut short, or has more or fewer cells than the header has names. Nobody can tell which
    /// of its columns have shifted.
    pub fn check_against_header(&self) -> Result<()> {
        if let Storage::Text(text) = self.0 { text.check_against_header() } else { Ok(()) }
    }

    /// The cell as a finite number.
    pub fn number(&self, column: usize) -> Result<f64> {
        either!(self.0, own => own.number(column))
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
        let whole = |n: &f64| n.fract() == 0.0 && (0.0..=u64::MAX as f64).contains(n);
        let written_as_float = || self.number(column).ok().filter(whole).map(|n| n as u64);
        let integer = self.exact_integer(column).or_else(written_as_float);
        integer.ok_or_else(|| either!(self.0, own => own.unexpected(column, "a whole number")))
    }

    /// The same for an identifier, of which every bit counts. It is refused if a program that saved it as a
    /// floating-point number may have rounded it.
    pub fn identifier(&self, column: usize) -> Result<u64> {
        let number = self.integer(column)?;
        let precision = match self.0 {
            Storage::Text(_) => f64::MANTISSA_DIGITS,
            Storage::Columns(batches) => batches.precision(column),
        };
        if number >> precision > 0 && self.exact_integer(column).is_none() {
            let cell = self.text(column).map_or(number.to_string(), str::to_owned);
            let cause = format!(
                "`{cell}` was saved as a floating-point number, which cannot hold every digit of it"
            );
            return Err(self.error_in(column, cause));
        }
        Ok(number)
    }

    /// An error on this row's line.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        either!(self.0, own => own.error(cause))
    }

    /// An error in one of this row's cells.
    pub fn error_in(&self, column: usize, cause: impl std::fmt::Display) -> Error {
        either!(self.0, own => own.error_in(column, cause))
    }

    /// The cell as it is written, without quotes and padding. A number in a table of columns has no text.
    pub fn text(&self, column: usize) -> Result<&str> {
        either!(self.0, own => own.text(column))
    }

    fn exact_integer(&self, column: usize) -> Option<u64> {
        either!(self.0, own => own.exact_integer(column))
    }
}
