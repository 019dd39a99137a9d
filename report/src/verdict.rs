//! Figures against their thresholds.

use std::fmt::{self, Display};

use gainsmith_files::Invalid;
use serde::{Serialize, Serializer};

use crate::{figure, percent};

/// More than this share of a sample is most of it.
pub(crate) const MOST: f64 = 0.5;

/// One figure against its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Check<N = &'static str> {
    /// The threshold's key without its `max_`, and for an output of a table `:` and its name.
    pub name: N,
    /// What was measured.
    pub value: f64,
    /// The most that passes, unless it is a `minimum`.
    pub limit: f64,
    /// Whether the limit is the least that passes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) minimum: bool,
    /// The statistical error of the value, where the check knows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
    /// Never true for NaN, which is also the value of an empty sample, nor beside a `reason`.
    pub passed: bool,
    /// The value of the baseline model, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<f64>,
    /// Why it fails whatever its value is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
}

/// Why a figure within its limit would prove nothing. It is serialised as its sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's sentence explains its fields")]
pub enum Reason {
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
    pub(crate) fn too_few(things: &'static str, found: usize, needed: usize) -> Option<Self> {
        (found < needed).then_some(Self::TooFew { things, found, needed, has_repeats: false })
    }

    /// For this share of the rows outside the trained range, where the user has set no limit on it.
    pub(crate) fn mostly_outside(share: f64, limit: Option<f64>) -> Option<Self> {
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
            Self::AbsurdBaseline(what) => {
                write!(
                    f,
                    "the baseline does no better than {what}, so it is no measure: gate without it"
                )
            }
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

impl<N> Check<N> {
    pub(crate) fn new(name: N, value: f64, limit: f64) -> Self {
        let (error, baseline, reason) = Default::default();
        Self { name, value, limit, minimum: false, error, passed: value <= limit, baseline, reason }
    }

    pub(crate) fn at_least(name: N, value: f64, limit: f64) -> Self {
        Self { minimum: true, passed: value >= limit, ..Self::new(name, value, limit) }
    }

    pub(crate) fn with_error(self, error: f64) -> Self {
        Self { error: Some(error), ..self }
    }

    /// The value with its error, and the limit with its direction.
    pub(crate) fn texts(&self) -> [String; 2] {
        let error = self.error.map(|error| format!(" ± {}", figure(error))).unwrap_or_default();
        let direction = if self.minimum { "≥ " } else { "" };
        [figure(self.value) + &error, format!("{direction}{}", figure(self.limit))]
    }

    /// Fails it if there is a reason to. It keeps any reason that it has.
    pub(crate) fn unless(self, reason: Option<Reason>) -> Self {
        Self { passed: self.passed && reason.is_none(), reason: self.reason.or(reason), ..self }
    }
}

/// A threshold that the user set and that was not applied.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct NotChecked {
    /// Its key without the `max_`.
    pub name: &'static str,
    /// Why not.
    pub reason: &'static str,
}

impl NotChecked {
    pub(crate) fn without_baseline(name: &'static str) -> Self {
        Self { name, reason: "there is no baseline" }
    }
}

/// The outcome of the gate.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict<N = &'static str> {
    /// Whether every check passed.
    pub passed: bool,
    /// Each check that the data allow.
    pub checks: Vec<Check<N>>,
    /// The thresholds that were set in vain.
    pub(crate) not_checked: Vec<NotChecked>,
}

impl<N: PartialEq> Verdict<N> {
    pub(crate) fn new(checks: Vec<Check<N>>) -> Self {
        Self { passed: checks.iter().all(|check| check.passed), checks, not_checked: Vec::new() }
    }

    /// With these checks too.
    pub(crate) fn and(self, more: impl IntoIterator<Item = Check<N>>) -> Self {
        Self {
            not_checked: self.not_checked,
            ..Self::new(self.checks.into_iter().chain(more).collect())
        }
    }

    /// Fails every check if there is a reason to.
    pub(crate) fn unless(self, reason: Option<Reason>) -> Self {
        let checks = self.checks.into_iter().map(|check| check.unless(reason));
        Self { not_checked: self.not_checked, ..Self::new(checks.collect()) }
    }

    /// With the baseline's value in each check.
    pub(crate) fn beside(mut self, baseline: &Self) -> Self {
        for check in &mut self.checks {
            check.baseline =
                baseline.checks.iter().find(|old| old.name == check.name).map(|old| old.value);
        }
        self
    }
}

impl<N: From<&'static str>> Verdict<N> {
    pub(crate) fn push(&mut self, check: Check) {
        let Check { name, value, limit, minimum, error, passed, baseline, reason } = check;
        self.checks.push(Check {
            name: name.into(),
            value,
            limit,
            minimum,
            error,
            passed,
            baseline,
            reason,
        });
        self.passed &= passed;
    }
}

pub(crate) fn check_limit(name: &str, limit: f64) -> Result<(), Invalid> {
    if limit.is_finite() && limit >= 0.0 {
        return Ok(());
    }
    Err(Invalid::new(
        format!("max_{name}"),
        format!("must be finite and not negative, but is {limit}"),
    ))
}

/// An error that stays zero has not grown.
pub(crate) fn growth(new: f64, old: f64) -> f64 {
    if new == old { 1.0 } else { new / old }
}
