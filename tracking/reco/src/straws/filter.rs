//! A light Kalman filter that steps from node to node. Its state is x, y, dx/dz, dy/dz and q/p.

use super::tables::{GRID, NONE, Node, Tables, square};

/// The share of each step's bend that the table of the field and the lost energy leave uncertain.
const BEND_ERROR: f32 = 0.004;

#[derive(Clone, Copy)]
pub(super) struct Filter {
    pub state: [f32; 5],
    pub covariance: [[f32; 5]; 5],
}

/// What a step does to a small change of the state.
pub(super) struct Jacobian {
    length: f32,
    /// The change of each slope by the two slopes and by q/p.
    turn: [[f32; 3]; 2],
}

impl Jacobian {
    #[inline]
    pub fn apply(&self, [x, y, tx, ty, qop]: [f32; 5]) -> [f32; 5] {
        let [more_x, more_y] =
            self.turn.map(|[by_tx, by_ty, by_qop]| by_tx * tx + by_ty * ty + by_qop * qop);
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
    pub fn new(state: [f32; 5], variances: [f32; 5]) -> Self {
        let row = |i: usize| std::array::from_fn(|j| if i == j { variances[i] } else { 0.0 });
        Self { state, covariance: std::array::from_fn(row) }
    }

    /// Scatters in one node, and goes to its neighbour.
    #[inline]
    pub fn step(&mut self, tables: &Tables, from: usize, to: usize) -> Jacobian {
        let ([x, y, tx, ty, qop], length) = (self.state, tables.nodes[to].z - tables.nodes[from].z);
        let field = field_in(
            tables,
            &tables.nodes[from.max(to)],
            [x + 0.5 * length * tx, y + 0.5 * length * ty],
        );
        let (first, _) = bend(field, [tx, ty]);
        let halfway = [tx + 0.5 * length * qop * first[0], ty + 0.5 * length * qop * first[1]];
        let (middle, norm) = bend(field, halfway);
        let turn = length * qop;
        self.state = [
            x + length * (tx + turn * (first[0] + 2.0 * middle[0]) / 6.0),
            y + length * (ty + turn * (first[1] + 2.0 * middle[1]) / 6.0),
            tx + turn * middle[0],
            ty + turn * middle[1],
            qop,
        ];

        let scattered = tables.nodes[from].scattering * square(qop * norm) * norm;
        self.covariance[2][2] +=
            scattered * (1.0 + square(tx)) + square(BEND_ERROR * turn * middle[0]);
        self.covariance[3][3] +=
            scattered * (1.0 + square(ty)) + square(BEND_ERROR * turn * middle[0]);
        let (focus, twist) = (-turn * norm * halfway[0] * field[1], turn * norm * field[2]);
        let jacobian = Jacobian {
            length,
            turn: [[3.0 * focus, twist, length * middle[0]], [-twist, focus, length * middle[1]]],
        };
        let half = self.covariance.map(|row| jacobian.apply(row));
        self.covariance = std::array::from_fn(|k| jacobian.apply(half.map(|row| row[k])));
        jacobian
    }

    /// The place across a plane with this cosine and sine, its variance, and its covariance with the state.
    #[inline]
    pub fn across(&self, cos: f32, sin: f32) -> (f32, f32, [f32; 5]) {
        let shared: [f32; 5] =
            std::array::from_fn(|k| cos * self.covariance[0][k] + sin * self.covariance[1][k]);
        (cos * self.state[0] + sin * self.state[1], cos * shared[0] + sin * shared[1], shared)
    }

    /// Moves the state by `pull` times `shared`, and takes `shrink` times its square off the covariance.
    #[inline]
    pub fn update(&mut self, shared: [f32; 5], pull: f32, shrink: f32) {
        for i in 0..5 {
            self.state[i] += pull * shared[i];
            (0..5).for_each(|j| self.covariance[i][j] -= shrink * (shared[i] * shared[j]));
        }
    }
}

/// The change of the slopes along z over q/p, and the path for each mm of z.
#[inline]
fn bend([bx, by, bz]: [f32; 3], [tx, ty]: [f32; 2]) -> ([f32; 2], f32) {
    let norm = (1.0 + tx * tx + ty * ty).sqrt();
    (
        [
            norm * (ty * (tx * bx + bz) - (1.0 + tx * tx) * by),
            norm * ((1.0 + ty * ty) * bx - tx * (ty * by + bz)),
        ],
        norm,
    )
}

/// The mean field of a node's step at a point. Past the edge of the grid it is the same as on the edge.
#[inline]
fn field_in(tables: &Tables, node: &Node, point: [f32; 2]) -> [f32; 3] {
    if node.field == NONE {
        return [0.0; 3];
    }
    let [(column, right), (row, up)] = [0, 1].map(|k| {
        let at = (point[k] * node.density[k] + (GRID / 2) as f32).clamp(0.0, GRID as f32 - 1.001);
        (at as usize, at - (at as usize) as f32)
    });
    let corners = &tables.field[node.field as usize + row * GRID + column..][..GRID + 2];
    let between = |a: f32, b: f32, share: f32| a + share * (b - a);
    let along = |at: usize, k: usize| between(corners[at][k], corners[at + 1][k], right);
    std::array::from_fn(|k| between(along(0, k), along(GRID, k), up))
}
