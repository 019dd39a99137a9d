//! What every kind of table provides, and the columns that are wanted of it.

use std::path::PathBuf;

use gainsmith_files::{Error, Message, Result};

/// A table whose columns are still to be chosen.
pub struct Columns {
    pub(super) path: PathBuf,
    pub(super) cells: Box<dyn Cells>,
}

/// One kind of file.
pub(super) trait Cells {
    /// The name of every column.
    fn names(&self) -> Vec<String>;

    /// The columns that a user's name stands for, each with its index and its full name.
    fn find(&self, name: &str) -> Result<Vec<(usize, String)>>;

    /// Fixes the columns that are read.
    fn select(&mut self, columns: &[Wanted]) -> Result<()>;

    /// Appends the next row's values, of which a bad row may leave some.
    fn append_row(&mut self, columns: &[Wanted], values: &mut Vec<f64>) -> Result<Next>;

    /// Appends further rows that are known at once to hold finite floats, if there are any.
    fn append_floats(&mut self, _: &mut Vec<f64>) {}

    /// What was let pass in the rows so far.
    fn warnings(&self) -> Vec<Message> {
        Vec::new()
    }
}

/// What came of reading a row.
pub(super) enum Next {
    Good,
    Bad(Error),
    End,
}

/// A column to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wanted {
    /// The column's name in the file, or its position from 0 if it has none.
    pub name: String,
    /// Whether its logarithm will be taken, so that it must be positive.
    pub logarithmic: bool,
    /// What else the column's values must be.
    pub role: Role,
    pub(crate) index: usize,
}

/// What a column holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Any number.
    #[default]
    Number,
    /// Any number, or NaN for one that is missing.
    NumberOrMissing,
    /// One of these classes or, if there are none, any whole number.
    Label(Vec<i32>),
    /// A row's weight, which is not negative.
    Weight,
}

impl Wanted {
    /// Whether both are one column of a table, however they name it.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.index == other.index
    }

    /// Why a model cannot take this value, if so.
    pub(crate) fn fault(&self, value: f64) -> Option<String> {
        let name = &self.name;
        if let Role::Label(known) = &self.role
            && !known.is_empty()
            && !known.iter().any(|&class| f64::from(class) == value)
        {
            return Some(format!("`{name}` is {value}, and the model's classes are {known:?}"));
        }
        let cause = match value {
            _ if value.is_nan() && self.role == Role::NumberOrMissing => return None,
            _ if !value.is_finite() => "not a finite number",
            _ if !(value as f32).is_finite() => "too large for a float",
            _ if self.logarithmic && (value as f32) < f32::MIN_POSITIVE => {
                "not positive, so it has no logarithm"
            }
            _ if matches!(self.role, Role::Label(_)) && f64::from(value as i32) != value => {
                "no whole number, as a class must be"
            }
            _ if self.role == Role::Weight && value < 0.0 => "negative, as a weight cannot be",
            _ => return None,
        };
        Some(format!("`{name}` is {value:?}, which is {cause}"))
    }
}
