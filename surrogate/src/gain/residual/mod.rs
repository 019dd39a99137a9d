//! The residual encoding. The C++ twin is `residual.cuh`; `docs/arithmetic.md` derives it.
//!
//! K = E + B S⁻¹, where E is the 6×2 identity and B is P Hᵀ with its top block replaced by −V.
//! With sⱼ = √Sⱼⱼ, ρ = S₁₀/(s₀s₁) and bᵢⱼ = Bᵢⱼ/sⱼ, all that is left to invert is [[1, ρ], [ρ, 1]],
//! and the network does that. Signs and the order of the axes fold each row of b into (1, t).

mod density;
mod examples;
mod knots;

use gainsmith_physics::Matrix6;
use serde::{Deserialize, Serialize};

pub(crate) use self::examples::ResidualExamples;
use super::limits::are_comparable;
use crate::OUTPUTS;
use crate::ramp::Ramp;

/// The features are |ρ|, then t of rows 2 to 5.
pub(crate) const FEATURES: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Residual {
    pub domain: Domain,
    pub ramps: Vec<Ramp>,
}

/// The updates that the network is trained for. The closed form takes the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Domain {
    /// The limit on |ρ|.
    pub max_rho: f32,
    /// The limit on the factor by which a squared error of the outputs enters the squared error of K.
    pub max_amplification: f32,
    /// The limit on the factor by which a squared error of the outputs enters a filtered variance, relative to it.
    pub max_magnification: f32,
}

/// An update in units of the innovation's standard deviations.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Normalised {
    rho: f32,
    /// 1/sⱼ.
    r: [f32; 2],
    b: [[f32; 2]; 6],
    /// The diagonal of P.
    variances: [f32; 6],
}

/// A row of b with its larger element first.
struct Row {
    swapped: bool,
    major: f32,
    minor: f32,
}

impl Normalised {
    /// Gives `None` where f32 would not carry the gain.
    pub fn new(p: &Matrix6<f64>, [v00, v10, v11]: [f32; 3]) -> Option<Self> {
        let p = |row, column| p[(row, column)] as f32;
        if !(are_comparable(p(0, 0), v00) && are_comparable(p(1, 1), v11)) {
            return None;
        }
        let r = [(p(0, 0) + v00).sqrt().recip(), (p(1, 1) + v11).sqrt().recip()];
        let top = [[-v00, -v10], [-v10, -v11]];
        let b = std::array::from_fn(|i| {
            std::array::from_fn(|j| if i < 2 { top[i][j] } else { p(i, j) } * r[j])
        });
        let rho = (p(1, 0) + v10) * r[0] * r[1];
        Some(Self { rho, r, b, variances: std::array::from_fn(|i| p(i, i)) })
    }

    /// Whether |ρ| and the amplification are within bounds. NaN and infinities are not.
    pub fn is_inside(&self, domain: &Domain) -> bool {
        self.rho.abs() <= domain.max_rho && self.amplification() <= domain.max_amplification
    }

    fn amplification(&self) -> f32 {
        let squares = self.b.as_flattened().iter().fold(0.0, |sum, b| b.mul_add(*b, sum));
        self.rho * self.rho * squares * self.r[0].mul_add(self.r[0], self.r[1] * self.r[1])
    }

    pub fn features(&self) -> [f32; FEATURES] {
        let t = |i| {
            let Row { major, minor, .. } = self.row(i);
            let t = minor * major.abs().max(1e-30).recip();
            if (major < 0.0) == (self.rho < 0.0) { t } else { -t }
        };
        [self.rho.abs(), t(2), t(3), t(4), t(5)]
    }

    /// K, affine in the network's outputs `y`.
    pub fn gain(&self, y: &[f32; OUTPUTS]) -> [[f32; 2]; 6] {
        let (k, r) = (self.weights(y), self.r);
        let element =
            |i: usize, j: usize| if i == j { k[i][j].mul_add(r[j], 1.0) } else { k[i][j] * r[j] };
        std::array::from_fn(|i| std::array::from_fn(|j| element(i, j)))
    }

