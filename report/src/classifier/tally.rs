//! Weighted counts of what passes, in memory that does not grow with the rows.

use super::metrics::Share;

/// The scores are kept in so many bins of the inverse sinh of their log-odds, from minus to plus `REACH`.
const SCORE_BINS: usize = 16_384;
const REACH: f64 = 6.0;
/// Points of a ROC curve lie this far apart, in the log-odds of the efficiency plus that of the fake rate.
const ROC_STEP: f64 = 0.15;

/// The rows of one class in one bin.
#[derive(Clone, Copy, Default)]
pub(super) struct Passing {
    /// The sums of the weights and of their squares, for the rows that fail and those that pass.
    sums: [[f64; 2]; 2],
    /// The weight that the baseline passes, and the squared weights of the rows on which the two differ.
    baseline: [f64; 2],
}

impl Passing {
    /// The `square` is what the row adds to the squared weights, which is more for a copy of an earlier one.
    pub fn add(&mut self, [weight, square]: [f64; 2], passes: bool, baseline_passes: bool) {
        let [sum, squares] = &mut self.sums[usize::from(passes)];
        (*sum, *squares) = (*sum + weight, *squares + square);
        self.baseline[0] += weight * f64::from(baseline_passes);
        self.baseline[1] += square * f64::from(baseline_passes != passes);
    }

    pub fn passed(&self) -> f64 {
        self.sums[1][0]
    }

    pub fn total(&self) -> f64 {
        self.sums[0][0] + self.passed()
    }

    /// The share that passes. Its error is binomial, and no less than that of one row.
    pub fn share(&self) -> Share {
        let (value, [[_, failing], [_, passing]]) = (self.passed() / self.total(), self.sums);
        let rows =
            if self.total() > 0.0 { self.total().powi(2) / (failing + passing) } else { 0.0 };
        let spread = (passing * (1.0 - value).powi(2) + failing * value * value).sqrt();
        Share { value, error: (spread / self.total()).max(rows.recip()).min(1.0), rows }
    }

    /// The baseline's share. Its error is that of the difference, to which only the rows on which the two differ add.
    pub fn baseline(&self) -> Share {
        let [value, error] =
            [self.baseline[0], self.baseline[1].sqrt()].map(|sum| sum / self.total());
        Share { value, error, ..self.share() }
    }
}

/// The weight of the background and of the signal at each score.
#[derive(Clone)]
pub(super) struct Scores(Vec<[f64; 2]>);

impl Default for Scores {
    fn default() -> Self {
        Self(vec![[0.0; 2]; SCORE_BINS])
    }
}

impl Scores {
    pub fn add(&mut self, log_odds: f32, is_signal: bool, weight: f64) {
        let place = 0.5 * (f64::from(log_odds).asinh() / REACH + 1.0) * SCORE_BINS as f64;
        self.0[(place as usize).min(SCORE_BINS - 1)][usize::from(is_signal)] += weight;
    }

    /// The area under the ROC curve, and some of its points.
    pub fn curve(&self) -> (f64, Vec<[f64; 2]>) {
        let totals = [0, 1].map(|class| self.0.iter().map(|bin| bin[class]).sum::<f64>());
        let log_odds = |share: f64| ((share + 1e-5) / (1.0 - share + 1e-5)).ln();
        let (mut area, mut passed, mut points, mut last) = (0.0, [0.0; 2], Vec::new(), f64::MIN);
        for bin in self.0.iter().rev() {
            let [background, signal] = [0, 1].map(|class| bin[class] / totals[class]);
            area += background * (passed[1] + 0.5 * signal);
            passed = [passed[0] + background, passed[1] + signal];
            let place = log_odds(passed[0]) + log_odds(passed[1]);
            if place > last + ROC_STEP && passed[1] > 0.0 {
                points.push([passed[1].min(1.0), passed[0].min(1.0)]);
                last = place;
            }
        }
        (area, points)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_has_the_binomial_error_and_heavy_rows_count_for_fewer() {
        let share = |weight: fn(i32) -> f64| {
            let mut passing = Passing::default();
            (0..100).for_each(|k| passing.add([weight(k), weight(k).powi(2)], k % 10 > 0, true));
            (passing.share(), passing.baseline())
        };
        let (even, baseline) = share(|_| 7.0);
        assert!(
            (even.value - 0.9).abs() + (even.error - 0.03).abs() + (even.rows - 100.0).abs() < 1e-9
        );
        assert!(
            (baseline.value - 1.0).abs() + (baseline.error - 10_f64.sqrt() / 100.0).abs() < 1e-9
        );
        assert!((share(|k| f64::from(k < 20)).0.rows - 20.0).abs() < 1e-9);
    }

    #[test]
    fn the_area_is_the_chance_that_signal_scores_higher_with_ties_as_half() {
        let mut scores = Scores::default();
        for (score, is_signal) in [(-900.0, false), (1.0, false), (1.0, true), (2.0, true)] {
            scores.add(score, is_signal, 1.0);
        }
        assert_eq!(scores.curve(), (0.875, vec![[0.5, 0.0], [1.0, 0.5], [1.0, 1.0]]));
    }
}
