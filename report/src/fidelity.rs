//! The checks of an imported model against the network that it was made from.

use gainsmith_surrogate::{Kind, Spread};

use crate::report::{FIDELITY, SCORE_RMS};
use crate::table::STRETCHED;
use crate::{Check, Evaluation, Limits, percent};

impl Limits {
    /// The most by which an imported model may miss its source: the rms error of a classifier's probabilities, or that of
    /// a regression's worst output as a share of its range.
    pub fn max_miss(&self, is_classifier: bool) -> f64 {
        let gate = &self.table_gate;
        let loosest =
            gate.outputs.values().filter_map(|own| own.max_rms).fold(gate.max_rms, f64::max);
        if is_classifier { self.classifier_gate.max_score_rms } else { loosest }
    }
}

/// What a regression's errors are shares of: the range of its output, unless a few outliers stretch that.
pub fn error_unit(Spread { span, bulk, .. }: Spread) -> f64 {
    if bulk > 0.0 && span > STRETCHED * bulk { bulk } else { span }
}

impl Evaluation {
    /// Adds the check of what an imported model records of its making.
    pub(crate) fn check_fidelity(&mut self, model: &dyn Kind, limits: &Limits) {
        let Some(fidelity) = &model.card().fidelity else { return };
        let is_classifier = !model.classes().is_empty();
        let (rms, limit) = (fidelity.rms, limits.max_miss(is_classifier));
        let warning = if is_classifier {
            format!(
                "its score misses your network's by {rms:.4} rms, and `max_score_rms` in `[classifier_gate]` is {limit}"
            )
        } else {
            let [rms, limit] = [rms, limit].map(percent);
            format!(
                "it misses your network's outputs by {rms} rms, and `max_rms` in `[table_gate]` is {limit}"
            )
        };
        let check = Check::new(FIDELITY, rms, limit);
        self.add_check(check, (!check.passed).then_some(warning));
    }

    /// Adds the check of an imported classifier's rms error against its source, on the rows that were judged.
    pub fn check_score(&mut self, rms: f64, limits: &Limits) {
        self.add_check(Check::new(SCORE_RMS, rms, limits.max_miss(true)), None);
    }

    /// False for an imported model that is too far from its source.
    pub fn is_faithful(&self) -> bool {
        self.verdict.checks.iter().all(|check| check.passed || check.name != FIDELITY)
    }
}
