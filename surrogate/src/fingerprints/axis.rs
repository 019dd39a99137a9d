//! How one input is cut into cells: evenly in the core of its values, and by octaves in the tails.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::digits::{Digits, decade};

/// The bits of a float's mantissa, past which no cell is split.
pub(super) const MOST_BITS: u32 = f32::MANTISSA_DIGITS - 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Axis {
    /// The input's position in a row.
    pub position: usize,
    /// The core is 2 to this power wide on either side of the centre.
    exponent: i32,
    /// The centre, in units of the core's width.
    centre: i32,
    /// Each half of the core, and each octave beyond it, has 2 to this power cells.
    bits: u32,
    /// The digits that suffice to write each training value.
    digits: Digits,
}

/// Some of an axis's cells.
pub(super) enum Cells {
    Between(Range<i64>),
    Listed(Vec<i64>),
}

impl Cells {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = i64> {
        let count = match self {
            Self::Between(range) => (range.end - range.start) as usize,
            Self::Listed(all) => all.len(),
        };
        (0..count).map(move |at| match self {
            Self::Between(range) => range.start + at as i64,
            Self::Listed(all) => all[at],
        })
    }
}

impl Axis {
    /// An axis for values with these digits, of which the `sample` is not empty. It has one cell to an octave.
    pub fn new(position: usize, mut sample: Vec<f64>, digits: Digits) -> Self {
        let median = |values: &mut Vec<f64>| {
            values.sort_by(f64::total_cmp);
            values.get(values.len() / 2).copied()
        };
        let centre = f64::from(single(median(&mut sample).unwrap_or(0.0)));
        let distances = sample.iter().map(|&value| (f64::from(single(value)) - centre).abs());
        let width = median(&mut distances.filter(|&distance| distance > 0.0).collect());
        let width = width.unwrap_or(centre.abs().max(1.0));
        let exponent = width.log2().ceil().clamp(-126.0, 128.0) as i32;
        let centre = (centre / 2_f64.powi(exponent)).round() as i32;
        Self { position, exponent, centre, bits: 0, digits }
    }

    /// The axis with this many bits, or with fewer if its cells would be narrower than the step of a float.
    pub fn with_bits(self, bits: u32) -> Self {
        let offset = self.centre.unsigned_abs().checked_ilog2().unwrap_or(0);
        Self { bits: bits.min(MOST_BITS.saturating_sub(offset)), ..self }
    }

    pub fn is_valid(&self) -> bool {
        self.bits <= MOST_BITS && (-126..=128).contains(&self.exponent)
    }

    /// The cell of a value. It rises with the value, and is the same on every machine. Stored models depend on it.
    pub fn cell(&self, value: f64) -> i64 {
        let per_width = f64::from_bits(((1023 - self.exponent) as u64) << 52);
        let place = f64::from(single(value)) * per_width - f64::from(self.centre);
        let steps = (((1.0 + place.abs()).to_bits() - 1_f64.to_bits()) >> (52 - self.bits)) as i64;
        if place < 0.0 { !steps } else { steps }
    }

    /// The cells of all training values that a value with these digits can stand for. `None` if they are more
    /// than `most`.
    pub fn cells_near(&self, value: f64, digits: Digits, most: usize) -> Option<Cells> {
        let rounding = digits.rounding(decade(value)).max(self.digits.rounding(decade(value)));
        let slack = 1.01 * rounding + value.abs() * f64::from(f32::EPSILON);
        let ends = [value - slack, value + slack];
        let [first, last] = ends.map(|end| self.cell(end));
        if first == last && self.digits == Digits::ALL {
            return Some(Cells::Between(first..last + 1));
        }
        // Training values that have few digits lie on a grid, whose points can be fewer than the cells.
        let step = self.digits.last_place(decade((value.abs() - slack).max(0.0)));
        let [low, high] = [(ends[0] / step).ceil(), (ends[1] / step).floor()];
        let (points, cells) = (high - low + 1.0, (last - first + 1) as f64);
        if points.min(cells) > most as f64 {
            return None;
        }
        if points < cells {
            let point = |k: usize| self.cell((low + k as f64) * step);
            let mut cells = Vec::from_iter((0..points as usize).map(point));
            cells.dedup();
            return Some(Cells::Listed(cells));
        }
        Some(Cells::Between(first..last + 1))
    }
}

/// A value as a model reads it. Adding zero makes −0 and 0 the same.
pub(super) fn single(value: f64) -> f32 {
    (value as f32).clamp(f32::MIN, f32::MAX) + 0.0
}
