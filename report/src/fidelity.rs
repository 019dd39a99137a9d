//! The checks of an imported model against the network that it was made from.

use gainsmith_surrogate::{Kind, Spread};

use crate::evaluation::{FIDELITY, SCORE_RMS};
use crate::table::STRETCHED;
use crate::verdict::Check;
use crate::{Evaluation, Limits, percent};

impl Limits {
    /// The most by which an imported model may miss its source: the rms error of a classifier's probabilities, or that of
    /// a regression's worst output as a share of its range.
    pub fn max_miss(&self, is_classifier: bool) -> f64 {
        let gate = &self.table_gate;
        let by_output = gate.outputs.values().filter_map(|output| output.max_rms);
        let loosest = by_output.fold(gate.max_rms, f64::max);
        if is_classifier { self.classifier_gate.max_score_rms } else { loosest }
    }

    /// [`Self::max_miss`] for the output whose limit is strictest.
    pub fn least_miss(&self, is_classifier: bool) -> f64 {
        let by_output = self.table_gate.outputs.values().filter_map(|output| output.max_rms);
        if is_classifier {
            self.max_miss(true)
        } else {
            by_output.fold(self.table_gate.max_rms, f64::min)
        }
    }
}

/// What a regression's errors are shares of: the range of its output, unless a few outliers stretch that.
pub fn error_unit(Spread { span, bulk, .. }: Spread) -> f64 {
    if bulk > 0.0 && span > STRETCHED * bulk { bulk } else { span }
}

impl Evaluation {
    /// Adds the check of the error that an imported model recorded when it was made.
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
        self.warnings.extend((!check.passed).then_some(warning));
        self.verdict.push(check);
    }

    /// Adds the check of an imported classifier's rms error against its source, on the evaluated rows.
    pub fn check_score(&mut self, rms: f64, limits: &Limits) {
        self.verdict.push(Check::new(SCORE_RMS, rms, limits.max_miss(true)));
    }

    /// Whether the model is close enough to the network that it was imported from, if there is one.
    pub fn is_faithful(&self) -> bool {
        self.verdict.checks.iter().all(|check| check.passed || check.name != FIDELITY)
    }
}
