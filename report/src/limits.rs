//! The thresholds of every kind of model.

use std::collections::BTreeSet;

use gainsmith_files::Invalid;

use crate::Thresholds;
use crate::chain::Thresholds as ChainThresholds;
use crate::classifier::Thresholds as ClassifierThresholds;
use crate::table::Thresholds as TableThresholds;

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
    /// For a model of the gain.
    pub gate: Thresholds,
    /// For a model of a table.
    pub table_gate: TableThresholds,
    /// For a classifier.
    pub classifier_gate: ClassifierThresholds,
    /// For a selector or a gain in the chain.
    pub chain_gate: ChainThresholds,
    /// The keys of a config, which may serve models of several kinds.
    pub configured: BTreeSet<String>,
    /// The keys that were given for this very model.
    pub demanded: BTreeSet<String>,
}

impl Limits {
    /// Those that the user gave under this table.
    pub(crate) fn stated_in(&self, table: &str) -> Vec<&str> {
        let all = self.configured.iter().chain(&self.demanded);
        all.filter_map(|key| key.strip_prefix(table)?.strip_prefix('.')).collect()
    }

    /// Fails if thresholds were given that a model which takes its own from this table would pass unchecked.
    pub fn check_table(&self, table: &str) -> Result<(), Invalid> {
        let is_foreign = |key: &&String| match key.split_once('.') {
            Some((own, _)) => own != table,
            // Gains and tables both have it.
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
        Err(Invalid::new(
            key,
            format!(
                "is for another kind of model: this one{lacks} takes its thresholds from `[{table}]`"
            ),
        ))
    }
}
