//! A station of a forward spectrometer: double layers of straws across the beam.

use gainsmith_files::Invalid;
use nalgebra::Vector3;
use serde::Deserialize;

use super::part::{Part, Summary, alternate};
use crate::{Frame, Module, Shape, Surface};

/// Stations are the volumes from this one on, which leaves the lower numbers to the other parts.
const FIRST_VOLUME: u64 = 101;
const MAX_STATIONS: usize = 100;
/// The largest angle of a double layer in radians. It allows a skew about the horizontal, and catches most angles that
/// are given in degrees.
const MAX_ANGLE: f64 = 1.9;

/// Each of `angles` is a close-packed double layer, turned about z from the vertical.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Station {
    sensor: String,
    z: f64,
    angles: Vec<f64>,
    spacing: f64,
    tubes: u32,
    tube_radius: f64,
    pitch: Option<f64>,
    half_length: f64,
    /// Half the width and half the height of a hole for the beam. A straw that meets it becomes two.
    opening: Option<[f64; 2]>,
}

impl Station {
    fn pitch(&self) -> f64 {
        self.pitch.unwrap_or(2.0 * self.tube_radius)
    }

    /// The distance in z between the two planes of a double layer.
    fn depth(&self) -> f64 {
        0.75_f64.sqrt() * self.pitch()
    }

    /// Checks that the tubes do not run into each other, and that the opening leaves some of each.
    pub fn validate(&self, index: usize) -> Result<(), Invalid> {
        if index == MAX_STATIONS {
            return Err(Invalid::new("z", format!("is past the limit of {MAX_STATIONS} stations")));
        }
        Invalid::unless_in("pitch", self.pitch(), 2.0 * self.tube_radius..=3e4)?;
        Invalid::unless_in("spacing", self.spacing, self.depth() + self.pitch()..=3e4)?;
        Invalid::unless_in("tubes", self.tubes, 1..=100_000)?;
        if self.angles.iter().any(|angle| angle.abs() > MAX_ANGLE) {
            let cause = format!("are in radians, and must lie within ±{MAX_ANGLE}");
            return Err(Invalid::new("angles", cause));
        }
        if self.angles.len() > 100 {
            return Err(Invalid::new("angles", "has more than the limit of 100 double layers"));
        }
        if self.opening.is_some_and(|[_, height]| height >= self.half_length) {
            return Err(Invalid::new("opening", "must be lower than `half_length`"));
        }
        Ok(())
    }

    /// Gives ACTS identifiers to the modules of the station with this index, with one layer for each plane.
    pub fn identify(index: usize, modules: &mut [Module]) {
        let is_level =
            |a: &Module, b: &Module| a.surface.frame.origin.z == b.surface.frame.origin.z;
        for (plane, layer) in modules.chunk_by_mut(is_level).zip((2..).step_by(2)) {
            for (module, number) in plane.iter_mut().zip(1..) {
                module.surface.id = Surface::acts_id(FIRST_VOLUME + index as u64, layer, number)
                    .expect("a valid station has few enough of each");
            }
        }
    }
}

impl Part for Station {
    fn summary(&self) -> Summary<'_> {
        let split = self.opening.map_or(0.0, |[width, _]| (2.0 * width / self.pitch()).ceil());
        let tubes = f64::from(self.tubes);
        let count = 2.0 * self.angles.len() as f64 * (tubes + split.min(tubes));
        let mut sizes = vec![("tube_radius", self.tube_radius), ("half_length", self.half_length)];
        sizes.extend(self.opening.into_iter().flatten().map(|half| ("opening", half)));
        let offsets = self.angles.iter().map(|&angle| ("angles", angle)).chain([("z", self.z)]);
        Summary { sensor: &self.sensor, count, sizes, offsets: offsets.collect() }
    }

    fn place(&self, add: &mut dyn FnMut(Frame, Shape)) {
        let middle = 0.5 * (self.angles.len() - 1) as f64;
        for plane in 0..2 * self.angles.len() as u32 {
            let (sin, cos) = self.angles[plane as usize / 2].sin_cos();
            let (across, along) = (Vector3::new(cos, sin, 0.0), Vector3::new(-sin, cos, 0.0));
            let z = self.z
                + (f64::from(plane / 2) - middle) * self.spacing
                + alternate(plane, self.depth());
            for tube in 0..self.tubes {
                let pitches = f64::from(tube) - 0.5 * f64::from(self.tubes - 1);
                let u = (pitches + alternate(plane, 0.5)) * self.pitch();
                let mut add_between = |low: f64, high: f64| {
                    let origin = across * u + along * (0.5 * (low + high)) + Vector3::z() * z;
                    add(
                        Frame::with_axes(origin, across, -Vector3::z()),
                        Shape::Line { radius: self.tube_radius, half_length: 0.5 * (high - low) },
                    );
                };
                match self.opening {
                    Some([width, height]) if u.abs() < width => {
                        add_between(-self.half_length, -height);
                        add_between(height, self.half_length);
                    }
                    _ => add_between(-self.half_length, self.half_length),
                }
            }
        }
    }
}
