//! How a real feature becomes an 8-bit input. The C++ twin is `ramp.cuh`.

use serde::{Deserialize, Serialize};

/// An input that climbs from code 0 to code 255 over an interval of one feature. Several ramps
/// end to end carry a feature with more than eight bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ramp {
    pub feature: usize,
    pub scale: f32,
    /// The offset includes the half that makes truncation round.
    pub offset: f32,
}

impl Ramp {
    /// An interval too short for f32 gives the constant 0.
    pub fn new(feature: usize, low: f64, high: f64) -> Self {
        let scale = Some(255.0 / (high - low))
            .filter(|scale| (0.0..1e30).contains(scale) && (low * scale).abs() < 1e7);
        let scale = scale.unwrap_or(0.0);
        Self { feature, scale: scale as f32, offset: (0.5 - low * scale) as f32 }
    }

    /// `count` ramps of equal width, end to end over a range.
    pub fn evenly(
        feature: usize,
        [low, high]: [f64; 2],
        count: usize,
    ) -> impl Iterator<Item = Self> {
        let knot = move |k: usize| low + (high - low) * k as f64 / count as f64;
        (0..count).map(move |k| Self::new(feature, knot(k), knot(k + 1)))
    }

    /// The code of the ramp's feature. The cast truncates and saturates.
    #[inline]
    pub fn code(&self, features: &[f32]) -> u8 {
        // Without the instruction, `mul_add` is a slow call. Rounding twice gives the same, unless the first
        // rounding ends halfway between two floats.
        let x = features[self.feature];
        let wide = f64::from(x) * f64::from(self.scale) + f64::from(self.offset);
        let is_halfway = wide.to_bits() % (1 << 29) == 1 << 28;
        (if is_halfway { x.mul_add(self.scale, self.offset) } else { wide as f32 }) as u8
    }

    /// The code before it is rounded.
    pub fn level(&self, features: &[f32]) -> f64 {
        let [x, scale, offset] = [features[self.feature], self.scale, self.offset].map(f64::from);
        (x * scale + offset - 0.5).clamp(0.0, 255.0)
    }

    pub fn is_valid(&self, features: usize) -> bool {
        self.feature < features && self.scale.is_finite() && self.offset.is_finite()
    }
}

/// For 1 to `most` ramps: the least loss, and the bins at which they begin and end. A ramp adds its squared
/// width times the costs of its bins.
pub(crate) fn best_cuts(costs: &[f64], most: usize) -> Vec<(f64, Vec<usize>)> {
    let piece =
        |from: usize, to: usize| ((to - from) as f64).powi(2) * costs[from..to].iter().sum::<f64>();
    // The best way to cover each prefix of the bins with the current number of pieces.
    let mut prefixes: Vec<_> = (0..=costs.len()).map(|to| (piece(0, to), vec![0, to])).collect();
    let mut plans = vec![prefixes[costs.len()].clone()];
    while plans.len() < most {
        let extend = |to: usize| {
            let loss = |from: usize| prefixes[from].0 + piece(from, to);
            let from = (0..=to).min_by(|&a, &b| loss(a).total_cmp(&loss(b))).unwrap_or(0);
            (loss(from), [&prefixes[from].1[..], &[to]].concat())
        };
        prefixes = (0..=costs.len()).map(extend).collect();
        plans.push(prefixes[costs.len()].clone());
    }
    plans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_round_up_and_the_ends_saturate() {
        let codes = [-9.0, -0.5, 0.49, 0.5, 1.5, 2.5, 255.0, 1e30]
            .map(|x| Ramp::new(0, 0.0, 255.0).code(&[x]));
        assert_eq!(codes, [0, 0, 0, 1, 2, 3, 255, 255]);
    }

    #[test]
    fn pieces_are_even_for_an_even_cost_and_short_where_it_is_high() {
        assert_eq!(best_cuts(&[1.0; 12], 3)[2].1, [0, 4, 8, 12]);
        assert_eq!(best_cuts(&[1.0, 1.0, 1.0, 1.0, 1.0, 99.0], 2)[1].1, [0, 5, 6]);
    }

    #[test]
    fn a_sum_just_short_of_halfway_is_rounded_once() {
        // 200 − 2⁻¹⁶ + (1 − 2⁻⁴⁶)·2⁻¹⁷ lies just below the middle between 200 and the float before it.
        let (step, offset) = (f32::EPSILON, 200_f32.next_down());
        let ramp = Ramp { feature: 0, scale: (1.0 - step) / 131_072.0, offset };
        assert_eq!(ramp.code(&[1.0 + step]), 199);
    }

    #[test]
    fn a_constant_feature_gives_a_constant_code() {
        assert_eq!(Ramp::new(0, 2.0, 2.0).code(&[2.0]), 0);
    }
}
