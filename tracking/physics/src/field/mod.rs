//! Magnetic fields. Files and constructors speak tesla; the stepper reads native units.

mod dipole;
mod file;
mod map;
mod solenoid;

pub use dipole::Dipole;
pub use file::{Axis, MapOptions, Unit};
pub use map::FieldMap;
use nalgebra::{Matrix3, Vector2, Vector3};
pub use solenoid::Solenoid;

use crate::units::TESLA;

/// A static magnetic field.
#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    /// The same everywhere, in tesla.
    Uniform(Vector3<f64>),
    /// A thin coil of finite length around the z axis.
    Solenoid(Solenoid),
    /// Interpolated on a grid.
    Map(FieldMap),
}

/// A field and its gradient ∂Bᵢ/∂xⱼ at one point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub value: Vector3<f64>,
    pub gradient: Matrix3<f64>,
}

impl Field {
    /// A uniform field along z.
    pub fn along_z(tesla: f64) -> Self {
        Self::Uniform(Vector3::z() * tesla)
    }

    /// In tesla. `None` outside a map.
    pub fn at(&self, position: &Vector3<f64>) -> Option<Vector3<f64>> {
        self.sample(position).map(|sample| sample.value / TESLA)
    }

    /// The field in native units.
    #[inline]
    pub(crate) fn sample(&self, position: &Vector3<f64>) -> Option<Sample> {
        let Sample { value, gradient } = match self {
            Self::Uniform(value) => Sample { value: *value, gradient: Matrix3::zeros() },
            Self::Solenoid(solenoid) => solenoid.sample(position),
            Self::Map(map) => map.sample(position)?,
        };
        Some(Sample { value: value * TESLA, gradient: gradient * TESLA })
    }
}

impl Sample {
    /// A field with axial symmetry in Cartesian form, from (Br, Bz) and their derivatives.
    fn axial(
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
