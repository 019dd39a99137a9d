//! What the tests of the encodings share.

use gainsmith_physics::{Matrix2, Matrix6, Measurement, Projection, Vector2};
use rand::{RngExt, SeedableRng};

/// Holds a gain for P and (V₀₀, V₁₀, V₁₁) against the exact one, also for a correlated V.
pub fn assert_exact_on_random_updates(gain: impl Fn(&Matrix6<f64>, [f32; 3]) -> [[f32; 2]; 6]) {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    for _ in 0..500 {
        let root = Matrix6::from_fn(|_, _| rng.random_range(-1.0..1.0));
        let v_root = Matrix2::from_fn(|_, _| rng.random_range(-1.0..1.0));
        let (p, v) = (root * root.transpose(), v_root * v_root.transpose());
        let gain = gain(&p, [v[0], v[1], v[3]].map(|v| v as f32));
        let exact = Measurement::new(Projection::LOCAL, Vector2::zeros(), v).exact_gain(&p);
        assert!(
            exact.unwrap().map_with_location(|i, j, k| k - f64::from(gain[i][j])).norm() < 1e-5
        );
    }
}
