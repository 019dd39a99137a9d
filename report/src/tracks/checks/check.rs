//! One check of a reconstruction, and what the checks share.

use serde::Serialize;

/// The efficiency is that of the particles above this pT in GeV.
pub(super) const EFFICIENCY_PT: f64 = 1.0;
pub(super) const LIKELY_MISREAD: &str = "Likely causes are lengths that are not in mm, standard deviations given for variances, \
                              another detector or field than the events were recorded in";

/// One figure of a reconstruction against what it must be.
#[derive(Clone, Debug, Serialize)]
pub struct SelfCheck {
    /// The check's key in `metrics.json`.
    pub name: &'static str,
    /// The measured value.
    pub value: f64,
    /// The least and the largest value that pass.
    pub range: [f64; 2],
    /// Whether the value lies in the range.
    pub passed: bool,
    /// For a check that failed: what is wrong, and the likely causes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl SelfCheck {
    pub(crate) fn new(
        name: &'static str,
        value: f64,
        range: [f64; 2],
        why: impl FnOnce() -> String,
    ) -> Self {
        let passed = (range[0]..=range[1]).contains(&value);
        Self { name, value, range, passed, reason: (!passed).then(why) }
    }
}

pub(super) fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole as f64
}
