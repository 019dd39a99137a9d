//! What a header is tried on: updates in the harness's layout, and inputs that data never hold.

use bytemuck::{Pod, Zeroable};
use gainsmith_tracking::{
    GainMatrix, Matrix2, Matrix6, Measurement, Projection, State, Vector2, Vector6,
};
use rand::{Rng, RngExt};

/// x and P, with H and V.
pub type Update<'a> = (&'a State, &'a Measurement);

/// `gain_in` of `verify.cuh`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Case {
    x: [f64; 6],
    p: [[f64; 6]; 6],
    v: [[f64; 2]; 2],
    dim: i32,
    index: [i32; 2],
    sign: [i32; 2],
    padding: i32,
}

/// `answer` of `verify.cuh`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Answer {
    k: [[f64; 2]; 6],
    pub status: i64,
}

impl Case {
    pub fn new((state, measurement): Update) -> Self {
        let h = measurement.projection();
        let mut case = Self {
            x: state.parameters.into(),
            p: state.covariance.transpose().into(),
            v: measurement.covariance().transpose().into(),
            dim: h.dim() as i32,
            ..Self::zeroed()
        };
        for (row, (index, sign)) in h.rows().enumerate() {
            (case.index[row], case.sign[row]) = (index as i32, sign as i32);
        }
        if h.dim() == 1 {
            // As traccc passes a strip. The header must not read it.
            case.v[1][1] = f32::MAX.into();
        }
        case
    }
}

impl Answer {
    pub fn gain(&self) -> GainMatrix {
        GainMatrix::from_fn(|row, column| self.k[row][column])
    }
}

/// Fills a row of codes: uniformly, with extremes only, or with one value throughout.
pub(crate) fn random_codes(codes: &mut [u8], rng: &mut impl Rng) {
    match rng.random_range(0..16) {
        0 => codes.fill(rng.random()),
        1..4 => codes.fill_with(|| [0, 255][rng.random_range(0..2)]),
        4..6 => codes.fill_with(|| [0, 1, 127, 128, 254, 255][rng.random_range(0..6)]),
        _ => rng.fill_bytes(codes),
    }
}

/// An update with a correlated V and any projection. One in eight is spoiled, and must be `invalid`.
pub(crate) fn random_update(rng: &mut impl Rng) -> (State, Measurement) {
    let sigmas = Vector6::from_fn(|_, _| 10_f64.powf(rng.random_range(-1.0..0.5)));
    let root = Matrix6::from_fn(|row, _| sigmas[row] * rng.random_range(-1.0..1.0));
    let mut p = root * root.transpose();
    let [first, second] = [[0, 1], [0, 1], [1, 0], [1, 0], [0, 5], [3, 1]][rng.random_range(0..6)];
    let rows = [first, second].map(|index| (index, [1, 1, -1][rng.random_range(0..3)]));
    let h = Projection::new(&rows[..if rng.random_ratio(1, 6) { 1 } else { 2 }])
        .unwrap_or(Projection::LOCAL);
    let [a, b] =
        [first, second].map(|index| sigmas[index] * 10_f64.powf(rng.random_range(-1.5..1.0)));
    let shared = a * b * rng.random_range(-0.9..0.9);
    let mut v = Matrix2::new(a * a, shared, shared, b * b);
    match rng.random_range(0..32) {
        0 => v[(0, 0)] = -v[(0, 0)],
        1 => v[(0, 0)] = f64::NAN,
        2 => p[(first, first)] = f64::INFINITY,
        3 => (p[(4, first)], p[(first, 4)]) = (f64::NAN, f64::NAN),
        _ => {}
    }
    (State { parameters: sigmas, covariance: p }, Measurement::new(h, Vector2::zeros(), v))
}
