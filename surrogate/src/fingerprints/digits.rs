//! How finely a number is written, and so how far saving it can have moved it.

use std::f64::consts::LOG10_2;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// The decimal digits that a float holds.
const FLOAT_DIGITS: i32 = 7;
/// Ten to this power is infinite in a double, and its reciprocal is zero.
const MOST_POWER: i32 = 330;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Digits {
    significant: i32,
    decimals: i32,
}

impl Digits {
    const NONE: Self = Self { significant: 0, decimals: i32::MIN };
    /// These digits suffice for any double.
    pub const ALL: Self = Self { significant: 17, decimals: 340 };
    /// A round number such as 0.5 has lost no more than these digits would lose.
    const FEWEST: Self = Self { significant: 3, decimals: 2 };

    /// The digits of the shortest text that reads back as this number, or as the float that it came from.
    pub fn of(value: f64) -> Self {
        let (size, mut buffer) = (value.abs(), zmij::Buffer::new());
        let text = if f64::from(size as f32) == size {
            buffer.format(size as f32)
        } else {
            buffer.format(size)
        };
        let (mantissa, exponent) = text
            .split_once('e')
            .map_or((text, 0), |(all, power)| (all, power.parse().unwrap_or(0)));
        // The power of ten of each digit that is not zero.
        let point = mantissa.bytes().position(|byte| byte == b'.').unwrap_or(mantissa.len()) as i32;
        let power = |at: usize| exponent + point - at as i32 - i32::from((at as i32) < point);
        let counts = |byte: u8| (b'1'..=b'9').contains(&byte);
        let [first, last] = [mantissa.bytes().position(counts), mantissa.bytes().rposition(counts)]
            .map(|at| at.map_or(0, power));
        Self { significant: first - last + 1, decimals: -last }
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

    /// The unit of the last digit of a number in this [decade].
    pub fn last_place(self, decade: i32) -> f64 {
        power_of_ten(
            (decade + 1).saturating_sub(self.significant).max(self.decimals.saturating_neg()),
        )
    }

    /// How far writing a number in this decade with these digits can have moved it.
    pub fn rounding(self, decade: i32) -> f64 {
        0.5 * self.last_place(decade).min(Self::FEWEST.last_place(decade))
    }
}

/// The power of ten of a number's first digit, but at least −99.
pub(super) fn decade(value: f64) -> i32 {
    // A binary exponent leaves two decades to choose from.
    let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
    let lower = (f64::from(exponent) * LOG10_2 + 400.0) as i32 - 400;
    (lower + i32::from(value.abs() >= power_of_ten(lower + 1))).max(-99)
}

fn power_of_ten(power: i32) -> f64 {
    static ALL: LazyLock<[f64; 2 * MOST_POWER as usize + 1]> =
        LazyLock::new(|| std::array::from_fn(|at| 10_f64.powf(at as f64 - f64::from(MOST_POWER))));
    ALL[(power.clamp(-MOST_POWER, MOST_POWER) + MOST_POWER) as usize]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digits_and_the_decade_are_those_of_the_shortest_text() {
        let scattered =
            (1..0x7f00_0000).step_by(999_331).map(|bits| f64::from(f32::from_bits(bits)));
        for value in scattered.chain([0.0, 1.0, -0.5, 1200.0, 0.001, 0.1 + 0.2, 12.25, 1e21, 3e-7])
        {
            let is_float = f64::from(value as f32) == value;
            let text = if is_float { format!("{:e}", value as f32) } else { format!("{value:e}") };
            let (mantissa, exponent) = text.split_once('e').unwrap();
            let significant = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
            let decimals = significant - 1 - exponent.parse::<i32>().unwrap();
            assert_eq!(Digits::of(value), Digits { significant, decimals }, "{text}");
            assert_eq!(f64::from(decade(value)), value.abs().log10().floor().max(-99.0), "{text}");
        }
    }
}
