//! Shares the network's inputs among the features, and places each ramp.
//!
//! A ramp's rounding error grows with its width, so the loss that it adds is its squared width
//! times the cost of an error of its feature, summed over its interval. That sum is minimised.

use super::FEATURES;
use super::density::{Density, RHO_BINS, T_BINS, Weights};
use crate::ramp::{Ramp, best_cuts};

/// `count` ramps, at least one for each feature, which together cover the domain.
pub(super) fn place(density: &Density, count: usize) -> Vec<Ramp> {
    let plans: Vec<_> =
        costs(density).iter().map(|costs| best_cuts(costs, count + 1 - FEATURES)).collect();
    let mut extra = [0; FEATURES];
    for _ in FEATURES..count {
        let saving = |feature: usize| match plans[feature][extra[feature]..] {
            [(now, _), (next, _), ..] => now - next,
            _ => f64::NEG_INFINITY,
        };
        extra[(0..FEATURES).max_by(|&a, &b| saving(a).total_cmp(&saving(b))).unwrap_or(0)] += 1;
    }
    let ramps = |feature: usize| {
        let value = move |bin: usize| {
            if feature == 0 { density.rho(bin as f64) } else { Density::t(bin as f64) }
        };
        let (_, cuts) = &plans[feature][extra[feature]];
        cuts.windows(2).map(move |ends| Ramp::new(feature, value(ends[0]), value(ends[1])))
    };
    (0..FEATURES).flat_map(ramps).collect()
}

/// For each feature and bin, the loss that an error of one bin's width brings.
fn costs(density: &Density) -> Vec<Vec<f64>> {
    let loss =
        |w: &Weights, [a, b]: [f64; 2]| w[0] * a * a + w[1] * b * b + w[2] * (a + b) * (a + b);
    let mut costs = vec![vec![0.0; T_BINS]; FEATURES];
    costs[0] = vec![0.0; RHO_BINS];
    for (pair, cells) in density.cells.iter().enumerate() {
        for (rho_bin, row) in cells.iter().enumerate() {
            let rho = density.rho(rho_bin as f64 + 0.5);
            let inverse = (1.0 - rho * rho).recip();
            for (t_bin, weights) in row.iter().enumerate() {
                let t = if pair < 2 { 0.0 } else { Density::t(t_bin as f64 + 0.5) };
                // The derivatives of the two targets by ρ, and by t.
                let by_rho = [1.0 + rho * rho - 2.0 * rho * t, t + t * rho * rho - 2.0 * rho];
                costs[0][rho_bin] +=
                    loss(weights, by_rho) * (inverse * inverse * density.rho(1.0)).powi(2);
                if pair >= 2 {
                    costs[pair - 1][t_bin] +=
                        loss(weights, [-1.0, rho]) * (inverse * 2.0 / T_BINS as f64).powi(2);
                }
            }
        }
    }
    costs
}
