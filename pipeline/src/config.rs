//! The TOML config: one table for each library that has settings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gainsmith_datasets::{Generator, Recipe, Shard};
use gainsmith_files::{Invalid, Source, Validate, read_toml};
use gainsmith_quantize::MAX_COMPONENTS;
use gainsmith_report::{
    CHAIN_GATE, CLASSIFIER_GATE, GAIN_GATE, Limits, TABLE_GATE, Thresholds, chain, classifier,
    table,
};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::progress::warn_of;
use crate::{EncodingKind, Error, Name, Progress, Result, cuts};

/// Every setting that shapes or gates a model. `docs/configuration.md` lists them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The tracks that are generated where no data are given.
    pub generate: Recipe,
    /// The encoding and the loss of a gain.
    pub surrogate: gainsmith_surrogate::Settings,
    /// The network, and its training.
    pub train: gainsmith_train::Settings,
    /// The thresholds of a gain.
    pub gate: Thresholds,
    /// The columns of a table. Naming any makes the job one of a table.
    pub table: TableSettings,
    /// The thresholds of a table's model.
    pub table_gate: table::Thresholds,
    /// The settings of a classifier. Naming a label makes the job one of a classifier.
    pub classifier: gainsmith_surrogate::classifier::Settings,
    /// The thresholds of a classifier.
    pub classifier_gate: classifier::Thresholds,
    /// The thresholds of a selector or a gain in the chain.
    pub chain_gate: chain::Thresholds,
    #[serde(skip)]
    file: Option<PathBuf>,
    /// The keys of the thresholds that the file holds.
    #[serde(skip)]
    configured: BTreeSet<String>,
    /// The keys of the thresholds that a front end has demanded.
    #[serde(skip)]
    demanded: BTreeSet<String>,
    /// The keys of the other settings that were given.
    #[serde(skip)]
    stated: BTreeSet<String>,
}

/// What a config makes a model of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Subject {
    Gain,
    Table,
    Classifier,
}

/// The `[table]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TableSettings {
    /// The columns to read: names, positions from 0, or arrays.
    pub inputs: Vec<String>,
    /// The columns to predict.
    pub targets: Vec<String>,
    /// The columns whose logarithm the network works with.
    pub log: Vec<String>,
    /// The number of 8-bit codes that carry each input.
    pub ramps: Option<usize>,
    /// Whether a linear part goes past the network in float. Left out, it does for each target that it helps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bypass: Option<bool>,
    /// Whether the model learns each target's distribution, and gives a σ with each value.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uncertainty: bool,
    /// The number of Gaussians in each distribution. Left out, a target has three if they fit better than one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub components: Option<usize>,
}

impl Subject {
    pub const ALL: [Self; 3] = [Self::Gain, Self::Table, Self::Classifier];

    /// The name of the config's table that holds the thresholds.
    pub fn gate(self) -> &'static str {
        [GAIN_GATE, TABLE_GATE, CLASSIFIER_GATE][self as usize]
    }

    /// The name of the figure by which models are ranked.
    pub fn error(self) -> &'static str {
        ["mse", "rms", "fake_rate"][self as usize]
    }

    pub fn default_name(self) -> Name {
        [Name::default, Name::for_table, Name::for_classifier][self as usize]()
    }
}

/// Which keys a file sets in each of its tables.
#[derive(Deserialize)]
#[serde(transparent)]
struct Keys(BTreeMap<String, BTreeMap<String, IgnoredAny>>);

impl Validate for Keys {
    fn validate(&self) -> std::result::Result<(), Invalid> {
        Ok(())
    }
}

