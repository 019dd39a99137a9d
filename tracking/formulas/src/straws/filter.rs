//! A light Kalman filter that steps from node to node. Its state is x, y, dx/dz, dy/dz and q/p.

use crate::covariance::{Linear, transport};
use crate::math::{NONE, square, triangle};
use crate::straws::tables::{GRID, Node, Plane, Tables};
use crate::vector::Vec3;

/// The share of each step's bend that the table of the field and the lost energy leave uncertain.
const BEND_ERROR: f32 = 0.004;

/// A track with its errors.
#[derive(Clone, Copy)]
pub struct Filter {
    pub state: [f32; 5],
    /// The lower triangle of its covariance.
    pub covariance: [f32; 15],
}

/// What a step does to a small change of the state.
pub struct Jacobian {
    length: f32,
    /// How the field focuses the slopes, and turns them into each other.
    focus: f32,
    twist: f32,
    /// The change of each slope by q/p.
    by_qop: [f32; 2],
}

/// A track's place across a plane.
pub struct Across {
    pub place: f32,
    pub variance: f32,
    /// Its covariance with the state.
    pub shared: [f32; 5],
}

impl Linear<f32> for Jacobian {
    #[inline(always)]
    fn apply(&self, change: [f32; 5]) -> [f32; 5] {
        let [x, y, tx, ty, qop] = change;
        let more_x = 3.0 * self.focus * tx + self.twist * ty + self.by_qop[0] * qop;
        let more_y = self.focus * ty - self.twist * tx + self.by_qop[1] * qop;
        [
            x + self.length * (tx + 0.5 * more_x),
            y + self.length * (ty + 0.5 * more_y),
            tx + more_x,
            ty + more_y,
            qop,
        ]
    }
}

impl Filter {
    #[inline]
    pub fn new(state: [f32; 5], variances: [f32; 5]) -> Self {
        let mut covariance = [0.0; 15];
        for k in 0..5 {
            covariance[triangle(k, k)] = variances[k];
        }
        Self { state, covariance }
    }

    #[inline(always)]
    pub fn variance(&self, k: usize) -> f32 {
        self.covariance[triangle(k, k)]
    }

    /// Scatters in one node, and goes to its neighbour.
    #[inline]
    pub fn step(&mut self, tables: &Tables, from: u32, to: u32) -> Jacobian {
        let ([x, y, tx, ty, qop], start) = (self.state, &tables.nodes[from as usize]);
        let length = tables.nodes[to as usize].z - start.z;
        let field = field_in(
            tables,
            &tables.nodes[from.max(to) as usize],
            x + 0.5 * length * tx,
            y + 0.5 * length * ty,
        );
        let (turn, [first_x, first_y, _]) = (length * qop, bend(field, tx, ty));
        let halfway = tx + 0.5 * turn * first_x;
        let [bend_x, bend_y, norm] = bend(field, halfway, ty + 0.5 * turn * first_y);
        self.state = [
            x + length * (tx + turn * (first_x + 2.0 * bend_x) * (1.0 / 6.0)),
            y + length * (ty + turn * (first_y + 2.0 * bend_y) * (1.0 / 6.0)),
            tx + turn * bend_x,
            ty + turn * bend_y,
            qop,
        ];

        let scattered = start.scattering * square(qop * norm) * norm;
        self.covariance[triangle(2, 2)] +=
            scattered * (1.0 + square(tx)) + square(BEND_ERROR * turn * bend_x);
        self.covariance[triangle(3, 3)] +=
            scattered * (1.0 + square(ty)) + square(BEND_ERROR * turn * bend_x);
        let (focus, twist) = (-turn * norm * halfway * field.y, turn * norm * field.z);
        let jacobian =
            Jacobian { length, focus, twist, by_qop: [length * bend_x, length * bend_y] };
        transport(&mut self.covariance, &jacobian);
        jacobian
    }

    /// Where it lies across a plane.
    #[inline(always)]
    pub fn across(&self, plane: &Plane) -> Across {
        let mut shared = [0.0; 5];
        for k in 0..5 {
            shared[k] = plane.cos * self.covariance[triangle(0, k)]
                + plane.sin * self.covariance[triangle(1, k)];
        }
        let place = plane.cos * self.state[0] + plane.sin * self.state[1];
        Across { place, variance: plane.cos * shared[0] + plane.sin * shared[1], shared }
    }

    /// Moves the state by `pull` times `shared`, and takes `shrink` times its square off the covariance.
    #[inline(always)]
    pub fn update(&mut self, shared: [f32; 5], pull: f32, shrink: f32) {
        for i in 0..5 {
            self.state[i] += pull * shared[i];
            for j in 0..i + 1 {
                self.covariance[triangle(i, j)] -= shrink * shared[i] * shared[j];
            }
        }
    }
}

/// The change of the two slopes along z over q/p, and the path for each mm of z.
#[inline(always)]
fn bend(field: Vec3, tx: f32, ty: f32) -> [f32; 3] {
    let norm = (1.0 + tx * tx + ty * ty).sqrt();
    [
        norm * (ty * (tx * field.x + field.z) - (1.0 + tx * tx) * field.y),
        norm * ((1.0 + ty * ty) * field.x - tx * (ty * field.y + field.z)),
        norm,
    ]
}

/// The mean field of a node's step at a point. Past the edge of the grid it is the same as on the edge.
#[inline(always)]
fn field_in(tables: &Tables, node: &Node, x: f32, y: f32) -> Vec3 {
    if node.field == NONE {
        return Vec3 { x: 0.0, y: 0.0, z: 0.0 };
    }
    let column = (x * node.density[0] + (GRID / 2) as f32).clamp(0.0, GRID as f32 - 1.001);
    let row = (y * node.density[1] + (GRID / 2) as f32).clamp(0.0, GRID as f32 - 1.001);
    let (right, up) = (column - column as u32 as f32, row - row as u32 as f32);
    let corners = &tables.field[(node.field + row as u32 * GRID as u32 + column as u32) as usize..];
    let below = corners[0].value.toward(corners[1].value, right);
    below.toward(corners[GRID].value.toward(corners[GRID + 1].value, right), up)
}
