//! One update, as the C++ of the harness takes it.

use bytemuck::{Pod, Zeroable};
use gainsmith_physics::{Matrix2, Matrix6, Measurement, Projection, State, Vector2};

use crate::Update;

/// `gain_in` of `harness.cuh`, which asserts the same offsets.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Case {
    pub x: [f64; 6],
    pub p: [[f64; 6]; 6],
    pub v: [[f64; 2]; 2],
    pub dim: i32,
    pub index: [i32; 2],
    pub sign: [i32; 2],
    pub(crate) padding: i32,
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
            // traccc passes this variance for a strip. The header must not read it.
            case.v[1][1] = f32::MAX.into();
        }
        case
    }

    /// The update that the case holds, or `None` if H is no projection.
    pub fn update(&self) -> Option<(State, Measurement)> {
        let row =
            |(&index, &sign): (&i32, &i32)| Some((index.try_into().ok()?, sign.try_into().ok()?));
        let rows = self.index.get(..self.dim.try_into().ok()?)?.iter().zip(&self.sign).map(row);
        let h = Projection::new(&rows.collect::<Option<Vec<_>>>()?)?;
        let (p, v) = (Matrix6::from(self.p).transpose(), Matrix2::from(self.v).transpose());
        let state = State { parameters: self.x.into(), covariance: p };
        Some((state, Measurement::new(h, Vector2::zeros(), v)))
    }
}