impl Config {
    /// Reads and checks a file. The files that it names lie relative to it.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = Source::open(path)?.read_text()?;
        let source = || Source::from_bytes(path, &text[..]);
        let (mut config, keys): (Self, Keys) = (read_toml(source())?, read_toml(source())?);
        let folder = path.parent().unwrap_or(Path::new(""));
        config.generate.files_mut().for_each(|file| *file = folder.join(&file));
        config.classifier.cuts.iter_mut().for_each(|file| *file = folder.join(&file));
        config.note_as_given(keys);
        Ok(Self { file: Some(path.to_owned()), ..config })
    }

    /// Overlays these tables of keys, as if the config's file had them.
    pub fn overlaid(self, tables: toml::Table) -> Result<Self> {
        fn overlay(base: &mut toml::Table, new: toml::Table) {
            for (key, value) in new {
                match (base.get_mut(&key), value) {
                    (Some(toml::Value::Table(old)), toml::Value::Table(new)) => overlay(old, new),
                    (_, value) => drop(base.insert(key, value)),
                }
            }
        }
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::options(cause.to_string().trim().replace('\n', " "))
        };
        let keys = tables.clone().try_into().map_err(|cause| refuse(&cause))?;
        let mut all = toml::Table::try_from(&self).map_err(|cause| refuse(&cause))?;
        overlay(&mut all, tables);
        let settings: Self = all.try_into().map_err(|cause| refuse(&cause))?;
        let Self { file, configured, demanded, stated, .. } = self;
        let mut config = Self { file, configured, demanded, stated, ..settings };
        config.note_as_given(keys);
        Ok(config)
    }

    fn note_as_given(&mut self, Keys(tables): Keys) {
        for (table, keys) in tables {
            let has_thresholds =
                table == CHAIN_GATE || Subject::ALL.iter().any(|subject| subject.gate() == table);
            let known = if has_thresholds { &mut self.configured } else { &mut self.stated };
            known.extend(keys.keys().map(|key| format!("{table}.{key}")));
        }
    }

    /// Insists on a threshold such as `gate.max_fallback`, even at its default: a job that cannot
    /// check it fails.
    pub fn demand(&mut self, key: &str) {
        self.demanded.insert(key.to_owned());
    }

    /// Insists on a setting such as `train.widths`, even at its default. Otherwise a classifier, a model with
    /// uncertainties and the compact gain replace that default.
    pub fn state(&mut self, key: &str) {
        self.stated.insert(key.to_owned());
    }

    /// Whether a setting such as `generate.field` was given, and is not only a default.
    pub fn is_stated(&self, key: &str) -> bool {
        self.stated.contains(key)
    }

    pub(crate) fn subject(&self) -> Subject {
        match () {
            () if self.classifier != Default::default() => Subject::Classifier,
            () if self.table != TableSettings::default() => Subject::Table,
            () => Subject::Gain,
        }
    }

    /// Fills in the defaults of this kind of model, and checks the result.
    pub(crate) fn completed(&self) -> Result<Self> {
        let (mut config, usual) = (self.clone(), Self::default());
        cuts::load(&mut config.classifier)?;
        macro_rules! unless_given {
            ($($table:ident.$key:ident = $value:expr),*) => {{$(
                let key = concat!(stringify!($table), ".", stringify!($key));
                if self.$table.$key == usual.$table.$key && !self.stated.contains(key) {
                    config.$table.$key = $value;
                }
            )*}};
        }
        match self.subject() {
            Subject::Classifier => unless_given!(
                train.widths = vec![32, 32],
                train.float_steps = 12_000,
                train.qat_steps = 2_000,
                train.qat_learning_rate = 3e-4
            ),
            Subject::Table if self.table.uncertainty => unless_given!(
                train.widths = vec![64, 64],
                train.float_steps = 24_000,
                train.qat_steps = 30_000
            ),
            Subject::Gain if self.surrogate.encoding == EncodingKind::Compact => {
                unless_given!(surrogate.inputs = 8, train.widths = vec![8])
            }
            _ => {}
        }
        Ok(config.validate().map(|()| config)?)
    }

    /// The number of steps of both stages of training.
    pub(crate) fn steps(&self) -> u64 {
        self.train.float_steps + self.train.qat_steps
    }

    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        (limits.gate, limits.table_gate) = (self.gate, self.table_gate.clone());
        (limits.classifier_gate, limits.chain_gate) = (self.classifier_gate, self.chain_gate);
        (limits.configured, limits.demanded) = (self.configured.clone(), self.demanded.clone());
        limits
    }

    /// Traces a threshold that was found wrong only in use back to its line, if it has one.
    pub(crate) fn locate(&self, invalid: Invalid) -> Error {
        let is_configured = self.configured.iter().any(|key| invalid.key().starts_with(key));
        match self.file.as_ref().filter(|_| is_configured && !self.demanded.contains(invalid.key()))
        {
            Some(path) => invalid.in_file(path).into(),
            None => invalid.into(),
        }
    }

    /// Loads the detector and the field, against which the recipe's last keys are checked.
    pub(crate) fn generator(&self, shard: Shard, progress: &dyn Progress) -> Result<Generator<'_>> {
        let locate = |error| match (error, &self.file) {
            (gainsmith_datasets::Error::Settings(invalid), Some(path)) => {
                invalid.within("generate").in_file(path).into()
            }
            (error, _) => Error::from(error),
        };
        let generator = Generator::new(&self.generate, shard).map_err(locate)?;
        warn_of(progress, generator.warnings());
        Ok(generator)
    }

    /// The config's file and those that it names, which no output may replace.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let mut recipe = self.generate.clone();
        recipe
            .files_mut()
            .map(|file| file.clone())
            .chain(self.file.clone())
            .chain(self.classifier.cuts.clone())
            .collect()
    }
}

impl Validate for Config {
    fn validate(&self) -> std::result::Result<(), Invalid> {
        self.generate.validate().map_err(|invalid| invalid.within("generate"))?;
        self.surrogate.validate().map_err(|invalid| invalid.within("surrogate"))?;
        self.train.validate().map_err(|invalid| invalid.within("train"))?;
        self.gate.validate().map_err(|invalid| invalid.within("gate"))?;
        Invalid::unless_in("table.ramps", self.table.ramps.unwrap_or(1), 1..=64)?;
        let TableSettings { uncertainty, components, .. } = self.table;
        Invalid::unless_in("table.components", components.unwrap_or(1), 1..=MAX_COMPONENTS)?;
        if components.is_some() && !uncertainty {
            return Err(Invalid::new("table.components", "is only for a model with `uncertainty`"));
        }
        if uncertainty && self.subject() == Subject::Classifier {
            let cause = "is for targets: a classifier's score is a probability already";
            return Err(Invalid::new("table.uncertainty", cause));
        }
        self.classifier.validate().map_err(|invalid| invalid.within("classifier"))?;
        self.classifier_gate.validate().map_err(|invalid| invalid.within("classifier_gate"))?;
        self.chain_gate.validate().map_err(|invalid| invalid.within("chain_gate"))?;
        self.table_gate.validate().map_err(|invalid| invalid.within("table_gate"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_gives_the_true_defaults() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/configuration.md");
        let page = std::fs::read_to_string(path).unwrap();
        let listed = page.split("```").nth(1).unwrap().trim_start_matches("toml");
        let mut listed: Config = read_toml(Source::from_bytes("configuration.md", listed)).unwrap();
        // The constant is a product, and differs from its decimal in the last bit.
        let mass = Config::default().generate.gun.mass;
        assert!((std::mem::replace(&mut listed.generate.gun.mass, mass) - mass).abs() < 1e-15);
        assert_eq!(serde_json::json!(listed), serde_json::json!(Config::default()));
    }
}
