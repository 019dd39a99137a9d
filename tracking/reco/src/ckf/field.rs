//! The magnetic field on a coarse grid, which is all that following needs of it.

use bytemuck::{Pod, Zeroable};
use gainsmith_physics::units::TESLA;
use gainsmith_physics::{Field, Vector3};

/// Along x, y and z.
const NODES: [u32; 3] = [33, 33, 65];

/// An even grid about the origin, on which z varies fastest. A uniform field has one node.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct FieldGrid {
    /// Along each axis.
    pub nodes: [u32; 3],
    /// The cells in a mm of each.
    pub density: [f32; 3],
}

impl FieldGrid {
    /// The grid that reaches so far along each axis, and the field at its nodes in GeV/(e·mm).
    pub(super) fn sample(field: &Field, reach: [f64; 3]) -> (Self, Vec<[f32; 3]>) {
        let nodes = if matches!(field, Field::Uniform(_)) { [1; 3] } else { NODES };
        let density = [0, 1, 2].map(|axis| f64::from(NODES[axis] - 1) / (2.0 * reach[axis]));
        let value = |index: u32| {
            let node =
                [index / (nodes[1] * nodes[2]), index / nodes[2] % nodes[1], index % nodes[2]];
            let point =
                Vector3::from_fn(|axis, _| f64::from(node[axis]) / density[axis] - reach[axis]);
            // A node outside a map takes the field at its edge, so that the cells on that edge hold.
            let inside =
                (0..=100).rev().find_map(|step| field.at(&(point * f64::from(step) / 100.0)));
            (inside.unwrap_or_default() * TESLA).cast().into()
        };
        let grid = Self { nodes, density: density.map(|density| density as f32) };
        (grid, (0..nodes.iter().product()).map(value).collect())
    }

    pub(super) fn is_uniform(&self) -> bool {
        self.nodes[0] == 1
    }

    pub(super) fn at(&self, values: &[[f32; 3]], point: Vector3<f32>) -> Vector3<f32> {
        if self.is_uniform() {
            return values[0].into();
        }
        let [(x, fx), (y, fy), (z, fz)] = [0, 1, 2].map(|axis| {
            let cells = (self.nodes[axis] - 1) as f32;
            let place = (point[axis] * self.density[axis] + 0.5 * cells).clamp(0.0, cells);
            let cell = (place as u32).min(self.nodes[axis] - 2);
            (cell, place - cell as f32)
        });
        let along_z = |x: u32, y: u32| {
            let first = ((x * self.nodes[1] + y) * self.nodes[2] + z) as usize;
            Vector3::from(values[first]).lerp(&values[first + 1].into(), fz)
        };
        let along_y = |x: u32| along_z(x, y).lerp(&along_z(x, y + 1), fy);
        along_y(x).lerp(&along_y(x + 1), fx)
    }
}
