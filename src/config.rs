//! The TOML config: one table for each library that has settings.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use gainsmith_datasets::{Error, Generator, Recipe, Shard};
use gainsmith_files::{Invalid, Source, Validate, read_toml};
use gainsmith_report::{Thresholds, table};
use gainsmith_surrogate::table::Column;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub generate: Recipe,
    pub surrogate: gainsmith_surrogate::Settings,
    pub train: gainsmith_train::Settings,
    pub gate: Thresholds,
    pub table: TableSettings,
    pub table_gate: table::Thresholds,
}

/// The `[table]` table. Naming any column makes the job one of a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TableSettings {
    pub inputs: Vec<String>,
    pub targets: Vec<String>,
    pub log: Vec<String>,
    pub ramps: Option<usize>,
}

impl TableSettings {
    pub fn is_used(&self) -> bool {
        *self != Self::default()
    }
}

impl Config {
    /// Of both stages of training.
    pub fn steps(&self) -> u64 {
        self.train.float_steps + self.train.qat_steps
    }

    /// Fails if a threshold is set for an output that there is not.
    pub fn check_outputs(&self, targets: &[Column]) -> Result<(), Invalid> {
        let checked =
            self.table_gate.check_names(targets.iter().map(|column| column.name.as_str()));
        checked.map_err(|invalid| invalid.within("table_gate"))
    }
}

impl Validate for Config {
    fn validate(&self) -> Result<(), Invalid> {
        self.generate.validate().map_err(|invalid| invalid.within("generate"))?;
        self.surrogate.validate().map_err(|invalid| invalid.within("surrogate"))?;
        self.train.validate().map_err(|invalid| invalid.within("train"))?;
        self.gate.validate().map_err(|invalid| invalid.within("gate"))?;
        Invalid::unless_in("table.ramps", self.table.ramps.unwrap_or(1), 1..=64)?;
        self.table_gate.validate().map_err(|invalid| invalid.within("table_gate"))
    }
}

#[derive(Args)]
pub struct ConfigFlag {
    /// A TOML config. Flags override it, and the files that it names lie relative to it
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

impl ConfigFlag {
    /// The file's settings or the defaults, after `apply_flags` has had its say.
    pub fn load(&self, apply_flags: impl FnOnce(&mut Config)) -> Result<Config> {
        let mut config = Config::default();
        if let Some(path) = &self.config {
            config = read_toml(Source::open(path)?)?;
            let folder = path.parent().unwrap_or(Path::new(""));
            config.generate.files_mut().for_each(|file| *file = folder.join(&file));
        }
        apply_flags(&mut config);
        config.validate()?;
        Ok(config)
    }

    /// Loads the detector and the field, against which the recipe's last keys are checked.
    pub fn generator<'a>(&self, config: &'a Config, shard: Shard) -> Result<Generator<'a>> {
        Generator::new(&config.generate, shard).map_err(|error| match (error, &self.config) {
            (Error::Settings(invalid), Some(path)) => {
                invalid.within("generate").in_file(path).into()
            }
            (error, _) => error.into(),
        })
    }

    /// The config file and the files that `config` names: no output may replace one.
    pub fn inputs(&self, config: &Config) -> Vec<PathBuf> {
        config
            .generate
            .clone()
            .files_mut()
            .map(|file| file.clone())
            .chain(self.config.clone())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_gives_the_true_defaults() {
        let page =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/configuration.md"))
                .unwrap();
        let listed = page.split("```").nth(1).unwrap().trim_start_matches("toml");
        let mut listed: Config = read_toml(Source::from_bytes("configuration.md", listed)).unwrap();
        // The constant is a product, and differs from its decimal in the last bit.
        let mass = Config::default().generate.gun.mass;
        assert!((std::mem::replace(&mut listed.generate.gun.mass, mass) - mass).abs() < 1e-15);
        assert_eq!(serde_json::json!(listed), serde_json::json!(Config::default()));
    }
}
