//! Magnetic fields. Files and constructors use tesla; the stepper reads native units.

mod dipole;
mod file;
mod map;
mod sample;
mod solenoid;

use nalgebra::{Matrix3, Vector3};

pub use self::dipole::Dipole;
pub use self::file::{Axis, MapOptions, Unit};
pub use self::map::FieldMap;
pub(crate) use self::sample::Sample;
pub use self::solenoid::Solenoid;
use crate::units::TESLA;

/// A static magnetic field.
#[derive(Clone, Debug, PartialEq)]
pub enum Field {
    /// A field that is the same everywhere, in tesla.
    Uniform(Vector3<f64>),
    /// A thin coil of finite length around the z axis.
    Solenoid(Solenoid),
    /// A field that is interpolated on a grid.
    Map(FieldMap),
}

impl Field {
    /// A uniform field along z.
    pub fn along_z(tesla: f64) -> Self {
        Self::Uniform(Vector3::z() * tesla)
    }

    /// Whether the field is the same everywhere, and points along z.
    pub fn is_along_z(&self) -> bool {
        matches!(self, Self::Uniform(tesla) if tesla.x == 0.0 && tesla.y == 0.0)
    }

    /// The field at a point in tesla, or `None` outside a map.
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
