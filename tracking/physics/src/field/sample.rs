//! The field at one point, with its gradient.

use nalgebra::{Matrix3, Vector2, Vector3};

/// A field and its gradient ∂Bᵢ/∂xⱼ at one point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub value: Vector3<f64>,
    pub gradient: Matrix3<f64>,
}

impl Sample {
    /// A field with axial symmetry in Cartesian form, from (Br, Bz) and their derivatives.
    pub(crate) fn axial(
        position: &Vector3<f64>,
        b: Vector2<f64>,
        by_r: Vector2<f64>,
        by_z: Vector2<f64>,
    ) -> Self {
        let r = position.xy().norm();
        // On the axis any radial direction serves, and Br/r tends to ∂Br/∂r.
        let (radial, spread) = if r > 1e-9 {
            (Vector3::new(position.x / r, position.y / r, 0.0), b[0] / r)
        } else {
            (Vector3::x(), by_r[0])
        };
        let tangential = Vector3::z().cross(&radial);
        let cartesian = |rz: Vector2<f64>| radial * rz[0] + Vector3::z() * rz[1];
        let gradient = cartesian(by_r) * radial.transpose()
            + cartesian(by_z) * Vector3::z().transpose()
            + tangential * (tangential.transpose() * spread);
        Self { value: cartesian(b), gradient }
    }
}
