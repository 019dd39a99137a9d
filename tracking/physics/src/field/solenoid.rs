//! The exact field of a current sheet on a cylinder of finite length.
//!
//! Each end of the coil contributes a complete elliptic integral in Bulirsch's general form
//! (Derby and Olbert, Am. J. Phys. 78, 229).

use std::f64::consts::FRAC_PI_2;

use gainsmith_files::{Invalid, Validate};
use nalgebra::{Vector2, Vector3};
use serde::{Deserialize, Serialize};

use super::sample::Sample;

/// A thin coil centred on the origin.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Solenoid {
    /// Bz at the centre in tesla.
    pub tesla: f64,
    /// The radius of the coil in mm.
    pub radius: f64,
    /// The length of the coil from end to end in mm.
    pub length: f64,
}

impl Default for Solenoid {
    fn default() -> Self {
        Self { tesla: 2.0, radius: 1200.0, length: 6000.0 }
    }
}

impl Validate for Solenoid {
    fn validate(&self) -> Result<(), Invalid> {
        Invalid::unless_in("tesla", self.tesla, -100.0..=100.0)?;
        Invalid::unless_in("radius", self.radius, 1.0..=1e5)?;
        Invalid::unless_in("length", self.length, 1.0..=1e6)
    }
}

impl Solenoid {
    /// The field (Br, Bz) at a point, in tesla.
    pub fn at(&self, r: f64, z: f64) -> Vector2<f64> {
        self.with_z_derivative(r, z).0
    }

    pub(super) fn sample(&self, position: &Vector3<f64>) -> Sample {
        let r = position.xy().norm();
        let (b, by_z) = self.with_z_derivative(r, position.z);
        // Off the winding, div B = 0 and curl B = 0 give the radial derivatives.
        let spread = if r > 1e-3 { b[0] / r } else { -0.5 * by_z[1] };
        let by_r = Vector2::new(-spread - by_z[1], by_z[0]);
        Sample::axial(position, b, by_r, by_z)
    }

    /// The field and its derivative along z. Moving along z is the same as moving a turn of wire
    /// from one end to the other, so the derivative is the field of two current loops.
    fn with_z_derivative(&self, r: f64, z: f64) -> (Vector2<f64>, Vector2<f64>) {
        let (a, half) = (self.radius, 0.5 * self.length);
        let gamma = (a - r) / (a + r);
        let end = |z: f64| {
            let far = (z * z + (a + r) * (a + r)).sqrt();
            // The floor keeps the field finite on the rim of the coil itself.
            let kc = ((z * z + (a - r) * (a - r)).sqrt() / far).max(1e-9);
            let integrands = [
                (1.0, 1.0, -1.0),
                (gamma * gamma, 1.0, gamma),
                (kc * kc, -1.0, 1.0),
                (kc * kc, a + r, a - r),
            ];
            let [radial, axial, loop_radial, loop_axial] = elliptic(kc, integrands);
            let sheet = Vector2::new(radial * a / far, axial * a * z / ((a + r) * far));
            (sheet, Vector2::new(z * loop_radial, loop_axial) * (a / (far * far * far)))
        };
        let (behind, ahead) = (end(z + half), end(z - half));
        let scale = self.tesla * a.hypot(half) / (std::f64::consts::PI * half);
        ((behind.0 - ahead.0) * scale, (behind.1 - ahead.1) * scale)
    }
}

/// For each (p, c, s), the integral over φ from 0 to π/2 of
/// (c cos²φ + s sin²φ) / ((cos²φ + p sin²φ) √(cos²φ + kc² sin²φ)).
///
/// All the integrals share one arithmetic-geometric mean, which doubles its digits at each turn.
fn elliptic<const N: usize>(kc: f64, integrands: [(f64, f64, f64); N]) -> [f64; N] {
    let mut terms = integrands.map(|(p, c, s)| {
        let root = p.sqrt().max(1e-12);
        (root, c, s / root)
    });
    let (mut arithmetic, mut geometric) = (1.0, kc);
    loop {
        let product = arithmetic * geometric;
        for (p, c, s) in &mut terms {
            let inverse = p.recip();
            (*p, *c, *s) =
                (*p + product * inverse, *c + *s * inverse, 2.0 * (*s + *c * product * inverse));
        }
        let unsettled = (arithmetic - geometric).abs() > 1e-7 * arithmetic;
        arithmetic += geometric;
        if !unsettled {
            return terms.map(|(p, c, s)| {
                FRAC_PI_2 * (s + c * arithmetic) / (arithmetic * (arithmetic + p))
            });
        }
        geometric = 2.0 * product.sqrt();
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    const POINTS: [[f64; 3]; 5] = [
        [0.0, 0.0, 0.0],
        [0.0, 0.0, 2500.0],
        [30.0, 40.0, 1000.0],
        [-700.0, 600.0, -2900.0],
        [1500.0, 0.0, 3300.0],
    ];

    /// The Biot–Savart integral over the winding, up to a constant factor.
    fn biot_savart(coil: &Solenoid, point: Vector3<f64>) -> Vector3<f64> {
        let (turns, pieces) = (3000, 200);
        let mut sum = Vector3::zeros();
        for turn in 0..turns {
            let z = coil.length * ((f64::from(turn) + 0.5) / f64::from(turns) - 0.5);
            for piece in 0..pieces {
                let (sin, cos) = (TAU * f64::from(piece) / f64::from(pieces)).sin_cos();
                let arm = point - Vector3::new(coil.radius * cos, coil.radius * sin, z);
                sum += Vector3::new(-sin, cos, 0.0).cross(&arm) / arm.norm().powi(3);
            }
        }
        sum
    }

    #[test]
    fn the_field_is_that_of_biot_and_savart() {
        let coil = Solenoid::default();
        let scale = coil.tesla / biot_savart(&coil, Vector3::zeros()).z;
        for point in POINTS.map(Vector3::from) {
            let difference = coil.sample(&point).value - biot_savart(&coil, point) * scale;
            assert!(difference.norm() < 1e-5, "{point}: {difference}");
        }
    }

    #[test]
    fn finite_differences_give_the_gradient_and_obey_maxwell() {
        let coil = Solenoid::default();
        for point in POINTS.map(Vector3::from) {
            let numerical = nalgebra::Matrix3::from_fn(|i, j| {
                let field = |shift| coil.sample(&(point + Vector3::ith(j, shift))).value[i];
                (field(0.1) - field(-0.1)) / 0.2
            });
            assert!((numerical - coil.sample(&point).gradient).norm() < 1e-9, "{point}");
            assert!(numerical.trace().abs() < 1e-9, "divergence at {point}");
            assert!((numerical - numerical.transpose()).norm() < 1e-9, "curl at {point}");
        }
    }

    #[test]
    fn the_field_is_finite_on_the_winding() {
        let coil = Solenoid::default();
        assert!(coil.at(coil.radius, 0.0).sum().is_finite());
        assert!(coil.at(coil.radius, coil.length / 2.0).sum().is_finite());
    }
}
