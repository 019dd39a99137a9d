//! The thresholds of a table's model.

use std::collections::BTreeMap;

use gainsmith_files::{Invalid, Validate};
use serde::{Deserialize, Serialize};

use super::{Metrics, Output};
use crate::gate::{check_limit, growth};
use crate::{Check, Verdict};

/// The `[table_gate]` table of a config. Errors are shares of each target's range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Thresholds {
    /// On the rms error of each output, and on that of a logarithmic one's logarithm.
    pub max_rms: f64,
    /// On the largest error of each output.
    pub max_error: Option<f64>,
    /// On the mean squared error over all outputs, in the table's own units.
    pub max_mse: Option<f64>,
    /// On the share of rows outside the trained range.
    pub max_outside: Option<f64>,
    /// On each output's rms error over that of a baseline model.
    pub max_rms_growth: f64,
    /// Thresholds of single outputs, by name.
    pub outputs: BTreeMap<String, OutputThresholds>,
}

/// What one output has in place of the common thresholds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct OutputThresholds {
    /// In place of [`Thresholds::max_rms`].
    pub max_rms: Option<f64>,
    /// In place of [`Thresholds::max_error`].
    pub max_error: Option<f64>,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            max_rms: 0.005,
            max_error: None,
            max_mse: None,
            max_outside: None,
            max_rms_growth: 1.1,
            outputs: BTreeMap::new(),
        }
    }
}

impl Thresholds {
    /// Fails if a threshold is set for an output that is not among these.
    pub fn check_names<'a>(&self, outputs: impl Iterator<Item = &'a str>) -> Result<(), Invalid> {
        let outputs: Vec<&str> = outputs.collect();
        match self.outputs.keys().find(|name| !outputs.contains(&name.as_str())) {
            Some(name) => Err(Invalid::new(name, format!("is not among the targets {outputs:?}"))
                .within("outputs")),
            None => Ok(()),
        }
    }

    /// Compares each figure with its threshold, and with a baseline's figures on the same rows.
    pub fn judge(&self, metrics: &Metrics, baseline: Option<&Metrics>) -> Verdict<String> {
        let verdict = |metrics: &Metrics| {
            let mse = self.max_mse.map(|limit| Check::new("mse".into(), metrics.mse, limit));
            let outside =
                self.max_outside.map(|limit| Check::new("outside".into(), metrics.outside, limit));
            Verdict::new(
                metrics
                    .outputs
                    .iter()
                    .flat_map(|output| self.checks(output))
                    .chain(mse)
                    .chain(outside)
                    .collect(),
            )
        };
        let Some(baseline) = baseline else { return verdict(metrics) };
        let growths = metrics.outputs.iter().zip(&baseline.outputs).map(|(new, old)| {
            Check::new(
                format!("rms_growth:{}", new.name),
                growth(new.rms, old.rms),
                self.max_rms_growth,
            )
        });
        verdict(metrics).beside(&verdict(baseline), growths)
    }

    fn checks(&self, output: &Output) -> impl Iterator<Item = Check<String>> {
        let own = self.outputs.get(&output.name).copied().unwrap_or_default();
        let max_rms = own.max_rms.unwrap_or(self.max_rms);
        [
            ("rms", Some((output.rms, max_rms))),
            ("log_rms", output.log_rms.map(|value| (value, max_rms))),
            ("error", own.max_error.or(self.max_error).map(|limit| (output.error, limit))),
        ]
        .into_iter()
        .filter_map(|(kind, pair)| {
            pair.map(|(value, limit)| Check::new(format!("{kind}:{}", output.name), value, limit))
        })
    }
}

impl Validate for Thresholds {
    fn validate(&self) -> Result<(), Invalid> {
        let check = |limits: &[(&str, Option<f64>)]| {
            limits.iter().try_for_each(|&(name, limit)| check_limit(name, limit.unwrap_or(0.0)))
        };
        check(&[
            ("rms", Some(self.max_rms)),
            ("error", self.max_error),
            ("mse", self.max_mse),
            ("outside", self.max_outside),
            ("rms_growth", Some(self.max_rms_growth)),
        ])?;
        self.outputs.iter().try_for_each(|(name, own)| {
            check(&[("rms", own.max_rms), ("error", own.max_error)])
                .map_err(|invalid| invalid.within(name).within("outputs"))
        })
    }
}
