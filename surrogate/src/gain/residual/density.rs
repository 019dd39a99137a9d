//! How much an error of the network costs, as a function of its features.
//!
//! A pair of outputs depends on |ρ| and on one t alone, and its target is known everywhere. What
//! the tracks show is where accuracy matters. That is kept as a smoothed histogram over (|ρ|, t)
//! for each pair, so that a few thousand updates serve as well as millions, and no rare update
//! with a large weight shakes a step.

use super::{FEATURES, Normalised};
use crate::Loss;
use crate::gain::sample::MAX_FILTER_WEIGHT;

pub(super) const RHO_BINS: usize = 48;
pub(super) const T_BINS: usize = 40;
/// Pairs of outputs: two for the top rows, whose t is 0, and one for each lower row.
pub(super) const PAIRS: usize = 6;

/// The weights of a pair's squared errors: of its first output, of its second, and of their sum.
pub(super) type Weights = [f64; 3];

/// The mean weight of an update that falls in each cell.
pub(super) struct Density {
    pub max_rho: f64,
    /// The weights by pair, bin of |ρ| and bin of t.
    pub cells: Vec<[[Weights; T_BINS]; RHO_BINS]>,
}

impl Density {
    /// `coverage` is the share of the weight that is added evenly over the whole domain, for the
    /// tracks that the data lack.
    pub fn new(
        updates: &[([f32; FEATURES], [Weights; PAIRS])],
        max_rho: f64,
        coverage: f64,
    ) -> Self {
        let mut density = Self { max_rho, cells: vec![[[[0.0; 3]; T_BINS]; RHO_BINS]; PAIRS] };
        let bin = |fraction: f64, bins: usize| ((fraction * bins as f64) as usize).min(bins - 1);
        for (features, weights) in updates {
            let rho_bin = bin(f64::from(features[0]) / max_rho, RHO_BINS);
            for (pair, weights) in weights.iter().enumerate() {
                let t = if pair < 2 { 0.0 } else { f64::from(features[pair - 1]) };
                let cell = &mut density.cells[pair][rho_bin][bin(0.5 * (t + 1.0), T_BINS)];
                add(cell, weights, 1.0 / updates.len() as f64);
            }
        }
        let total = density.total();
        let even = if total > 0.0 { coverage * total } else { 1.0 }
            / (2 * PAIRS * RHO_BINS * T_BINS) as f64;
        for cells in &mut density.cells {
            *cells = blurred(cells);
            cells.as_flattened_mut().iter_mut().for_each(|cell| add(cell, &[1.0, 1.0, 0.0], even));
        }
        density
    }

    fn total(&self) -> f64 {
        self.cells.as_flattened().as_flattened().as_flattened().iter().sum()
    }

    /// |ρ| at a position counted in bins.
    pub fn rho(&self, bins: f64) -> f64 {
        self.max_rho * bins / RHO_BINS as f64
    }

    /// t at a position counted in bins.
    pub fn t(bins: f64) -> f64 {
        2.0 * bins / T_BINS as f64 - 1.0
    }
}

/// Spreads each cell over its neighbours with binomial shares, reflecting at the edges.
fn blurred(cells: &[[Weights; T_BINS]; RHO_BINS]) -> [[Weights; T_BINS]; RHO_BINS] {
    const SHARES: [f64; 5] = [1.0 / 16.0, 0.25, 0.375, 0.25, 1.0 / 16.0];
    let neighbours = |bin: usize, bins: usize| {
        let reflect = move |shifted: usize| {
            if shifted < 2 { 1 - shifted } else { (shifted - 2).min(2 * bins + 1 - shifted) }
        };
        (bin..).map(reflect).zip(SHARES)
    };
    std::array::from_fn(|rho| {
        std::array::from_fn(|t| {
            let mut sum = [0.0; 3];
            for (rho, rho_share) in neighbours(rho, RHO_BINS) {
                neighbours(t, T_BINS)
                    .for_each(|(t, t_share)| add(&mut sum, &cells[rho][t], rho_share * t_share));
            }
            sum
        })
    })
}

fn add(sum: &mut Weights, weights: &Weights, factor: f64) {
    sum.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += factor * weight);
}

/// What each pair's errors cost in one update. `sensitivity` is the cost of a unit of variance
/// added to each parameter.
pub(super) fn weights(update: &Normalised, loss: Loss, sensitivity: &[f64; 6]) -> [Weights; PAIRS] {
    if loss == Loss::Plain {
        return [[1.0 / 12.0, 1.0 / 12.0, 0.0]; PAIRS];
    }
    let size = f64::from(update.rho.abs());
    let mut weights = [[0.0; 3]; PAIRS];
    // An error δy of a pair moves row `i` of K by |ρ|·`element`·δy/s, in the columns (`first`, other).
    let mut charge = |pair: usize, i: usize, first: usize, element: f32| {
        let lever = (size * f64::from(element)).powi(2);
        let in_gain = |column: usize| lever * f64::from(update.r[column]).powi(2) / 12.0;
        // It adds δK S δKᵀ to the variance: lever · ((1 − |ρ|)(δy₀² + δy₁²) + |ρ|(δy₀ + δy₁)²).
        let variance = (lever * sensitivity[i]).min(MAX_FILTER_WEIGHT);
        let in_filter = if loss == Loss::Filter { variance } else { 0.0 };
        let alone = in_filter * (1.0 - size);
        let cost = [in_gain(first) + alone, in_gain(1 - first) + alone, in_filter * size];
        add(&mut weights[pair], &cost, 1.0);
    };
    for (i, pair) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        charge(pair, i, pair, update.b[i][pair]);
    }
    for i in 2..6 {
        let row = update.row(i);
        charge(i, i, row.swapped.into(), row.major);
    }
    weights
}

#[cfg(test)]
mod tests {
    use gainsmith_physics::Matrix6;

    use super::super::targets;
    use super::*;

    #[test]
    fn the_weights_are_the_squared_error_of_k_plus_the_variance_that_it_adds() {
        let root = Matrix6::from_fn(|i, j| ((5 * i + j * j) as f64).sin());
        let p = root * root.transpose();
        let update = Normalised::new(&p, [0.3, 0.0, 0.7]).unwrap();
        let (exact, errors) =
            (targets(&update.features()), std::array::from_fn::<_, 12, _>(|k| (k as f32).cos()));
        let (right, wrong) =
            (update.gain(&exact), update.gain(&std::array::from_fn(|k| exact[k] + errors[k])));
        let sensitivity = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
        for (i, weights) in weights(&update, Loss::Filter, &sensitivity).iter().enumerate() {
            let [a, b] = [0, 1].map(|j| f64::from(wrong[i][j] - right[i][j]));
            let variance =
                a * a * (p[(0, 0)] + 0.3) + 2.0 * a * b * p[(1, 0)] + b * b * (p[(1, 1)] + 0.7);
            let [first, second] = [0, 1].map(|j| f64::from(errors[2 * i + j]));
            let loss = weights[0] * first * first
                + weights[1] * second * second
                + weights[2] * (first + second).powi(2);
            assert!(
                (loss / ((a * a + b * b) / 12.0 + sensitivity[i] * variance) - 1.0).abs() < 1e-3,
                "row {i}"
            );
        }
    }

    #[test]
    fn smoothing_keeps_the_total_weight_at_the_edges_too() {
        let corner = ([0.9, -1.0, 1.0, 0.0, 0.0], [[1.0, 2.0, 3.0]; PAIRS]);
        let total = Density::new(&[corner], 0.9, 0.5).total();
        assert!((total - 1.5 * 36.0).abs() < 1e-9);
    }
}
