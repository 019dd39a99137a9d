//! What the catalogues of all the selector's sites share. Each ends with the positions of a candidate's hits.

use crate::math::azimuth;
use crate::vector::Vec3;

/// The features of each hit: x, y, z, r and φ.
pub const HIT_FEATURES: usize = 5;

/// One of those.
#[inline]
pub fn hit_feature(at: Vec3, which: usize) -> f32 {
    if which < 3 {
        return if which == 0 {
            at.x
        } else if which == 1 {
            at.y
        } else {
            at.z
        };
    }
    if which == 3 { at.xy().norm() } else { azimuth(at.x, at.y) }
}
