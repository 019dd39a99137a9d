//! Measures each layer's misalignment.
//!
//! Scattering moves each track on its own, but a module's offset moves all its hits alike. So the product of two
//! tracks' residuals on one module has the offset's variance for its mean, however wrong the material is.

use std::collections::HashMap;

use gainsmith_events::Geometry;

use crate::conditions::{MAX_MISALIGNMENT, local_variances};

/// A layer or a detector is misaligned if its variance is this many errors above 0.
const SIGNIFICANT: f64 = 6.0;
/// A misalignment of less than this share of a hit's error is left out.
const NEGLIGIBLE: f64 = 0.5;
/// A residual counts as this many standard deviations at most.
const MAX_PULL: f64 = 4.0;

/// One coordinate of a hit, against the track of all the others.
#[derive(Clone, Copy)]
pub(super) struct Residual {
    pub module: u32,
    pub coordinate: usize,
    /// The residual and its standard deviation.
    pub value: [f64; 2],
    /// The variance that the hit itself states.
    pub stated: f64,
}

/// The sums over the pairs of residuals that share a module.
#[derive(Clone, Copy, Default)]
struct Pairs {
    /// That of the products of the weighted residuals, in 1/mm².
    products: f64,
    /// That of the products of the weights, which is also the variance of `products` without misalignment.
    weights: f64,
    /// That of the hits' stated variances, with those weights.
    stated: f64,
}

/// For each layer, the standard deviation in mm of its modules' offsets along loc0 and loc1.
pub(super) fn measure(
    geometry: &Geometry,
    residuals: impl Iterator<Item = Residual>,
) -> Vec<[f64; 2]> {
    let mut layers = vec![[Pairs::default(); 2]; geometry.layers().len()];
    let mut earlier = HashMap::<_, [f64; 2]>::new();
    for Residual { module, coordinate, value: [residual, sigma], stated } in residuals {
        let per_mm = local_variances(geometry.module_at(module), [1.0; 2])[coordinate];
        let weight = per_mm / (sigma * sigma);
        let weighted = (residual / sigma).clamp(-MAX_PULL, MAX_PULL) * weight.sqrt();
        let [sum, weights] = earlier.entry((module, coordinate)).or_default();
        let layer = geometry.layer_of_module(module).expect("it has a hit");
        let more = Pairs {
            products: weighted * *sum,
            weights: weight * *weights,
            stated: weight * *weights * stated / per_mm,
        };
        layers[layer][coordinate] = layers[layer][coordinate].plus(more);
        (*sum, *weights) = (*sum + weighted, *weights + weight);
    }
    let whole =
        [0, 1].map(|k| layers.iter().fold(Pairs::default(), |all, layer| all.plus(layer[k])));
    let sigma = |own: Pairs, whole: Pairs| {
        let variance = own.significant().or_else(|| Some(own.toward(whole.significant()?)));
        let matters = |&variance: &f64| variance * own.weights > NEGLIGIBLE.powi(2) * own.stated;
        variance.filter(matters).unwrap_or(0.0).sqrt().min(MAX_MISALIGNMENT)
    };
    layers.iter().map(|own| [0, 1].map(|k| sigma(own[k], whole[k]))).collect()
}

impl Pairs {
    fn plus(self, other: Self) -> Self {
        Self {
            products: self.products + other.products,
            weights: self.weights + other.weights,
            stated: self.stated + other.stated,
        }
    }

    /// The variance of the offsets, if there surely are any.
    fn significant(self) -> Option<f64> {
        (self.products > SIGNIFICANT * self.weights.sqrt()).then_some(self.products / self.weights)
    }

    /// The variance, for one that is expected to be this to within its own size.
    fn toward(self, expected: f64) -> f64 {
        (self.products + expected.recip()) / (self.weights + expected.powi(-2))
    }
}
