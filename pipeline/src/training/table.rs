//! A table, from which a model learns any function, or on which an imported one is calibrated.

use std::borrow::Cow;
use std::sync::OnceLock;

use gainsmith_datasets::Split;
use gainsmith_datasets::table::{Columns, Summary, Wanted, split};
use gainsmith_files::{Invalid, Sha256};
use gainsmith_quantize::FloatNetwork;
use gainsmith_report::{Limits, Part};
use gainsmith_surrogate::graph::{Classes, GraphProblem};
use gainsmith_surrogate::kind::Task;
use gainsmith_surrogate::table::{Column, ComponentChoice, Scaling, TableProblem};
use gainsmith_surrogate::{ModelCard, Spread, TrainingFingerprints};
use gainsmith_train::{Settings, Training};
use rayon::prelude::*;
use serde_json::json;

use super::data::TrainingData;
use crate::data::{Sample, chunks};
use crate::progress::warn_of;
use crate::{Config, Data, Error, Progress, Result};

/// The most numbers that are held to train on: 2 GiB.
const MAX_VALUES: usize = 1 << 28;
/// The number of rows whose errors are in memory at once.
const EVALUATED_ROWS: usize = 8192;
/// The most steps of the trial that chooses between one Gaussian and a mixture.
const TRIAL_STEPS: u64 = 6000;

#[derive(Default)]
pub(crate) struct TableData {
    pub inputs: Vec<Column>,
    pub targets: Vec<Column>,
    /// Rows of the inputs and then the targets, one file after another.
    pub values: Vec<f64>,
    files: Vec<Summary>,
    names: Vec<String>,
    /// The part that each row belongs to.
    splits: OnceLock<Vec<Split>>,
    fingerprints: OnceLock<Option<TrainingFingerprints>>,
}

impl TableData {
    /// Reads the columns that the config names.
    pub fn read(config: &Config, data: &Data, progress: &dyn Progress) -> Result<Self> {
        let names = [config.table.inputs.clone(), config.table.targets.clone()];
        let choose = |table: &Columns| Ok([table.find(&names[0])?, table.find(&names[1])?]);
        Self::read_with(names.clone(), choose, config, data, progress)
    }

    /// Takes rows that no file holds.
    pub fn of_rows(name: &str, [inputs, targets]: [Vec<Column>; 2], values: Vec<f64>) -> Self {
        let mut summary = Summary::default();
        summary.fingerprint.rows = values.len() / (inputs.len() + targets.len());
        Self {
            inputs,
            targets,
            values,
            files: vec![summary],
            names: vec![name.to_owned()],
            ..Self::default()
        }
    }

    /// Reads the inputs and the targets that `choose` finds in each table that has these names.
    pub(super) fn read_with(
        names: [Vec<String>; 2],
        mut choose: impl FnMut(&Columns) -> Result<[Vec<Wanted>; 2]>,
        config: &Config,
        data: &Data,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut loaded = Self { names: data.names(), ..Self::default() };
        for table in data.tables(names) {
            let table = table?;
            loaded.append(choose(&table)?, table, config, data, progress)?;
        }
        warn_of(progress, loaded.files.iter().flat_map(|summary| &summary.warnings));
        if loaded.values.is_empty() && !data.files.is_empty() {
            return Err(data.no_rows());
        }
        if loaded.inputs.is_empty() || loaded.counts().contains(&0) {
            return Err(loaded.unsuitable(
                "too few different rows to train, validate and test on: give at least a hundred",
            ));
        }
        Ok(loaded)
    }

