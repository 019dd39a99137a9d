//! One row of a table, read by column.

use std::borrow::Cow;
use std::path::Path;

use super::batches::Batches;
use super::numbers::Numbers;
use super::text::Text;
use crate::columnar::Cell;
use crate::{Error, Hint, Message, Result};

pub(super) enum Storage {
    Text(Box<Text>),
    Columns(Batches),
}

/// One row of a [`Table`](crate::Table). Columns are indexed from 0. Errors count those of a text from 1, and name
/// any others.
pub struct Row<'a> {
    pub(super) path: &'a Path,
    pub(super) names: &'a [String],
    pub(super) storage: &'a Storage,
}

/// A cell of either storage.
enum Value<'a> {
    Text(&'a str),
    Typed(Cell),
}

impl Storage {
    #[inline]
    pub fn text(&self) -> Option<&Text> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl Row<'_> {
    /// The number of cells.
    pub fn width(&self) -> usize {
        self.storage.text().map_or(self.names.len(), |text| text.cells.width())
    }

    /// The number of cells without the nulls that pad a short row to the width of its table.
    pub fn filled_width(&self) -> usize {
        let is_filled = |column| !matches!(self.value(column), Ok(Value::Typed(Cell::Null)));
        (0..self.width()).rposition(is_filled).map_or(0, |last| last + 1)
    }

    /// The line of a text that holds this row, counted from 1. In any other table it is the row's position from 0.
    pub fn line(&self) -> usize {
        match self.storage {
            Storage::Text(text) => text.lines.line.number,
            Storage::Columns(batches) => batches.position(),
        }
    }

    /// Whether the file ends in this row, as an interrupted job leaves it: before its `width` cells, or within the last
    /// of them. A whole row that only lacks its line break is not cut short.
    pub fn is_cut_short(&self, width: usize) -> bool {
        self.storage.text().is_some_and(|text| text.is_cut_short(width))
    }

    /// Refuses a row that [is cut short](Self::is_cut_short).
    pub fn check_whole(&self, width: usize) -> Result<()> {
        if self.is_cut_short(width) {
            return Err(self.error("the file is cut short: it ends within this row"));
        }
        Ok(())
    }

    /// Whether the file ends in this row without a line break.
    #[inline]
    pub fn is_unterminated(&self) -> bool {
        self.storage.text().is_some_and(|text| !text.lines.line.terminated)
    }

    /// Refuses a row that is cut short, or has more or fewer cells than the header has names. Nobody can tell which
    /// of its columns have shifted.
    pub fn check_against_header(&self) -> Result<()> {
        let Some(text) = self.storage.text() else { return Ok(()) };
        let (width, names) = (self.width(), self.names.len());
        self.check_whole(names.min(text.first.width()))?;
        Err(match text.row_name_fault {
            _ if width > names => {
                self.error(format!("{width} cells under a header of {names} names"))
            }
            _ if !text.cells.fit(names) && text.first.count() < names => {
                self.error(format!("the header has {names} names and the rows {width} cells"))
            }
            _ if !text.cells.fit(names) => self.ends_before(width),
            Some(duty) => self.error_in(
                0,
                format!("the header has no name for this column, which does not {duty}"),
            ),
            None => return Ok(()),
        })
    }

    /// The cell as a finite number.
    #[inline]
    pub fn number(&self, column: usize) -> Result<f64> {
        let number = self.any_number(column).filter(|number| number.is_finite());
        number.ok_or_else(|| self.unexpected(column, "a finite number"))
    }

    #[inline]
    fn any_number(&self, column: usize) -> Option<f64> {
        match self.storage {
            Storage::Text(text) => text.numbers.read(text.cells.get(column)?),
            Storage::Columns(batches) => match &*batches.cell(column)? {
                Cell::Text(cell) => Numbers::default().read(cell.trim()),
                Cell::Whole(number) => Some(*number as f64),
                Cell::Single(number) => Some((*number).into()),
                Cell::Double(number) => Some(*number),
                Cell::Null | Cell::List(_) | Cell::Other(_) => None,
            },
        }
    }

