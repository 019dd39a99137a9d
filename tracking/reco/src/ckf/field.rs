//! Samples the magnetic field on the CKF's coarse grid.

use gainsmith_formulas::field::{FieldGrid, FieldNode};
use gainsmith_physics::units::TESLA;
use gainsmith_physics::{Field, Vector3};
use rayon::prelude::*;

use crate::rounding::{rounded_vector, singles};

/// The nodes along x, y and z.
const NODES: [u32; 3] = [33, 33, 65];

/// The grid that reaches so far along each axis, and the field at its nodes.
pub(super) fn sample(field: &Field, reach: [f64; 3]) -> (FieldGrid, Vec<FieldNode>) {
    let nodes = match field {
        _ if field.is_along_z() => [1; 3],
        Field::Uniform(_) => [2; 3],
        _ => NODES,
    };
    let density = [0, 1, 2].map(|axis| f64::from(nodes[axis].max(2) - 1) / (2.0 * reach[axis]));
    let value = |index: u32| {
        let node = [index / (nodes[1] * nodes[2]), index / nodes[2] % nodes[1], index % nodes[2]];
        let point = Vector3::from_fn(|axis, _| f64::from(node[axis]) / density[axis] - reach[axis]);
        // A node outside a map takes the field at its edge, so that the cells on that edge hold.
        let inside = (0..=100).rev().find_map(|step| field.at(&(point * f64::from(step) / 100.0)));
        FieldNode { value: rounded_vector(inside.unwrap_or_default() * TESLA), padding: 0.0 }
    };
    let values = (0..nodes.iter().product()).into_par_iter().map(value).collect();
    (FieldGrid { nodes, density: singles(density) }, values)
}
