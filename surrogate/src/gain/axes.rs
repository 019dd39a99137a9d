//! Brings a swapped or negated projection to H = [I 0], the only one that a network learns.

use gainsmith_physics::{GainMatrix, Matrix2, Measurement};

/// A 2D projection on loc0 and loc1, as the signed permutation Q with H = Q [I 0].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axes(Matrix2<f64>);

impl Axes {
    /// Gives `None` unless the measurement is of loc0 and loc1.
    pub fn of(measurement: &Measurement) -> Option<Self> {
        let h = measurement.projection();
        (h.dim() == 2 && h.rows().all(|(index, _)| index < 2))
            .then(|| Self(h.matrix().fixed_columns::<2>(0).into()))
    }

    /// Qᵀ V Q as (V₀₀, V₁₀, V₁₁), rounded to f32.
    pub fn local_covariance(self, measurement: &Measurement) -> [f32; 3] {
        let v = self.0.transpose() * measurement.covariance() * self.0;
        [v[(0, 0)], v[(1, 0)], v[(1, 1)]].map(|element| element as f32)
    }

    /// The gain for H = [I 0], from the gain for the measurement's H.
    pub fn local_gain(self, gain: &GainMatrix) -> GainMatrix {
        gain * self.0
    }

    /// The gain for the measurement's H, from the gain for H = [I 0].
    pub fn measured_gain(self, local: &[[f32; 2]; 6]) -> GainMatrix {
        GainMatrix::from_fn(|row, column| local[row][column].into()) * self.0.transpose()
    }
}
