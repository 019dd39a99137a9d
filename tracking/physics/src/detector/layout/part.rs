//! What every part of a description provides.

use std::f64::consts::TAU;

use nalgebra::Vector3;

use crate::{Frame, Shape};

/// A group of modules with one kind of sensor.
pub(super) trait Part {
    fn summary(&self) -> Summary<'_>;
    fn place(&self, add: &mut dyn FnMut(Frame, Shape));
}

/// The settings of a part that are validated alike for every kind of part.
pub(super) struct Summary<'a> {
    pub sensor: &'a str,
    /// The number of modules, as a float so that no count can overflow.
    pub count: f64,
    /// Each length that must be positive, with its key.
    pub sizes: Vec<(&'a str, f64)>,
    /// Each number that may have either sign, with its key.
    pub offsets: Vec<(&'a str, f64)>,
}

/// `count` evenly spaced azimuths, starting `phase` of a spacing from zero.
pub(super) fn around(count: u32, phase: f64) -> impl Iterator<Item = (u32, f64)> {
    (0..count).map(move |index| (index, TAU * (f64::from(index) + phase) / f64::from(count)))
}

pub(super) fn radial(azimuth: f64) -> Vector3<f64> {
    Vector3::new(azimuth.cos(), azimuth.sin(), 0.0)
}

/// Two values `gap` apart and centred on zero, in turn.
pub(super) fn alternate(index: u32, gap: f64) -> f64 {
    gap * (f64::from(index % 2) - 0.5)
}
