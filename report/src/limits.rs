//! The thresholds of every kind of model.

use std::collections::BTreeSet;

use gainsmith_files::Invalid;

use crate::{chain, classifier, gain, table};

/// The config's table of a gain's thresholds.
pub const GAIN_GATE: &str = "gate";
/// The config's table of a regression's thresholds.
pub const TABLE_GATE: &str = "table_gate";
/// The config's table of a classifier's thresholds.
pub const CLASSIFIER_GATE: &str = "classifier_gate";
/// The config's table of the thresholds in the chain.
pub const CHAIN_GATE: &str = "chain_gate";

/// The thresholds of every kind, and which of them the user gave. Keys are such as `gate.max_mse`, or
/// `max_mse` for that of either kind.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// The thresholds of a model of the gain.
    pub gate: gain::Thresholds,
    /// The thresholds of a model of a table.
    pub table_gate: table::Thresholds,
    /// The thresholds of a classifier.
    pub classifier_gate: classifier::Thresholds,
    /// The thresholds of a selector or a gain in the chain.
    pub chain_gate: chain::Thresholds,
    /// The keys of a config, which may serve models of several kinds.
    pub configured: BTreeSet<String>,
    /// The keys that were given for this very model.
    pub demanded: BTreeSet<String>,
}

impl Limits {
    /// The checks whose upper limit the user gave in this table: its keys without their `max_`.
    pub(crate) fn stated_in(&self, table: &str) -> Vec<&str> {
        let all = self.configured.iter().chain(&self.demanded);
        all.filter_map(|key| key.strip_prefix(table)?.strip_prefix(".max_")).collect()
    }

    /// Fails if thresholds were given that would go unchecked, since the model takes its thresholds from `table`.
    pub fn check_table(&self, table: &str) -> Result<(), Invalid> {
        let is_foreign = |key: &&String| match key.split_once('.') {
            Some((given, _)) => given != table,
            // A key without a table is one that gains and tables both have.
            None => ![GAIN_GATE, TABLE_GATE].contains(&table),
        };
        let only_foreign =
            self.configured.first().filter(|_| self.configured.iter().all(|key| is_foreign(&key)));
        let Some(key) = self.demanded.iter().find(is_foreign).or(only_foreign) else {
            return Ok(());
        };
        let lacks = if key.starts_with(GAIN_GATE) && table != CHAIN_GATE {
            " has no fallback and no σ ratio, and"
        } else {
            ""
        };
        let cause = format!(
            "is for another kind of model: this one{lacks} takes its thresholds from `[{table}]`"
        );
        Err(Invalid::new(key, cause))
    }
}
