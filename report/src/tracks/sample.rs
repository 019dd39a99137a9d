//! A distribution in bounded memory, whose parts can be joined in any order.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Fewer values have no width.
const FEWEST: u64 = 30;
const DROPPED_BITS: u32 = 13;

/// Values of either sign, each to one part in a thousand.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Sample(BTreeMap<i32, u64>);

impl Sample {
    pub fn add(&mut self, value: f64) {
        let size = ((value as f32).abs().to_bits() >> DROPPED_BITS) as i32;
        *self.0.entry(if value < 0.0 { -size } else { size }).or_default() += 1;
    }

    pub fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, count)| *self.0.entry(key).or_default() += count);
    }

    pub fn count(&self) -> u64 {
        self.0.values().sum()
    }

    /// The value that this share of the sample lies below.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let (below, mut reached) = (share * self.count() as f64, 0);
        let (key, _) = self.0.iter().find(|&(_, more)| {
            reached += more;
            reached as f64 > below
        })?;
        let size = f32::from_bits(key.unsigned_abs() << DROPPED_BITS);
        Some(f64::from(size).copysign(f64::from(*key)))
    }

    /// The median, and the standard deviation of a Gaussian with the same quartiles.
    pub fn core(&self) -> Option<[f64; 2]> {
        let median = self.quantile(0.5).filter(|_| self.count() >= FEWEST)?;
        Some([median, (self.quantile(0.75)? - self.quantile(0.25)?) / 1.349])
    }
}
