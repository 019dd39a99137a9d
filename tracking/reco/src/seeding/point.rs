//! A pixel hit as a point in space.

use std::f32::consts::{FRAC_PI_2, PI};

use super::tables::{Layer, Module, Pixel, Tables};
use crate::material::PROFILE;

/// No hit is taken to be nearer to the beam, so that a radius can divide.
const MIN_RADIUS: f32 = 0.1;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Point {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub r: f32,
    /// The variances around the beam, away from it and along it.
    pub var_u: f32,
    pub var_r: f32,
    pub var_z: f32,
    /// Of the hits around it, per mm² of its layer.
    pub density: f32,
    /// That of its layer, where it lies.
    pub scattering: f32,
    pub layer: u32,
    pub module: u32,
    /// Its position among the event's hits, which settles every tie.
    pub hit: u32,
}

impl Point {
    /// Without its density, which the grid knows.
    pub fn new(tables: &Tables, &Pixel { hit, module, local, variance }: &Pixel) -> Self {
        let Module { origin, u, v, radius, shape, layer } = tables.modules[module as usize];
        let mix = |a: f32, b: f32| [0, 1, 2].map(|k| a * u[k] + b * v[k]);
        let (offset, axes) = match shape {
            Module::PLANE => (mix(local[0], local[1]), [u, v]),
            Module::DISC => {
                let (sin, cos) = local[1].sin_cos();
                let round = mix(-sin * local[0], cos * local[0]);
                (mix(cos * local[0], sin * local[0]), [mix(cos, sin), round])
            }
            _ => {
                let w = [0, 1, 2]
                    .map(|k| u[(k + 1) % 3] * v[(k + 2) % 3] - u[(k + 2) % 3] * v[(k + 1) % 3]);
                let (sin, cos) = (local[0] / radius).sin_cos();
                let radial = mix(cos * radius, sin * radius);
                ([0, 1, 2].map(|k| radial[k] + local[1] * w[k]), [mix(-sin, cos), w])
            }
        };
        let [x, y, z] = [0, 1, 2].map(|k| origin[k] + offset[k]);
        let r = (x * x + y * y).sqrt().max(MIN_RADIUS);
        let toward = |direction: [f32; 3]| {
            let part = |axis: [f32; 3]| {
                axis[0] * direction[0] + axis[1] * direction[1] + axis[2] * direction[2]
            };
            part(axes[0]).powi(2) * variance[0] + part(axes[1]).powi(2) * variance[1]
        };
        let (cos, sin, own) = (x / r, y / r, &tables.layers[layer as usize]);
        let [var_u, var_r, var_z] =
            [[-sin, cos, 0.0], [cos, sin, 0.0], [0.0, 0.0, 1.0]].map(toward);
        let scattering = own.scattering[own.part(if own.is_barrel != 0 { z } else { r }, PROFILE)];
        Self { x, y, z, r, var_u, var_r, var_z, density: 0.0, scattering, layer, module, hit }
    }

    pub fn phi(&self) -> f32 {
        azimuth(self.x, self.y)
    }

    /// Its place on its layer.
    pub fn along(&self, layer: &Layer) -> f32 {
        if layer.is_barrel != 0 { self.z } else { self.r }
    }

    /// The variance of its distance in z from a track of this cot θ.
    pub fn var_w(&self, cot: f32) -> f32 {
        self.var_z + cot * cot * self.var_r
    }

    /// The variance of the angle by which its layer turns such a track in the bending plane. That of
    /// cot θ is 1 + cot² θ times as large.
    pub fn deflection(&self, layer: &Layer, curvature_squared: f32, cot: f32) -> f32 {
        self.scattering * curvature_squared * (1.0 + cot * cot).sqrt() / layer.incidence(cot)
    }
}

impl Layer {
    /// Which of so many equal parts of its extent holds this place. The outer ones have no end.
    pub(crate) fn part(&self, along: f32, parts: usize) -> usize {
        let share = (along - self.extent[0]) / (self.extent[1] - self.extent[0]);
        ((share * parts as f32) as i32).clamp(0, parts as i32 - 1) as usize
    }

    /// The distance in z from a track of this cot θ, for each mm along the layer.
    pub(crate) fn incidence(&self, cot: f32) -> f32 {
        if self.is_barrel != 0 { 1.0 } else { cot.abs().max(0.1) }
    }
}

/// By its series, which is good to 0.1 mrad up to 30°.
pub(crate) fn arcsine(x: f32) -> f32 {
    x * arc_over_chord(x)
}

/// For an arc whose half angle has this sine.
pub(crate) fn arc_over_chord(sine: f32) -> f32 {
    let s = sine * sine;
    1.0 + s * (1.0 / 6.0 + s * (3.0 / 40.0 + s * (15.0 / 336.0)))
}

/// `atan2` to 2e-4, which is quicker.
pub(crate) fn azimuth(x: f32, y: f32) -> f32 {
    let tangent = x.abs().min(y.abs()) / x.abs().max(y.abs()).max(f32::MIN_POSITIVE);
    let angle = tangent * arctangent_ratio(tangent);
    let angle = if y.abs() > x.abs() { FRAC_PI_2 - angle } else { angle };
    (if x < 0.0 { PI - angle } else { angle }).copysign(y)
}

/// atan(x) / x, to 2e-4 at 1.
pub(crate) fn arctangent_ratio(x: f32) -> f32 {
    let a = x * x;
    (945.0 + a * (735.0 + 64.0 * a)) / (945.0 + a * (1050.0 + 225.0 * a))
}
