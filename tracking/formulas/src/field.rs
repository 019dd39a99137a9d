//! The magnetic field, in GeV/(e·mm): as it is for the fit, and on a coarse grid for the CKF.

use bytemuck::{Pod, Zeroable};

use crate::lanes::{Index, Lanewise, Real, gather};
use crate::math::interval;
use crate::vector::Vec3;

/// A field that can be sampled anywhere.
pub trait Field<S: Real> {
    /// Whether it is the same everywhere, and points along z.
    fn is_along_z(&self) -> bool;
    /// Its value in each lane of the mask, which is NaN where it has none.
    fn at(&self, mask: S::Mask, point: Vec3<S>) -> Vec3<S>;
}

/// The field at a node of a grid.
#[derive(Clone, Copy, Debug, Lanewise)]
#[repr(C, align(16))]
pub struct FieldNode<S: Real = f32> {
    /// The field.
    pub value: Vec3<S>,
    /// Makes a node one load.
    pub padding: S,
}

/// An even grid about the origin, on which z varies fastest. A uniform field along z has one node.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct FieldGrid {
    /// The nodes along each axis.
    pub nodes: [u32; 3],
    /// The cells in a mm of each axis.
    pub density: [f32; 3],
}

/// Interpolates linearly along each axis. Outside the grid the field is that on its edge.
#[inline(always)]
pub fn interpolate<S: Real>(grid: &FieldGrid, values: &[FieldNode], point: Vec3<S>) -> Vec3<S> {
    let (mut first, mut shares) = (S::Index::of(0), [point.x, point.y, point.z]);
    for axis in 0..3 {
        let cells = (grid.nodes[axis] - 1) as f32;
        let place = (shares[axis] * grid.density[axis] + 0.5 * cells).max(0.0).min(cells);
        let cell = interval(place, S::of(cells));
        first = first * grid.nodes[axis] + cell;
        shares[axis] = place - cell.to_real();
    }
    let mut sum = Vec3 { x: S::of(0.0), y: S::of(0.0), z: S::of(0.0) };
    for corner in 0..4 {
        let (x, y) = (corner / 2, corner % 2);
        let low = first + (x * grid.nodes[1] + y) * grid.nodes[2];
        let below: FieldNode<S> = gather(values, low);
        let above: FieldNode<S> = gather(values, low + 1);
        let by_x = if x == 1 { shares[0] } else { 1.0 - shares[0] };
        let by_y = if y == 1 { shares[1] } else { 1.0 - shares[1] };
        sum = sum + below.value.toward(above.value, shares[2]) * (by_x * by_y);
    }
    sum
}
