//! Why no filter could have made an update.

use gainsmith_physics::{Measurement, State};

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    /// This diagonal element of P is negative.
    P(usize),
    /// This diagonal element of V is negative.
    V(usize),
    /// S has no inverse.
    S,
}

pub(crate) fn fault(predicted: &State, measurement: Option<&Measurement>) -> Option<Fault> {
    let p = &predicted.covariance;
    if let Some(index) = (0..6).find(|&i| p[(i, i)] < 0.0) {
        return Some(Fault::P(index));
    }
    let measurement = measurement?;
    let negative = (0..2).find(|&i| measurement.covariance()[(i, i)] < 0.0);
    negative.map(Fault::V).or_else(|| measurement.exact_gain(p).is_none().then_some(Fault::S))
}

impl Fault {
    pub fn cause(self) -> &'static str {
        match self {
            Self::P(_) => "P has a negative variance",
            Self::V(_) => "V has a negative variance",
            Self::S => "S = H P Hᵀ + V is not positive definite",
        }
    }

    /// The column that shows the fault, given the columns of the variances. A fault of S is placed where V begins.
    pub fn column(self, of_p: impl Fn(usize) -> usize, of_v: [usize; 2]) -> usize {
        match self {
            Self::P(index) => of_p(index),
            Self::V(index) => of_v[index],
            Self::S => of_v[0],
        }
    }
}
