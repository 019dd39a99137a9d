//! What a model is called with.

use std::fmt::Debug;

use gainsmith_physics::{Measurement, State};

/// x and P, with H and V.
pub type Update<'a> = (&'a State, &'a Measurement);

/// What a model is called with. [`Kind::columns`] says which of these it takes, and to it the
/// others are empty.
#[derive(Clone, Copy, Debug)]
pub enum Inputs<'a> {
    /// Kalman updates.
    Updates(&'a [Update<'a>]),
    /// Rows of this many columns, one after another.
    Rows(&'a [f32], usize),
}

impl<'a> Inputs<'a> {
    /// The number of calls.
    pub fn count(self) -> usize {
        match self {
            Self::Updates(updates) => updates.len(),
            Self::Rows(values, width) => values.len() / width,
        }
    }

    /// Cuts the inputs into parts of at most this many calls.
    pub fn chunks(self, calls: usize) -> Vec<Self> {
        match self {
            Self::Updates(updates) => updates.chunks(calls).map(Self::Updates).collect(),
            Self::Rows(values, width) => {
                values.chunks(calls * width).map(|part| Self::Rows(part, width)).collect()
            }
        }
    }

    pub(crate) fn updates(self) -> &'a [Update<'a>] {
        if let Self::Updates(updates) = self { updates } else { &[] }
    }

    /// The values of the whole rows.
    pub(crate) fn values(self) -> &'a [f32] {
        if let Self::Rows(values, width) = self { &values[..self.count() * width] } else { &[] }
    }
}
