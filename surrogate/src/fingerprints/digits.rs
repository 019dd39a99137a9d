//! How finely a number is written, and so how far saving it can have moved it.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

/// The decimal digits that a float holds.
const FLOAT_DIGITS: i32 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Digits {
    significant: i32,
    decimals: i32,
}

impl Digits {
    const NONE: Self = Self { significant: 0, decimals: i32::MIN };
    /// These digits suffice for any double.
    const ALL: Self = Self { significant: 17, decimals: 340 };
    /// A round number such as 0.5 has lost no more than these digits would lose.
    const FEWEST: Self = Self { significant: 3, decimals: 2 };

    /// The digits of the shortest text that reads back as this number, or as the float that it came from.
    pub fn of(value: f64) -> Self {
        let mut text = String::with_capacity(24);
        let _ = match value.abs() {
            size if f64::from(size as f32) == size => write!(text, "{:e}", size as f32),
            size => write!(text, "{size:e}"),
        };
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let significant = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
        Self { significant, decimals: significant - 1 - exponent.parse().unwrap_or(0) }
    }

    /// The digits that suffice to write each of these numbers.
    pub fn of_row(row: &[f64]) -> Self {
        row.iter().copied().map(Self::of).fold(Self::NONE, Self::finer)
    }

    /// At least the digits that it takes to write each of these numbers. It stops at the first that has more digits
    /// than a float.
    pub fn of_column(values: impl Iterator<Item = f64>) -> Self {
        let finer = |most: Self, next| {
            Some(most.finer(next)).filter(|both| both.significant <= FLOAT_DIGITS)
        };
        values.map(Self::of).try_fold(Self::NONE, finer).unwrap_or(Self::ALL)
    }

    fn finer(self, other: Self) -> Self {
        let significant = self.significant.max(other.significant);
        Self { significant, decimals: self.decimals.max(other.decimals) }
    }

    /// The unit of the last digit of a number of this size.
    pub fn last_place(self, value: f64) -> f64 {
        let decade = value.abs().log10().floor().max(-99.0);
        10_f64.powf((decade + 1.0 - f64::from(self.significant)).max(-f64::from(self.decimals)))
    }

    /// How far writing a number with these digits can have moved it.
    pub fn rounding(self, value: f64) -> f64 {
        0.5 * self.last_place(value).min(Self::FEWEST.last_place(value))
    }
}
