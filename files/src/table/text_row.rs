//! The current row of a text table.

use super::text::Text;
use crate::{Error, Result};

impl Text {
    pub fn line(&self) -> usize {
        self.lines.number
    }

    pub fn is_cut_short(&self, width: usize) -> bool {
        if self.lines.terminated {
            return false;
        }
        let last = self.cells.last();
        let ends_early = match self.numbers.read(last) {
            Some(_) => self.endings.is_early(last),
            // What stands of a number such as `-` or `1e` is none, but would be with one more digit.
            None => {
                self.ends_in_number
                    && !last.is_empty()
                    && self.numbers.read(&format!("{last}0")).is_some()
            }
        };
        self.cells.count() < width || self.cells.is_open || ends_early
    }

    pub fn check_whole(&self, width: usize) -> Result<()> {
        if self.is_cut_short(width) {
            return Err(self.error("the file is cut short: it ends within this row"));
        }
        Ok(())
    }

    pub fn check_against_header(&self) -> Result<()> {
        self.check_whole(self.names().len().min(self.first_width))?;
        let (width, names) = (self.width(), self.names().len());
        if width > names {
            return Err(self.error(format!("{width} cells under a header of {names} names")));
        }
        if !self.cells.fit(names) {
            let cause = format!("the header has {names} names and the rows {width} cells");
            return Err(if self.first_count < names {
                self.error(cause)
            } else {
                self.ends_before(width)
            });
        }
        self.row_fault.map_or(Ok(()), |cause| Err(self.error_in(0, cause)))
    }

    pub fn number(&self, column: usize) -> Result<f64> {
        let number = self.numbers.read(self.text(column)?);
        number.filter(|n| n.is_finite()).ok_or_else(|| self.unexpected(column, "a finite number"))
    }

    /// With all of its 64 bits, if it is written in plain digits.
    pub fn exact_integer(&self, column: usize) -> Option<u64> {
        self.text(column).ok()?.parse().ok()
    }

    pub fn text(&self, column: usize) -> Result<&str> {
        let cell = self.cells.get(column).filter(|_| column < self.width());
        cell.ok_or_else(|| self.ends_before(column))
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.lines.error(cause)
    }

    pub fn error_in(&self, column: usize, cause: impl std::fmt::Display) -> Error {
        self.error(cause).in_column(column + 1)
    }

    pub fn unexpected(&self, column: usize, expected: &str) -> Error {
        self.text(column).map_or_else(
            |missing| missing,
            |cell| {
                let (found, hint) =
                    (String::from_iter(cell.chars().take(40)), self.numbers.hint(cell));
                self.error_in(column, format!("expected {expected}, found {found:?}{hint}"))
            },
        )
    }

    fn ends_before(&self, column: usize) -> Error {
        self.error_in(column, format!("the row ends after {} cells", self.width()))
    }
}
