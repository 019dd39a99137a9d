//! Applies the thresholds to a model of the gain.

use gainsmith_files::Invalid;

use super::metrics::Metrics;
use super::rules::{Holds, RULES, Rule, Thresholds, Value};
use crate::verdict::{Check, NO_BASELINE, Reason, Verdict, growth};

/// Fewer tracks have no 99th percentile, and fewer updates no share to speak of.
const FEWEST_TRACKS: usize = 100;
const FEWEST_UPDATES: usize = 100;
/// Outside this range of χ²/ndf, the hits or their errors are not what the file says they are.
const SOUND_CHI2: std::ops::RangeInclusive<f64> = 0.05..=10.0;
/// An MSE below this is rounding, which no network improves on.
const ROUNDING_MSE: f64 = 1e-12;
const ZEROED: &str = "with its outputs set to zero";

impl Thresholds {
    /// Fails if a threshold is set that needs more than the data hold.
    pub(super) fn check_data(
        &self,
        holds: Holds,
        has_baseline: bool,
        stated: &[&str],
    ) -> Result<(), Invalid> {
        let applies = |rule: &&Rule| has_baseline || matches!(rule.value, Value::Direct(_));
        let is_unmet = |rule: &&Rule| rule.needs > holds && self.is_set(rule, stated);
        let Some(rule) = RULES.iter().filter(applies).find(is_unmet) else { return Ok(()) };
        let needs = match rule.needs {
            Holds::Truth => "the truth of generated tracks",
            _ => "whole tracks, and not a log of updates",
        };
        let cause = format!("is set, but these data cannot give it: it needs {needs}");
        Err(Invalid::new(format!("max_{}", rule.name), cause))
    }

    pub(super) fn verdict(
        &self,
        metrics: &Metrics,
        baseline: Option<&Metrics>,
        stated: &[&str],
    ) -> Verdict {
        let mut verdict = Verdict::new(Vec::new());
        for rule in &RULES {
            let value = match (&rule.value, baseline) {
                (Value::Growth(_), None) => Err(NO_BASELINE),
                _ if rule.needs > Holds::Updates && metrics.accuracy.updates == 0 => {
                    Err("no track has an update for the network")
                }
                (Value::Direct(value), _) => Ok(value(metrics)),
                (Value::Growth(value), Some(old)) => {
                    Ok(value(metrics).zip(value(old)).map(|(new, old)| growth(new, old)))
                }
            };
            match value {
                Err(_) | Ok(None) if !self.is_set(rule, stated) => {}
                Err(why) => verdict.skip(rule.name, why),
                Ok(value) => verdict.push(
                    Check::new(rule.name, value.unwrap_or(f64::NAN), (rule.limit)(self))
                        .unless(reason(rule, metrics, baseline)),
                ),
            }
        }
        if let Some(old) = baseline {
            verdict.compare_with(&self.verdict(old, None, &[]));
        }
        verdict
    }

    /// Whether the user stated this threshold, or it is not at its default.
    fn is_set(&self, rule: &Rule, stated: &[&str]) -> bool {
        stated.contains(&rule.name) || (rule.limit)(self) != (rule.limit)(&Self::default())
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
