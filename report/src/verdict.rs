//! Figures against their thresholds.

use std::fmt::{self, Display};

use gainsmith_files::Invalid;
use serde::{Serialize, Serializer};

use crate::{figure, percent};

/// More than this share of a sample is most of it.
pub(crate) const MOST: f64 = 0.5;
/// Why a threshold on a comparison was not applied.
pub(crate) const NO_BASELINE: &str = "there is no baseline";

/// One figure against its threshold.
#[derive(Serialize)]
pub(crate) struct Check {
    /// The threshold's key without its `max_`, and for an output of a table `:` and its name.
    pub name: String,
    pub value: f64,
    /// The largest value that passes, unless it is a `minimum`.
    pub limit: f64,
    /// Whether the limit is the least that passes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub minimum: bool,
    /// The statistical error of the value, where the check knows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
    /// Never true for NaN, which is also the value of an empty sample, nor beside a `reason`.
    pub passed: bool,
    /// The value of the baseline model, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<f64>,
    /// Why the check fails whatever its value is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
}

/// Why a figure within its limit would prove nothing. It is serialised as its sentence.
#[derive(Clone, Copy)]
pub(crate) enum Reason {
    TooFew { things: &'static str, found: usize, needed: usize, has_repeats: bool },
    MostlyOutside(f64),
    AbsurdBaseline(&'static str),
    AbsurdChain { efficiency: f64, fake_rate: f64 },
    FailedSelfCheck(&'static str),
    IdleSelector { rejected: f64 },
    AbsurdChi2(f64),
    NoBetterThan(&'static str),
    Unresolved { span: f64 },
    Stretched { bulk: f64, rms: f64 },
}

impl Reason {
    pub fn too_few(things: &'static str, found: usize, needed: usize) -> Option<Self> {
        (found < needed).then_some(Self::TooFew { things, found, needed, has_repeats: false })
    }

    /// A reason if most rows lie outside the trained range, unless the user has set a limit on that share.
    pub fn mostly_outside(share: f64, limit: Option<f64>) -> Option<Self> {
        (limit.is_none() && share > MOST).then_some(Self::MostlyOutside(share))
    }
}

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TooFew { things, found, needed, has_repeats } => {
                let cause = if has_repeats { ", since copies count only as weight" } else { "" };
                write!(f, "it needs {needed} {things}, and has {found}{cause}")
            }
            Self::MostlyOutside(share) => write!(
                f,
                "{} of the rows lie outside the trained range: check the units and the order of the inputs, or train on data like these",
                percent(share)
            ),
            Self::AbsurdBaseline(what) => write!(
                f,
                "the baseline does no better than {what}, so it is no measure: gate without it"
            ),
            Self::AbsurdChain { efficiency, fake_rate } => write!(
                f,
                "the baseline itself finds {} of the particles, with {} fakes: check the truth, the field, the detector and the tuning",
                percent(efficiency),
                percent(fake_rate)
            ),
            Self::FailedSelfCheck(name) => write!(
                f,
                "the baseline itself fails the self-check `{name}`: check the field, the detector and the tuning, or run `reconstruct` for the likely causes"
            ),
            Self::IdleSelector { rejected } => write!(
                f,
                "the selector drops only {} of the false candidates, so the cuts do all the work",
                percent(rejected)
            ),
            Self::AbsurdChi2(ratio) => write!(
                f,
                "the exact filter does not reproduce a sound fit of these tracks: its χ²/ndf is {}",
                figure(ratio)
            ),
            Self::NoBetterThan(what) => write!(f, "the model does no better than {what}"),
            Self::Unresolved { span } => write!(
                f,
                "the target varies by {}, which a float cannot resolve at its size: subtract its offset",
                figure(span)
            ),
            Self::Stretched { bulk, rms } => write!(
                f,
                "a few outliers stretch the range: 98% of the target lies within {}, and as a share of that the error is {}",
                figure(bulk),
                figure(rms)
            ),
        }
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Check {
    pub fn new(name: impl Into<String>, value: f64, limit: f64) -> Self {
        let (name, error, baseline, reason) = (name.into(), None, None, None);
        Self { name, value, limit, minimum: false, error, passed: value <= limit, baseline, reason }
    }

    pub fn at_least(name: impl Into<String>, value: f64, limit: f64) -> Self {
        Self { minimum: true, passed: value >= limit, ..Self::new(name, value, limit) }
    }

    pub fn with_error(self, error: f64) -> Self {
        Self { error: Some(error), ..self }
    }

    /// The value with its error, and the limit with its direction.
    pub fn texts(&self) -> [String; 2] {
        let error = self.error.map(|error| format!(" ± {}", figure(error))).unwrap_or_default();
        let direction = if self.minimum { "≥ " } else { "" };
        [figure(self.value) + &error, format!("{direction}{}", figure(self.limit))]
    }

    /// Fails the check if there is a reason to. An earlier reason stays.
    pub fn unless(self, reason: Option<Reason>) -> Self {
        Self { passed: self.passed && reason.is_none(), reason: self.reason.or(reason), ..self }
    }
}

/// A threshold that the user set and that was not applied.
#[derive(Serialize)]
pub(crate) struct NotChecked {
    /// The threshold's key without its `max_`.
    pub name: &'static str,
    pub reason: &'static str,
}

/// The outcome of the gate.
#[derive(Serialize)]
pub(crate) struct Verdict {
    /// Whether every check passed.
    pub passed: bool,
    /// Each check that the data allow.
    pub checks: Vec<Check>,
    pub not_checked: Vec<NotChecked>,
}

impl Verdict {
    pub fn new(checks: Vec<Check>) -> Self {
        Self { passed: checks.iter().all(|check| check.passed), checks, not_checked: Vec::new() }
    }

    pub fn push(&mut self, check: Check) {
        self.passed &= check.passed;
        self.checks.push(check);
    }

    /// Records that a threshold was not applied.
    pub fn skip(&mut self, name: &'static str, reason: &'static str) {
        self.not_checked.push(NotChecked { name, reason });
    }

    /// Fails every check if there is a reason to.
    pub fn unless(self, reason: Option<Reason>) -> Self {
        let checks = self.checks.into_iter().map(|check| check.unless(reason));
        Self { not_checked: self.not_checked, ..Self::new(checks.collect()) }
    }

    /// Notes the baseline's value in each check.
    pub fn compare_with(&mut self, baseline: &Self) {
        for check in &mut self.checks {
            check.baseline =
                baseline.checks.iter().find(|old| old.name == check.name).map(|old| old.value);
        }
    }
}

pub(crate) fn check_limit(name: &str, limit: f64) -> Result<(), Invalid> {
    if limit.is_finite() && limit >= 0.0 {
        return Ok(());
    }
    let cause = format!("must be finite and not negative, but is {limit}");
    Err(Invalid::new(format!("max_{name}"), cause))
}

/// The ratio of two errors. An error that stays zero has not grown.
pub(crate) fn growth(new: f64, old: f64) -> f64 {
    if new == old { 1.0 } else { new / old }
}
