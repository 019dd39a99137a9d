//! The compact encoding. The C++ twin is `compact.cuh`; `docs/arithmetic.md` derives it.
//!
//! K = E + B S⁻¹ as in the residual encoding. S⁻¹ is the factor 1 + ρ²y times a matrix that needs no
//! inverse, and the network gives nothing but y = 1/(1 − ρ²).

mod examples;

use gainsmith_physics::Matrix6;
use serde::{Deserialize, Serialize};

pub(crate) use self::examples::CompactExamples;
use super::limits::are_comparable;
use crate::ramp::Ramp;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Compact {
    pub max_rho_squared: f32,
    /// The limit on the factor by which a squared error of y enters a filtered variance, relative to that variance.
    pub max_magnification: f32,
    pub ramps: Vec<Ramp>,
}

/// An update in floats. A symmetric 2×2 matrix is held as its elements 00, 10 and 11.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Innovation {
    pub rho_squared: f32,
    s: [f32; 3],
    /// 1/S₀₀ and 1/S₁₁.
    scale: [f32; 2],
    b: [[f32; 2]; 6],
    /// The diagonal of P.
    variances: [f32; 6],
    max_magnification: f32,
}

impl Compact {
    /// The update in floats, or `None` outside those limits that need no output.
    pub fn innovation(&self, p: &Matrix6<f64>, v: [f32; 3]) -> Option<Innovation> {
        let p = |row, column| p[(row, column)] as f32;
        let s = [p(0, 0) + v[0], p(1, 0) + v[1], p(1, 1) + v[2]];
        let scale = [s[0].recip(), s[2].recip()];
        let rho_squared = s[1] * scale[0] * (s[1] * scale[1]);
        let is_inside = are_comparable(p(0, 0), v[0])
            && are_comparable(p(1, 1), v[2])
            && rho_squared <= self.max_rho_squared;
        is_inside.then(|| Innovation {
            rho_squared,
            s,
            scale,
            b: std::array::from_fn(|i| if i < 2 { [-v[i], -v[i + 1]] } else { [p(i, 0), p(i, 1)] }),
            variances: std::array::from_fn(|i| p(i, i)),
            max_magnification: self.max_magnification,
        })
    }
}

impl Innovation {
    /// K, which is affine in y.
    pub fn gain(&self, y: f32) -> [[f32; 2]; 6] {
        let w = self.inverse(y);
        std::array::from_fn(|i| {
            let [b0, b1] = self.b[i];
            [0, 1].map(|j| b0.mul_add(w[j], b1.mul_add(w[j + 1], f32::from(i == j))))
        })
    }

    /// Whether the filter can bear an error in y. A filtered variance is estimated by Joseph's form.
    pub fn is_benign(&self, y: f32) -> bool {
        let (gain, s, lever) = (self.gain(y), self.s, self.rho_squared * self.rho_squared);
        (2..6).all(|i| {
            let ([k0, k1], [b0, b1], variance) = (gain[i], self.b[i], self.variances[i]);
            let first = k1.mul_add(s[1], -b0).mul_add(2.0, k0 * s[0]);
            let filtered = k1.mul_add(b1.mul_add(-2.0, k1 * s[2]), k0.mul_add(first, variance));
            lever * variance <= self.max_magnification * filtered && filtered <= 1e30
        })
    }

    /// What the header's `weight` gives.
    pub fn weight(&self, y: f32) -> Option<[f32; 3]> {
        let ([[v00, v10], [_, v11], ..], scale) = (self.b.map(|row| row.map(|b| -b)), self.scale);
        let (left, shared) = ([v00 * scale[0], v11 * scale[1]], v10 * scale[0] * (v10 * scale[1]));
        let lever = self.rho_squared * self.rho_squared;
        let is_benign = left.iter().all(|left| lever <= self.max_magnification * left);
        (is_benign && shared + shared <= left[0] * left[1]).then(|| self.inverse(y))
    }

    fn inverse(&self, y: f32) -> [f32; 3] {
        let [w0, w2] = self.scale.map(|scale| self.rho_squared.mul_add(y, 1.0) * scale);
        [w0, -(self.s[1] * self.scale[0]) * w2, w2]
    }
}

/// The output that would give the exact gain. This is the training target, and no part of a model.
fn target(rho_squared: f32) -> f32 {
    (1.0 - rho_squared).recip()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gain::tests::assert_exact_on_random_updates;

    const LIMITS: Compact =
        Compact { max_rho_squared: 0.99, max_magnification: 500.0, ramps: Vec::new() };

    #[test]
    fn the_target_decodes_to_the_exact_gain_also_for_a_correlated_v() {
        assert_exact_on_random_updates(|p, v| {
            let update = LIMITS.innovation(p, v).unwrap();
            update.gain(target(update.rho_squared))
        });
    }

    #[test]
    fn an_update_that_all_but_fixes_a_parameter_is_not_benign() {
        let benign = |left_over: f64| {
            let mut p = Matrix6::identity();
            (p[(1, 0)], p[(2, 0)], p[(2, 1)], p[(2, 2)]) = (0.5, 1.0, 0.5, 1.0 + left_over);
            let update = LIMITS.innovation(&p, [1e-9, 0.0, 1e-9]).unwrap();
            update.is_benign(target(update.rho_squared))
        };
        // The magnification is 0.5⁴ over what is left of the variance.
        assert!(benign(0.0625 / 450.0) && !benign(0.0625 / 550.0));
    }
}
