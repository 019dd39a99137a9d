//! Seeded networks and codes that are harder than any that training gives.

use gainsmith_quantize::{IntLayer, IntNetwork};

/// The SplitMix64 generator, whose numbers no new version of a library can change.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % end as u64) as usize
    }

    /// A row of `count` bytes: uniform, or of these extremes only, or one extreme throughout.
    fn bytes(&mut self, count: usize, extremes: [u8; 3]) -> Vec<u8> {
        match self.below(8) {
            0 => vec![extremes[self.below(3)]; count],
            1 | 2 => (0..count).map(|_| extremes[self.below(3)]).collect(),
            _ => (0..count).map(|_| self.below(256) as u8).collect(),
        }
    }

    pub fn codes(&mut self, rows: usize, inputs: usize) -> Vec<u8> {
        (0..rows).flat_map(|_| self.bytes(inputs, [0, 255, 255])).collect()
    }

    /// `widths` are those of the inputs, the hidden layers and the outputs.
    pub fn network(&mut self, widths: &[usize]) -> IntNetwork {
        let mut layers: Vec<_> = widths.windows(2).map(|w| self.layer(w[0], w[1])).collect();
        let last = layers.last_mut().expect("a layer");
        let scale = |_| (self.below(2000) as f32 - 999.5) / 3e5;
        let scales = last.shifts.drain(..).map(scale).collect();
        IntNetwork::new(layers, scales).expect("a network within the limits")
    }

    /// Most neurons are centred and scaled to stay inside 0..=255, so that an error in one layer
    /// reaches the outputs. One in eight has any shift, and perhaps the largest bias allowed.
    fn layer(&mut self, inputs: usize, neurons: usize) -> IntLayer {
        let mut layer = IntLayer { weights: vec![], biases: vec![], shifts: vec![] };
        for _ in 0..neurons {
            let row = self.bytes(inputs, [0, 127, 128]).into_iter().map(u8::cast_signed);
            let sum = |term: fn(i32) -> i32| row.clone().map(|w| term(w.into())).sum::<i32>();
            let (bias, shift) = if self.below(8) == 0 {
                let room = i32::MAX - 255 * sum(i32::abs);
                ([-room, 0, room][self.below(3)], self.below(32) as u32)
            } else {
                let shift = (sum(|w| w * w).isqrt() + 1).ilog2();
                (((self.below(256) as i32) << shift) - 128 * sum(|w| w), shift)
            };
            layer.weights.extend(row);
            layer.biases.push(bias);
            layer.shifts.push(shift as u8);
        }
        layer
    }
}
