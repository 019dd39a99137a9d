//! The values of a table that is stored by column.

use std::borrow::Cow;
use std::fmt::Write;

/// One value of a table.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// No value.
    Null,
    /// An integer of up to 64 bits, signed or not.
    Whole(i128),
    /// A number that has no more digits than a float.
    Single(f32),
    /// Any other number.
    Double(f64),
    /// A text, which may spell a number.
    Text(Cow<'static, str>),
    /// A list, which only Parquet can hold. Readers give none.
    List(Vec<Cell>),
    /// A value of any other type, described in words such as "a list".
    Other(&'static str),
}

/// The same rows of each column that was asked for.
pub type Batch = Vec<Values>;

/// Some rows of one column. Floats without a null, which most columns hold, stay as they are stored.
#[derive(Clone, Debug)]
pub enum Values {
    /// Floats.
    Singles(Vec<f32>),
    /// Doubles.
    Doubles(Vec<f64>),
    /// Anything.
    Cells(Vec<Cell>),
}

impl Values {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Singles(all) => all.len(),
            Self::Doubles(all) => all.len(),
            Self::Cells(all) => all.len(),
        }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Option<Cow<'_, Cell>> {
        Some(match self {
            Self::Singles(all) => Cow::Owned(Cell::Single(*all.get(row)?)),
            Self::Doubles(all) => Cow::Owned(Cell::Double(*all.get(row)?)),
            Self::Cells(all) => Cow::Borrowed(all.get(row)?),
        })
    }
}

/// A table that is read a batch at a time. Its errors are causes, to which the reader adds the name.
pub trait Columnar {
    /// The names of the columns.
    fn names(&self) -> Vec<String>;

    /// The next rows, or `None` at the end. Every call asks for the same columns.
    fn next_batch(&mut self, columns: &[usize]) -> std::result::Result<Option<Batch>, String>;
}

impl Cell {
    /// A real number, in the precision that it was computed in.
    pub fn real(value: f64, single: bool) -> Self {
        if single { Self::Single(value as f32) } else { Self::Double(value) }
    }

    /// Appends the cell to a line of CSV. A number has the shortest text that reads back as it.
    #[inline]
    pub(crate) fn print(&self, line: &mut String, has_exponent: impl Fn(f64) -> bool) {
        let _ = match self {
            Self::Null | Self::List(_) | Self::Other(_) => Ok(()),
            Self::Whole(number) => match u64::try_from(*number) {
                Ok(natural) => line.write_str(itoa::Buffer::new().format(natural)),
                Err(_) => write!(line, "{number}"),
            },
            // zmij finds the digits in a quarter of the time.
            Self::Single(x) if x.abs() < 1e-3 && *x != 0.0 && has_exponent((*x).into()) => {
                with_exponent(zmij::Buffer::new().format(*x), line)
            }
            Self::Single(x) if (1e-3..1e6).contains(&x.abs()) && !has_exponent((*x).into()) => {
                let mut digits = zmij::Buffer::new();
                let text = digits.format(*x);
                line.write_str(text.strip_suffix(".0").unwrap_or(text))
            }
            Self::Single(x) if has_exponent((*x).into()) => write!(line, "{x:e}"),
            Self::Single(x) => write!(line, "{x}"),
            Self::Double(x) if has_exponent(*x) => write!(line, "{x:e}"),
            Self::Double(x) => write!(line, "{x}"),
            Self::Text(text) => line.write_str(text),
        };
    }
}

/// Writes a small number with an exponent, if its text is one such as `-0.000123`.
#[inline]
fn with_exponent(text: &str, line: &mut String) -> std::fmt::Result {
    let (sign, size) = text.split_at(text.starts_with('-').into());
    let Some(decimals) = size.strip_prefix("0.") else { return line.write_str(text) };
    let digits = decimals.trim_start_matches('0');
    let (first, rest) = digits.split_at(1);
    let (point, mut exponent) = (if rest.is_empty() { "" } else { "." }, itoa::Buffer::new());
    line.extend([sign, first, point, rest, "e-", exponent.format(decimals.len() - rest.len())]);
    Ok(())
}

impl From<u64> for Cell {
    #[inline]
    fn from(value: u64) -> Self {
        Self::Whole(value.into())
    }
}

impl From<Option<f32>> for Cell {
    #[inline]
    fn from(value: Option<f32>) -> Self {
        value.map_or(Self::Null, Self::Single)
    }
}

impl From<&'static str> for Cell {
    #[inline]
    fn from(text: &'static str) -> Self {
        Self::Text(text.into())
    }
}

/// What a column holds, wherever it has no null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Signed integers of 64 bits.
    Integer,
    /// Unsigned integers of 64 bits.
    Identifier,
    /// Floats.
    Single,
    /// Doubles.
    Double,
    /// Words that need no quotes.
    Text,
    /// Lists of another type.
    List(&'static Type),
}

impl Type {
    /// The type of the cells that [`Cell::real`] makes.
    pub fn real(single: bool) -> Self {
        if single { Self::Single } else { Self::Double }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_reads_back_in_the_notation_that_was_asked_for() {
        let round = [1e-4, -2e-5, 1.5e-6, 1e-7, 10.0, 1e6];
        let scattered =
            (1..0xff80_0000_u32).step_by(65_521).map(f32::from_bits).filter(|x| x.is_finite());
        for x in scattered.chain(round) {
            let (mut text, is_small) = (String::new(), x.abs() < 1e-3);
            Cell::Single(x).print(&mut text, |_| is_small);
            let usual = if is_small { format!("{x:e}") } else { x.to_string() };
            assert_eq!((text.parse(), text.len()), (Ok(x), usual.len()), "{text}");
        }
    }
}