    pub fn rows(&self) -> std::slice::Chunks<'_, f64> {
        self.values.chunks(self.width())
    }

    /// Replaces the targets with others, whose values come row after row.
    pub fn replace_targets(&mut self, names: impl IntoIterator<Item = String>, values: &[f64]) {
        let targets = Vec::from_iter(names.into_iter().map(|name| Column::new(name, false)));
        let rows = self.rows().zip(values.chunks(targets.len()));
        let values = rows.flat_map(|(row, targets)| row[..self.inputs.len()].iter().chain(targets));
        self.values = values.copied().collect();
        self.targets = targets;
    }

    fn append(
        &mut self,
        mut wanted: [Vec<Wanted>; 2],
        table: Columns,
        config: &Config,
        data: &Data,
        progress: &dyn Progress,
    ) -> Result<()> {
        let path = table.path().display().to_string();
        for logged in table.find(&config.table.log)? {
            let column = wanted.iter_mut().flatten().find(|column| column.is_same_as(&logged));
            let stray = || {
                let cause =
                    format!("names `{}`, which is neither an input nor a target", logged.name);
                Invalid::new("table.log", cause)
            };
            column.ok_or_else(stray)?.logarithmic = true;
        }
        if self.files.is_empty() {
            let column =
                |Wanted { name, logarithmic, .. }: &Wanted| Column::new(name, *logarithmic);
            [self.inputs, self.targets] =
                wanted.each_ref().map(|side| side.iter().map(column).collect());
        }
        let (now, first) =
            (wanted.each_ref().map(Vec::len), [self.inputs.len(), self.targets.len()]);
        if now != first {
            let cause = format!("has {now:?} inputs and targets, and the first table {first:?}");
            return Err(Error::unsuitable(path, cause));
        }
        for part in chunks(table.rows(&wanted[0], &wanted[1], data.bad_rows)?) {
            progress.tick();
            match part? {
                Part::Rows(rows) if self.values.len() + rows.len() <= MAX_VALUES => {
                    self.values.extend_from_slice(&rows)
                }
                Part::EndOfRows(summary) => self.files.push(summary.into_owned()),
                _ => {
                    let cause = format!("more than the limit of {MAX_VALUES} numbers to train on");
                    return Err(Error::unsuitable(path, cause));
                }
            }
        }
        Ok(())
    }

    fn width(&self) -> usize {
        self.inputs.len() + self.targets.len()
    }

    pub fn part(&self, part: Split) -> Vec<&[f64]> {
        self.rows()
            .zip(self.splits())
            .filter(|&(_, &own)| own == part)
            .map(|(row, _)| row)
            .collect()
    }

    fn splits(&self) -> &[Split] {
        let rows = || self.values.par_chunks(self.width());
        once(&self.splits, || rows().map(|row| split(&row[..self.inputs.len()])).collect())
            .as_slice()
    }

    pub(super) fn counts(&self) -> [usize; 3] {
        [Split::Training, Split::Validation, Split::Test]
            .map(|part| self.splits().iter().filter(|&&own| own == part).count())
    }

    pub(super) fn scaling(&self, config: &Config) -> Result<Scaling> {
        let ramps = config.table.ramps.unwrap_or((32 / self.inputs.len()).clamp(1, 4));
        let scaling = Scaling::fit(self.inputs.clone(), self.targets.clone(), &self.values, ramps);
        scaling.map_err(|invalid| self.unsuitable(invalid))
    }

    /// The scaling to train with. It has so many Gaussians for each target, if the config asks for uncertainties.
    fn full_scaling(&self, config: &Config, components: Vec<usize>) -> Result<Scaling> {
        let (mut scaling, rows) = (self.scaling(config)?, self.part(Split::Training));
        if config.table.uncertainty {
            scaling = scaling
                .with_uncertainty(components, &rows)
                .map_err(|invalid| self.unsuitable(invalid))?;
        }
        if config.table.bypass != Some(false) {
            scaling = scaling.with_bypass(&rows, config.table.bypass.is_some());
        }
        Ok(scaling)
    }

    fn problem(&self, scaling: Scaling) -> Result<Box<dyn Task>> {
        self.problem_on(scaling, [&self.part(Split::Training), &self.part(Split::Validation)])
    }

    /// Makes the task of these rows to train and to validate on.
    pub(super) fn problem_on(
        &self,
        scaling: Scaling,
        rows: [&[&[f64]]; 2],
    ) -> Result<Box<dyn Task>> {
        let problem = TableProblem::new(scaling, rows[0], rows[1]);
        Ok(Box::new(problem.ok_or_else(|| self.unsuitable("there is no row to train on"))?))
    }

    /// The rows that train, and those that validate.
    pub(super) fn known_rows(&self) -> [Vec<&[f64]>; 2] {
        [Split::Training, Split::Validation].map(|part| self.part(part))
    }

    pub(super) fn graph_problem(&self, classes: Option<Classes>) -> Result<GraphProblem> {
        let columns = [self.inputs.clone(), self.targets.clone()];
        GraphProblem::new(columns, &Vec::from_iter(self.rows()), classes)
            .map_err(|invalid| self.unsuitable(invalid))
    }

    /// What a model card records of these rows, whichever of them the model is trained on.
    pub(super) fn origin(&self) -> serde_json::Value {
        let mut hash = Sha256::default();
        for values in self.values.chunks(1 << 12) {
            hash.update(
                Vec::from_iter(values.iter().map(|value| value.to_le_bytes())).as_flattened(),
            );
        }
        let sha256 = hash.finish();
        let origin = |Summary { fingerprint, .. }: &Summary| json!({ "rows": fingerprint.rows, "inputs": fingerprint.inputs, "sha256": sha256 });
        self.files.iter().map(origin).collect()
    }

    /// The fingerprints of the rows that train or validate.
    pub(super) fn fingerprints(&self) -> Option<TrainingFingerprints> {
        let make = || TrainingFingerprints::of_rows(&self.known_rows().concat(), self.inputs.len());
        once(&self.fingerprints, make).clone()
    }

    pub fn unsuitable(&self, cause: impl std::fmt::Display) -> Error {
        Error::unsuitable(self.names.join(", "), cause)
    }
}

