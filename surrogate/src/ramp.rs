//! How a real feature becomes an 8-bit input. The C++ twin is `ramp.cuh`.

use serde::{Deserialize, Serialize};

/// An input that climbs from code 0 to code 255 over an interval of one feature. Several ramps
/// end to end carry a feature with more than eight bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ramp {
    pub feature: usize,
    pub scale: f32,
    /// Includes the half that makes truncation round.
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

    /// The cast truncates and saturates.
    pub fn code(&self, features: &[f32]) -> u8 {
        features[self.feature].mul_add(self.scale, self.offset) as u8
    }

    pub fn is_valid(&self, features: usize) -> bool {
        self.feature < features && self.scale.is_finite() && self.offset.is_finite()
    }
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
    fn a_constant_feature_gives_a_constant_code() {
        assert_eq!(Ramp::new(0, 2.0, 2.0).code(&[2.0]), 0);
    }
}
