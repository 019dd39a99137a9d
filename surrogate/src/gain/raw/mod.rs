//! The published encoding: x, P and V in, K out. The C++ twin is `raw.cuh`.

mod examples;

use gainsmith_physics::State;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

pub(crate) use self::examples::fit;
use super::case::Case;
use crate::ramp::Ramp;

/// The features are x, the upper triangle of P row by row, then V₀₀, V₁₀ and V₁₁.
pub(crate) const FEATURES: usize = 30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Raw {
    /// The lowest and the highest value of each feature that the network is trained for.
    pub domain: [[f32; 2]; FEATURES],
    /// The mean of x, which stands in for it where the header's caller gives none.
    pub mean_x: [f32; 6],
    pub ramps: Vec<Ramp>,
}

impl Raw {
    /// Whether each feature is in its range, and S is positive definite.
    pub fn contains(&self, features: &[f32; FEATURES]) -> bool {
        let (s00, s10, s11) =
            (features[6] + features[27], features[7] + features[28], features[12] + features[29]);
        features.iter().zip(&self.domain).all(|(x, [low, high])| x >= low && x <= high)
            && [6, 12, 27, 29].iter().all(|&variance| features[variance] >= 0.0)
            && s10 * s10 < s00 * s11
    }

    /// Draws each feature from its range.
    pub(super) fn fill(&self, case: &mut Case, rng: &mut impl Rng) {
        let mut ranges = self.domain.iter().map(|range| range.map(f64::from));
        let mut draw =
            || ranges.next().map_or(0.0, |[low, high]| low + (high - low) * rng.random::<f64>());
        case.x.fill_with(&mut draw);
        for (i, j) in (0..6).flat_map(|i| (i..6).map(move |j| (i, j))) {
            [case.p[i][j], case.p[j][i]] = [draw(); 2];
        }
        let [v00, v10, v11] = [draw(), draw(), draw()];
        case.v = [[v00, v10], [v10, v11]];
    }
}

pub(crate) fn features(state: &State, v: [f32; 3]) -> [f32; FEATURES] {
    let triangle = (0..6).flat_map(|i| (i..6).map(move |j| state.covariance[(j, i)]));
    let mut all =
        state.parameters.iter().copied().chain(triangle).map(|value| value as f32).chain(v);
    std::array::from_fn(|_| all.next().unwrap_or_default())
}