    /// Whether the filter can bear an error in `y`. A filtered variance is estimated by Joseph's
    /// form with this very gain, which needs no inverse and is wrong only in second order.
    pub fn is_benign(&self, y: &[f32; OUTPUTS], domain: &Domain) -> bool {
        let k = self.weights(y);
        (2..6).all(|i| {
            let term =
                |j: usize| self.b[i][j].mul_add(-2.0, self.rho.mul_add(k[i][1 - j], k[i][j]));
            let filtered = k[i][1].mul_add(term(1), k[i][0].mul_add(term(0), self.variances[i]));
            let lever = self.row(i).major * self.rho;
            lever * lever <= domain.max_magnification * filtered
        })
    }

    /// b [[1, ρ], [ρ, 1]]⁻¹. Rows 2 to 5 have two outputs each. The first four outputs are those
    /// of the rows (1, 0) and (0, 1), of which the top rows of b are sums.
    fn weights(&self, y: &[f32; OUTPUTS]) -> [[f32; 2]; 6] {
        let (rho, size) = (self.rho, self.rho.abs());
        std::array::from_fn(|i| {
            if i < 2 {
                let b = self.b[i];
                return [0, 1].map(|j| {
                    (b[1 - j] * rho).mul_add(y[3 - 2 * j], (b[j] * size).mul_add(y[2 * j], b[j]))
                });
            }
            let Row { swapped, major, minor } = self.row(i);
            let along = (major * size).mul_add(y[2 * i], major);
            let across = (major * rho).mul_add(y[2 * i + 1], minor);
            if swapped { [across, along] } else { [along, across] }
        })
    }

    fn row(&self, i: usize) -> Row {
        let [first, second] = self.b[i];
        let swapped = second.abs() > first.abs();
        let (major, minor) = if swapped { (second, first) } else { (first, second) };
        Row { swapped, major, minor }
    }
}

/// The outputs that would give the exact gain. This is the training target, and no part of a model.
fn targets(features: &[f32; FEATURES]) -> [f32; OUTPUTS] {
    let rho = features[0];
    let inverse = (1.0 - rho * rho).recip();
    std::array::from_fn(|output| {
        let t = if output < 4 { 0.0 } else { features[output / 2 - 1] };
        inverse * if output % 2 == 0 { rho - t } else { rho * t - 1.0 }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gain::tests::assert_exact_on_random_updates;

    const DOMAIN: Domain =
        Domain { max_rho: 0.9, max_amplification: 1e3, max_magnification: 500.0 };

    #[test]
    fn the_targets_decode_to_the_exact_gain_also_for_a_correlated_v() {
        assert_exact_on_random_updates(|p, v| {
            let update = Normalised::new(p, v).unwrap();
            update.gain(&targets(&update.features()))
        });
    }

    #[test]
    fn an_update_that_all_but_fixes_a_parameter_is_not_benign() {
        let benign = |left_over: f64| {
            let mut p = Matrix6::identity();
            (p[(1, 0)], p[(2, 0)], p[(2, 1)], p[(2, 2)]) = (0.5, 1.0, 0.5, 1.0 + left_over);
            let update = Normalised::new(&p, [1e-6, 0.0, 1e-6]).unwrap();
            assert!(update.is_inside(&DOMAIN));
            update.is_benign(&targets(&update.features()), &DOMAIN)
        };
        // The magnification is 0.5² over what is left of the variance.
        assert!(benign(0.25 / 450.0) && !benign(0.25 / 550.0));
    }

    #[test]
    fn a_number_that_is_not_finite_is_outside() {
        for position in [(0, 0), (1, 0), (1, 1), (2, 0), (5, 1)] {
            for value in [f64::NAN, f64::INFINITY] {
                let mut p = Matrix6::identity();
                p[position] = value;
                let update = Normalised::new(&p, [1.0, 0.0, 1.0]);
                assert!(!update.is_some_and(|update| update.is_inside(&DOMAIN)));
            }
        }
    }
}
