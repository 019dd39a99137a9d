//! Counts a row that is repeated as one row of greater weight, so that copies make no sample larger.

use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;
use foldhash::quality::FixedState;

/// So many different rows are remembered, and memory does not grow past them. A sample that has more is not small.
const REMEMBERED: usize = 1 << 15;

#[derive(Clone, Default)]
pub(crate) struct Repeats {
    weights: HashMap<u64, f64>,
    sum: f64,
    squares: f64,
    /// The number of rows that repeat a remembered one.
    pub count: usize,
}

impl Repeats {
    /// Takes in a row, and returns what it adds to the sum of the squared weights.
    pub fn add(&mut self, key: u64, weight: f64) -> f64 {
        let before = match self.weights.get_mut(&key) {
            Some(total) => {
                self.count += 1;
                std::mem::replace(total, *total + weight)
            }
            None => {
                let has_room = self.weights.len() < REMEMBERED;
                self.weights.extend(has_room.then_some((key, weight)));
                0.0
            }
        };
        let square = weight * (weight + 2.0 * before);
        (self.sum, self.squares) = (self.sum + weight, self.squares + square);
        square
    }

    /// The number of different rows of equal weight that would tell as much.
    pub fn effective(&self) -> usize {
        (self.sum * self.sum / self.squares).round() as usize
    }
}

/// A hash of a row, which is equal for rows that are equal in single precision.
pub(crate) fn key<'a>(numbers: impl IntoIterator<Item = &'a f64>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    numbers.into_iter().for_each(|&number| hasher.write_u32((number as f32 + 0.0).to_bits()));
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_add_nothing_and_one_row_that_is_most_of_a_sample_leaves_little() {
        let effective = |keys: &mut dyn Iterator<Item = u64>| {
            let mut repeats = Repeats::default();
            keys.for_each(|key| _ = repeats.add(key, 1.0));
            (repeats.effective(), repeats.count)
        };
        assert_eq!(effective(&mut (0..100_000)), (100_000, 0));
        assert_eq!(effective(&mut (0..6000).map(|k| k % 30)), (30, 5970));
        assert_eq!(effective(&mut (0..6000).map(|k| k.min(30))), (1, 5969));
        assert_eq!(effective(&mut (0..0)), (0, 0));
    }
}
