//! One layer of an integer network.

/// One layer of INT8 weights and INT32 biases.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntLayer {
    /// The weights, with a row for each neuron.
    pub weights: Vec<i8>,
    /// A bias for each neuron. In a hidden layer it includes the half that makes the shift round.
    pub biases: Vec<i32>,
    /// Each hidden neuron's scale, as a right shift below 32. The output layer has none.
    pub shifts: Vec<u8>,
}

impl IntLayer {
    /// The number of neurons.
    pub fn outputs(&self) -> usize {
        self.biases.len()
    }

    /// The number of weights of each neuron.
    pub fn inputs(&self) -> usize {
        self.weights.len().checked_div(self.outputs()).unwrap_or(0)
    }

    /// Each neuron's weights.
    pub fn rows(&self) -> impl Iterator<Item = &[i8]> {
        self.weights.chunks_exact(self.inputs().max(1))
    }

    /// A bound on every accumulator for every input, and on every partial sum in any order.
    pub fn accumulator_bound(&self) -> u64 {
        let reach = |row: &[i8]| 255 * row.iter().map(|w| u64::from(w.unsigned_abs())).sum::<u64>();
        let bound = |(row, bias): (&[i8], &i32)| reach(row) + u64::from(bias.unsigned_abs());
        self.rows().zip(&self.biases).map(bound).max().unwrap_or(0)
    }

    pub(crate) fn sums<'a>(&'a self, codes: &'a [u8]) -> impl Iterator<Item = i32> + 'a {
        let dot = move |row: &[i8]| {
            row.iter().zip(codes).map(|(&w, &c)| i32::from(w) * i32::from(c)).sum::<i32>()
        };
        self.rows().zip(&self.biases).map(move |(row, bias)| bias + dot(row))
    }
}

/// A hidden accumulator as the next layer's code: shifted right, rounding down, and clamped to
/// 0..=255. The lower clamp is the ReLU.
#[inline]
pub fn requantize(accumulator: i32, shift: u8) -> u8 {
    (accumulator >> shift).clamp(0, 255) as u8
}
