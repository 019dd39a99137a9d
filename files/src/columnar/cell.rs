//! The values of a table that is stored by column.

use std::borrow::Cow;

/// One value of a table.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// None at all.
    Null,
    /// Signed or not, of up to 64 bits.
    Whole(i128),
    /// It has no more digits than a float.
    Single(f32),
    /// Any other number.
    Double(f64),
    /// It may spell a number.
    Text(Cow<'static, str>),
    /// What it is, such as "a list".
    Other(&'static str),
}

/// The same rows of each column that was asked for.
pub type Batch = Vec<Vec<Cell>>;

/// A table that is read a batch at a time. Its errors are causes, to which the reader adds the name.
pub trait Columnar {
    /// Those of its columns.
    fn names(&self) -> Vec<String>;

    /// The next rows, or `None` at the end. Every call asks for the same columns.
    fn next_batch(&mut self, columns: &[usize]) -> std::result::Result<Option<Batch>, String>;
}

impl Cell {
    /// In the precision that it was computed in.
    pub fn real(value: f64, single: bool) -> Self {
        if single { Self::Single(value as f32) } else { Self::Double(value) }
    }
}

impl From<u64> for Cell {
    fn from(value: u64) -> Self {
        Self::Whole(value.into())
    }
}

impl From<Option<f32>> for Cell {
    fn from(value: Option<f32>) -> Self {
        value.map_or(Self::Null, Self::Single)
    }
}

impl From<&'static str> for Cell {
    fn from(text: &'static str) -> Self {
        Self::Text(text.into())
    }
}

/// What a column holds, wherever it has no null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Signed, of 64 bits.
    Integer,
    /// The same without a sign.
    Identifier,
    /// Floats.
    Single,
    /// Doubles.
    Double,
    /// Words that need no quotes.
    Text,
}

impl Type {
    /// That of [`Cell::real`].
    pub fn real(single: bool) -> Self {
        if single { Self::Single } else { Self::Double }
    }
}