/// Fills a cell without holding it meanwhile. A thread that waits for rayon's tasks takes others, which may ask for it too.
fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}

impl TrainingData for TableData {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn describe(&self) -> String {
        let [training, validation, test] = self.counts();
        format!("training on {training} rows; {validation} validate and {test} test")
    }

    fn card(&self, config: &Config) -> ModelCard {
        let spread = |(at, column): (usize, &Column)| {
            Spread::of(self.rows().map(|row| column.scaled(row[at])).collect())
        };

        let (data, fingerprints) = rayon::join(|| self.origin(), || self.fingerprints());
        ModelCard {
            config: json!({ "imported": null, "table": config.table, "train": config.train }),
            seed: config.train.seed,
            data,
            spreads: (self.inputs.len()..).zip(&self.targets).filter_map(spread).collect(),
            fingerprints,
            ..ModelCard::default()
        }
    }

    fn check(&self, limits: &Limits) -> std::result::Result<(), Invalid> {
        limits.check_targets(self.targets.iter().map(|column| &column.name[..]))
    }

    fn task(&self, config: &Config) -> Result<(Box<dyn Task>, Option<FloatNetwork>)> {
        let components = vec![config.table.components.unwrap_or(1); self.targets.len()];
        Ok((self.problem(self.full_scaling(config, components)?)?, None))
    }

    fn task_after_trial(
        &self,
        config: &Config,
        tick: &mut dyn FnMut(),
    ) -> Result<(Box<dyn Task>, Option<FloatNetwork>)> {
        if !config.table.uncertainty || config.table.components.is_some() {
            return self.task(config);
        }
        let scaling = self.full_scaling(config, vec![1; self.targets.len()])?;
        let [training, validation] = self.known_rows();
        let choice = ComponentChoice::new(&scaling, [&training, &validation])
            .map_err(|invalid| self.unsuitable(invalid))?;
        let float_steps = config.train.float_steps.min(TRIAL_STEPS);
        let settings = Settings { float_steps, qat_steps: 0, ..config.train.clone() };
        let trained = Training::new(choice.examples(), &settings).run(|_| tick())?;
        Ok((self.problem(self.full_scaling(config, choice.components(&trained.float))?)?, None))
    }

    fn graph_task(&self, _: &Config, _: &[i32]) -> Result<(GraphProblem, [Vec<&[f64]>; 2])> {
        Ok((self.graph_problem(None)?, self.known_rows()))
    }

    /// Release 0.1 had no bypass and no uncertainties.
    fn earlier_task(&self, config: &Config) -> Option<Box<dyn Task>> {
        (config.table.bypass.is_none() && !config.table.uncertainty)
            .then(|| self.problem(self.scaling(config).ok()?).ok())?
    }

    fn parts(&self) -> Box<dyn Iterator<Item = Part<'_>> + '_> {
        let (mut rest, width) = (&self.values[..], self.width());
        Box::new(self.files.iter().flat_map(move |summary| {
            let rows = rest.split_off(..summary.fingerprint.rows * width).unwrap_or_default();
            let rows = rows.chunks(EVALUATED_ROWS * width).map(|chunk| Part::Rows(chunk.into()));
            rows.chain([Part::EndOfRows(Cow::Borrowed(summary))])
        }))
    }

    fn test_sample(&self) -> Sample {
        let inputs = self.part(Split::Test).into_iter().flat_map(|row| &row[..self.inputs.len()]);
        Sample { rows: inputs.map(|&value| value as f32).collect(), ..Sample::default() }
    }
}
