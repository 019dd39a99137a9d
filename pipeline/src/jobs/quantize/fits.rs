//! How well one output of a network explains a column of its table.

use gainsmith_import::Activation;
use gainsmith_quantize::DMatrix;

/// Newton's steps towards a logistic fit. Classes that separate never settle, and are sharp enough by then.
const NEWTON_STEPS: usize = 20;
/// Past this log-odds a probability has no digits left.
const SUREST: f64 = 30.0;

/// A target, or 1 for the rows of one class and 0 for the others.
pub(super) struct Truth {
    values: Vec<f64>,
    is_class: bool,
    mean: f64,
    /// The sum of the squared deviations from the mean.
    squares: f64,
}

impl Truth {
    /// `None` if it does not vary.
    pub fn new(values: Vec<f64>, is_class: bool) -> Option<Self> {
        let (mean, varies) = (mean(&values), values.iter().any(|y| *y != values[0]));
        let squares = values.iter().map(|y| (y - mean).powi(2)).sum();
        varies.then_some(Self { values, is_class, mean, squares })
    }

    /// The squared error of an output as a share of the variance.
    pub fn unexplained(&self, output: &[f64]) -> f64 {
        self.values.iter().zip(output).map(|(y, predicted)| (y - predicted).powi(2)).sum::<f64>()
            / self.squares
    }

    /// An output after the shift and the positive factor that fit best. Those of a probability act on its log-odds,
    /// so that the weights of the classes in its training do not matter.
    pub fn recalibrated(&self, output: &[f64]) -> Vec<f64> {
        let log_odds = |p: f64| (p / (1.0 - p)).ln().clamp(-SUREST, SUREST);
        let x = Vec::from_iter(
            output
                .iter()
                .map(|&predicted| if self.is_class { log_odds(predicted) } else { predicted }),
        );
        let centre = mean(&x);
        let value = |[factor, shift]: [f64; 2], x: f64| match factor * (x - centre) + shift {
            sum if self.is_class => Activation::Sigmoid.of(sum),
            sum => sum,
        };
        let flat = [0.0, if self.is_class { log_odds(self.mean) } else { self.mean }];
        let line = |fit: [f64; 2]| Vec::from_iter(x.iter().map(|&x| value(fit, x)));
        let (mut fit, mut best) = (flat, line(flat));
        for _ in 0..if self.is_class { NEWTON_STEPS } else { 1 } {
            let [mut xx, mut x1, mut ones, mut along, mut off] = [0.0; 5];
            for (x, y) in x.iter().zip(&self.values) {
                let (predicted, x) = (value(fit, *x), x - centre);
                let slope = self.slope(predicted);
                (xx, x1, ones) = (xx + slope * x * x, x1 + slope * x, ones + slope);
                (along, off) = (along + (y - predicted) * x, off + y - predicted);
            }
            let determinant = xx * ones - x1 * x1;
            fit[0] += (ones * along - x1 * off) / determinant;
            fit[1] += (xx * off - x1 * along) / determinant;
            let next = line(fit);
            if fit[0] > 0.0 && self.unexplained(&next) < self.unexplained(&best) {
                best = next;
            }
        }
        best
    }

    /// The share of the variance that an output would further explain, if it could add any sum of these features. With
    /// it comes the statistical error of that share.
    pub fn gain_from(&self, features: &DMatrix<f64>, output: &[f64]) -> [f64; 2] {
        let mut design = features.clone();
        design.column_iter_mut().for_each(|mut feature| feature.add_scalar_mut(-feature.mean()));
        let mut design = design.insert_column(0, 1.0);
        for mut feature in design.column_iter_mut() {
            feature.iter_mut().zip(output).for_each(|(x, &predicted)| *x *= self.slope(predicted));
        }
        let mut normal = design.tr_mul(&design);
        // Neurons that are dead or alike would make it singular.
        normal.set_diagonal(
            &normal.diagonal().map(|element| element * (1.0 + 1e-6) + f64::MIN_POSITIVE),
        );
        let basis = normal
            .cholesky()
            .and_then(|normal| normal.l().solve_lower_triangular(&design.transpose()));
        let Some(mut pulls) = basis else { return [f64::NAN; 2] };
        // Each row pulls the fit by its residual. Only what different rows agree on is no noise.
        for (mut pull, (y, predicted)) in
            pulls.column_iter_mut().zip(self.values.iter().zip(output))
        {
            pull *= y - predicted;
        }
        let gain = pulls.column_sum().norm_squared() - pulls.norm_squared();
        let alone: f64 = pulls.column_iter().map(|pull| pull.norm_squared().powi(2)).sum();
        let variance = 2.0 * ((&pulls * pulls.transpose()).norm_squared() - alone);
        [gain, variance.max(0.0).sqrt()].map(|figure| figure / self.squares)
    }

    /// By how much an output of this value follows the sum of its last layer.
    fn slope(&self, output: f64) -> f64 {
        if self.is_class { output * (1.0 - output) } else { 1.0 }
    }
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The least and the greatest.
pub(super) fn ends(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| [low.min(x), high.max(x)])
}
