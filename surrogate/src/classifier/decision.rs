//! What a classifier makes of a row.

use crate::column::Status;
use crate::kind::Predictions;

/// What the header's `classify` gives for a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision {
    /// Where the inputs lie. An invalid row does not pass, and its probabilities are zero.
    pub status: Status,
    /// The first accumulator less its cut. With a softmax or in a graph, 2²⁴ times the score takes its place.
    pub margin: i32,
    /// The probability of the signal.
    pub score: f32,
    /// The likeliest class.
    pub label: i32,
    /// With more than two classes, the probability of each.
    pub probabilities: Vec<f32>,
}

impl Decision {
    /// Whether the row is taken for signal.
    pub fn passes(&self) -> bool {
        self.margin >= 0
    }

    /// The names of a classifier's outputs.
    pub(crate) fn columns(classes: &[i32]) -> Vec<String> {
        let several =
            ["class".to_owned()].into_iter().chain(classes.iter().map(|class| format!("p{class}")));
        ["score", "pass"]
            .map(String::from)
            .into_iter()
            .chain(several.filter(|_| classes.len() > 2))
            .collect()
    }

    /// The outputs for these decisions.
    pub(crate) fn predictions(decisions: &[Self]) -> Predictions {
        let mut values = Vec::with_capacity(2 * decisions.len());
        for decision @ Self { score, label, probabilities, .. } in decisions {
            values.extend([f64::from(*score), f64::from(decision.passes())]);
            values.extend((!probabilities.is_empty()).then_some(f64::from(*label)));
            values.extend(probabilities.iter().copied().map(f64::from));
        }
        let statuses = decisions.iter().map(|decision| decision.status.name()).collect();
        Predictions { values, single: true, whole: &[1, 2], statuses: Some(statuses) }
    }

    /// The words of `classify_out` in `harness.cuh`.
    pub(crate) fn words(&self) -> impl Iterator<Item = u32> {
        let whole =
            [self.status as u32, self.passes().into(), self.margin as u32, self.label as u32];
        whole.into_iter().chain(
            [&self.score].into_iter().chain(&self.probabilities).map(|share| share.to_bits()),
        )
    }
}