    /// Whether the cell is empty, null, NaN or R's `NA`.
    pub fn is_missing(&self, column: usize) -> bool {
        match self.value(column) {
            Ok(Value::Text(cell)) => {
                ["", "nan", "-nan", "na"].iter().any(|word| cell.eq_ignore_ascii_case(word))
            }
            Ok(Value::Typed(Cell::Single(number))) => number.is_nan(),
            Ok(Value::Typed(Cell::Double(number))) => number.is_nan(),
            Ok(Value::Typed(cell)) => cell == Cell::Null,
            Err(_) => self.storage.text().is_some_and(|text| column < text.cells.count()),
        }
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
    #[inline]
    pub fn integer(&self, column: usize) -> Result<u64> {
        let whole = |n: &f64| n.fract() == 0.0 && (0.0..=u64::MAX as f64).contains(n);
        let written_as_float = || self.number(column).ok().filter(whole).map(|n| n as u64);
        let integer = self.exact_integer(column).or_else(written_as_float);
        integer.ok_or_else(|| self.unexpected(column, "a whole number"))
    }

    /// The cell as a whole number of which every bit counts. It is refused if a program that saved it as a
    /// floating-point number may have rounded it.
    #[inline]
    pub fn identifier(&self, column: usize) -> Result<u64> {
        if let Some(exact) = self.exact_integer(column) {
            return Ok(exact);
        }
        let number = self.integer(column)?;
        let is_single = matches!(self.value(column)?, Value::Typed(Cell::Single(_)));
        if number >> if is_single { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } > 0 {
            let cell = self.text(column).map_or(number.to_string(), str::to_owned);
            let cause = format!(
                "`{cell}` was saved as a floating-point number, which cannot hold every digit of it"
            );
            return Err(self.error_in(column, cause));
        }
        Ok(number)
    }

    /// The cell as it is written, without quotes and padding. A number in a table of columns has no text.
    #[inline]
    pub fn text(&self, column: usize) -> Result<&str> {
        match self.value(column)? {
            Value::Text(text) => Ok(text),
            Value::Typed(_) => Err(self.unexpected(column, "text")),
        }
    }

    /// Like [`Self::text`], but takes no time to say why there is none.
    #[inline]
    pub fn text_if_any(&self, column: usize) -> Option<&str> {
        if let Ok(Value::Text(text)) = self.value(column) { Some(text) } else { None }
    }

    /// An error in this row.
    pub fn error(&self, cause: impl Into<Message>) -> Error {
        self.fault(None, cause.into())
    }

    /// An error in one of this row's cells.
    pub fn error_in(&self, column: usize, cause: impl Into<Message>) -> Error {
        self.fault(Some(column), cause.into())
    }

    fn fault(&self, column: Option<usize>, cause: Message) -> Error {
        let place = match (self.storage.text(), column) {
            (Some(text), None) => return text.lines.error(cause),
            (Some(text), Some(column)) => return text.lines.error(cause).in_column(column + 1),
            (None, None) => String::new(),
            (None, Some(at)) if let Some(name) = self.names.get(at) => format!(", column `{name}`"),
            (None, Some(at)) => format!(", column {at}"),
        };
        Error::new(self.path, cause.map_text(|why| format!("row {}{place}: {why}", self.line())))
    }

    #[inline(always)]
    fn value(&self, column: usize) -> Result<Value<'_>> {
        let value = match self.storage {
            Storage::Text(text) => {
                text.cells.get(column).filter(|_| column < text.cells.width()).map(Value::Text)
            }
            Storage::Columns(batches) => batches.cell(column).map(|cell| match cell {
                Cow::Borrowed(Cell::Text(text)) => Value::Text(text.trim()),
                typed => Value::Typed(typed.into_owned()),
            }),
        };
        value.ok_or_else(|| self.ends_before(column))
    }

    /// The cell with all of its 64 bits, if it was saved as a whole number.
    #[inline]
    fn exact_integer(&self, column: usize) -> Option<u64> {
        match self.storage {
            Storage::Text(text) => {
                let cell = text.cells.get(column)?;
                atoi_simd::parse_pos::<_, false>(cell.as_bytes()).ok().or_else(|| cell.parse().ok())
            }
            Storage::Columns(batches) => match &*batches.cell(column)? {
                Cell::Text(cell) => cell.trim().parse().ok(),
                Cell::Whole(number) => (*number).try_into().ok(),
                _ => None,
            },
        }
    }

    #[cold]
    fn ends_before(&self, column: usize) -> Error {
        self.error_in(column, format!("the row ends after {} cells", self.width()))
    }

    #[cold]
    fn unexpected(&self, column: usize, expected: &str) -> Error {
        let found = match self.value(column) {
            Err(missing) => return missing,
            Ok(Value::Text(text)) => format!("{:?}", String::from_iter(text.chars().take(40))),
            Ok(Value::Typed(Cell::Whole(number))) => number.to_string(),
            Ok(Value::Typed(Cell::Single(number))) => number.to_string(),
            Ok(Value::Typed(Cell::Double(number))) => number.to_string(),
            Ok(Value::Typed(Cell::Other(what))) => (*what).into(),
            Ok(Value::Typed(_)) => "a null".into(),
        };
        let cause = format!("expected {expected}, found {found}");
        if let Some(text) = self.storage.text()
            && text.cells.get(column).is_some_and(|cell| text.numbers.needs_a_mark(cell))
        {
            let cause = format!("{cause}, which has a thousands separator or a decimal comma");
            return self.error_in(column, Hint::StateDecimalMark.after(cause));
        }
        self.error_in(column, cause)
    }
}
