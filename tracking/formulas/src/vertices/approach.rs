//! A track where it passes the beam.

use bytemuck::{Pod, Zeroable};

use crate::ckf::tables::Settings;
use crate::math::{sin_cos, square, triangle};
use crate::track::Track;
use crate::vector::Vec2;

/// A track that misses the beam by more standard deviations is of no primary vertex.
const MAX_MISS: f32 = 4.0;
/// The errors in z follow Student's t with so many degrees of freedom, which gives the likelihood a whole power.
const FREEDOM: f32 = 11.0;

/// What the search for vertices needs of a track.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Approach {
    /// The position of its event in the batch.
    pub event: u32,
    /// Its z at the beam.
    pub z: f32,
    /// The reciprocal of the standard deviation of that, or 0 if the track is of no primary vertex.
    pub precision: f32,
    /// How far to the left of the beam it passes.
    pub d0: f32,
    /// The reciprocal of the variance of that.
    pub d0_weight: f32,
    /// The unit vector to its left.
    pub left: Vec2,
    /// It makes the size a multiple of 16.
    pub padding: u32,
}

impl Approach {
    /// For a beam so near the z axis that the track is straight between them.
    #[inline]
    pub fn new(settings: &Settings, event: u32, track: &Track) -> Self {
        let ([sin, cos], [sin_theta, cos_theta]) =
            (sin_cos(track.perigee[2]), sin_cos(track.perigee[3]));
        let left = Vec2 { x: -sin, y: cos };
        let (d0, variance) =
            (track.perigee[0] - left.dot(settings.beam), track.covariance[triangle(0, 0)]);
        let cot = cos_theta * sin_theta.recip();
        let z = track.perigee[1] + settings.beam.cross(left) * cot;
        // A vertex anywhere across the beam moves the track's z by its slope.
        let z_variance = track.covariance[triangle(1, 1)] + square(cot) * settings.beam_variance;
        let is_prompt = track.is_fitted()
            & (square(d0) < square(MAX_MISS) * (variance + settings.beam_variance));
        let precision = if is_prompt { z_variance.sqrt().recip() } else { 0.0 };
        Self { event, z, precision, d0, d0_weight: variance.recip(), left, padding: 0 }
    }

    /// The share of its weight that the track keeps in the fit of a vertex at this z. It falls in the tails.
    #[inline]
    pub fn nearness(&self, z: f32) -> f32 {
        (1.0 + square((self.z - z) * self.precision) * (1.0 / FREEDOM)).recip()
    }

    /// The likelihood that it comes from a vertex at this z, but for a constant factor.
    #[inline]
    pub fn likelihood(&self, z: f32) -> f32 {
        let nearness = self.nearness(z);
        square(nearness * square(nearness)) * self.precision
    }
}
