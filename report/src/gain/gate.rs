//! The thresholds of a gain's model.

use gainsmith_files::Invalid;

use super::rules::{Holds, RULES, Rule, Thresholds, Value};
use crate::verdict::growth;
use crate::{Check, Metrics, NotChecked, Reason, Verdict};

/// Fewer tracks have no 99th percentile, and fewer updates no share to speak of.
const FEWEST_TRACKS: usize = 100;
const FEWEST_UPDATES: usize = 100;
/// Outside this range of χ²/ndf, the hits or their errors are not what the file says they are.
const SOUND_CHI2: std::ops::RangeInclusive<f64> = 0.05..=10.0;
/// An MSE below this is rounding, which no network improves on.
const ROUNDING_MSE: f64 = 1e-12;
const ZEROED: &str = "with its outputs set to zero";

impl Thresholds {
    /// Fails if a threshold is set that data which hold so much cannot give. One is set if its key
    /// is among the `stated`, or it is not at its default.
    pub(super) fn check_data(
        &self,
        holds: Holds,
        has_baseline: bool,
        stated: &[&str],
    ) -> Result<(), Invalid> {
        let applies = |rule: &&Rule| has_baseline || matches!(rule.value, Value::Own(_));
        match RULES
            .iter()
            .filter(applies)
            .find(|rule| rule.needs > holds && self.is_set(rule, stated))
        {
            Some(rule) => {
                let needs = if rule.needs == Holds::Truth {
                    "the truth of generated tracks"
                } else {
                    "whole tracks, and not a log of updates"
                };
                Err(Invalid::new(
                    format!("max_{}", rule.name),
                    format!("is set, but these data cannot give it: it needs {needs}"),
                ))
            }
            None => Ok(()),
        }
    }

    pub(super) fn verdict(
        &self,
        metrics: &Metrics,
        baseline: Option<&Metrics>,
        stated: &[&str],
    ) -> Verdict {
        let (mut checks, mut not_checked) = (Vec::new(), Vec::new());
        for rule @ &Rule { name, needs, .. } in &RULES {
            let is_set = self.is_set(rule, stated);
            let value = match (&rule.value, baseline) {
                (Value::Own(value), _) => value(metrics),
                (Value::Growth(value), Some(old)) => {
                    value(metrics).zip(value(old)).map(|(new, old)| growth(new, old))
                }
                (Value::Growth(_), None) => {
                    not_checked.extend(is_set.then(|| NotChecked::without_baseline(name)));
                    continue;
                }
            };
            if needs > Holds::Updates && metrics.accuracy.updates == 0 {
                not_checked.extend(is_set.then_some(NotChecked {
                    name,
                    reason: "no track has an update for the network",
                }));
            } else if value.is_some() || is_set {
                checks.push(
                    Check::new(name, value.unwrap_or(f64::NAN), (rule.limit)(self))
                        .unless(reason(rule, metrics, baseline)),
                );
            }
        }
        let verdict = Verdict { not_checked, ..Verdict::new(checks) };
        match baseline {
            Some(old) => verdict.beside(&self.verdict(old, None, &[])),
            None => verdict,
        }
    }

    fn is_set(&self, rule: &Rule, stated: &[&str]) -> bool {
        stated.iter().any(|key| key.strip_prefix("max_") == Some(rule.name))
            || (rule.limit)(self) != (rule.limit)(&Self::default())
    }
}

fn reason(rule: &Rule, metrics: &Metrics, baseline: Option<&Metrics>) -> Option<Reason> {
    let compared = baseline.filter(|_| matches!(rule.value, Value::Growth(_)));
    let absurd_baseline = compared.is_some_and(is_idle).then_some(Reason::AbsurdBaseline(ZEROED));
    if rule.needs == Holds::Updates {
        let idle = (rule.name == "mse" && is_idle(metrics)).then_some(Reason::NoBetterThan(ZEROED));
        let few = Reason::too_few("updates", metrics.effective_updates, FEWEST_UPDATES);
        return few.or(idle).or(absurd_baseline);
    }
    let closure = metrics.closure.as_ref()?;
    let chi2 = closure.chi2_per_ndf.exact;
    let absurd =
        (closure.ndf > 0 && !SOUND_CHI2.contains(&chi2)).then_some(Reason::AbsurdChi2(chi2));
    let few = Reason::too_few("tracks", metrics.effective_tracks, FEWEST_TRACKS);
    absurd.or(few).or(absurd_baseline)
}

fn is_idle(Metrics { accuracy, .. }: &Metrics) -> bool {
    accuracy.mse >= accuracy.mse_zeroed.max(ROUNDING_MSE)
}
