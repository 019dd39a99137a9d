//! A table, from which a model learns any function, or on which an imported one is calibrated.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use gainsmith_datasets::table::{Summary, Wanted, split};
use gainsmith_datasets::{BadRows, Split};
use gainsmith_files::Sha256;
use gainsmith_kernels::{Error, Header, Target, Verification, verify_table};
use gainsmith_report::Report;
use gainsmith_report::table::{Judge, Metrics};
use gainsmith_surrogate::table::{Column, Scaling, Standardisation, TableExamples, TableFile};
use gainsmith_surrogate::{AnyModel, Card, Networks};
use gainsmith_train::Trained;
use gainsmith_train::pytorch::{Imported, Normalisation};
use serde_json::json;

use super::{Lesson, Train};
use crate::config::Config;
use crate::judged::Judged;
use crate::{data, table};

/// The most numbers that are held to train on: 2 GiB.
const MAX_VALUES: usize = 1 << 28;
/// The rows whose errors are in memory at once.
const JUDGED_ROWS: usize = 8192;

pub struct TableLesson {
    pub inputs: Vec<Column>,
    pub targets: Vec<Column>,
    /// Rows of the inputs and then the targets, one file after another.
    pub values: Vec<f64>,
    /// Its result stands for the float stage.
    pub imported: Option<Imported>,
    files: Vec<Summary>,
    names: Vec<String>,
}

impl TableLesson {
    /// Reads the columns that the config names.
    pub fn read(config: &Config, paths: &[PathBuf], bad_rows: BadRows) -> Result<Self> {
        let names = [config.table.inputs.clone(), config.table.targets.clone()];
        let (mut values, mut files, mut columns) = (Vec::new(), Vec::new(), None);
        for path in paths {
            let table = table::open(path, &names)?;
            let mut wanted = [table.find(&names[0])?, table.find(&names[1])?];
            for logged in table.find(&config.table.log)? {
                let column = wanted.iter_mut().flatten().find(|column| column.is_same_as(&logged));
                column
                    .with_context(|| {
                        format!(
                            "`--log` names `{}`, which is neither an input nor a target",
                            logged.name
                        )
                    })?
                    .logarithmic = true;
            }
            let own = wanted.each_ref().map(|side| {
                Vec::from_iter(
                    side.iter()
                        .map(|Wanted { name, logarithmic, .. }| Column::new(name, *logarithmic)),
                )
            });
            let [now, first] = [&own, &*columns.get_or_insert(own.clone())]
                .map(|sides| sides.each_ref().map(Vec::len));
            ensure!(
                now == first,
                "{}: has {now:?} inputs and targets, and the first table {first:?}",
                path.display()
            );
            files.push(table::for_each_chunk(
                table.rows(&wanted[0], &wanted[1], bad_rows)?,
                |chunk| {
                    ensure!(
                        values.len() + chunk.len() <= MAX_VALUES,
                        "{}: more than the limit of {MAX_VALUES} numbers to train on",
                        path.display()
                    );
                    values.extend_from_slice(chunk);
                    Ok(())
                },
            )?);
        }
        let [inputs, targets] = columns.unwrap_or_default();
        let lesson =
            Self { inputs, targets, values, imported: None, files, names: data::names(paths) };
        if lesson.counts().contains(&0) {
            bail!(
                "{}: too few different rows to train, validate and test on: give at least a hundred",
                lesson.names.join(", ")
            );
        }
        if !lesson.targets.is_empty() {
            config.check_outputs(&lesson.targets)?;
        }
        Ok(lesson)
    }

    pub fn rows(&self) -> std::slice::Chunks<'_, f64> {
        self.values.chunks(self.inputs.len() + self.targets.len())
    }

    fn part(&self, part: Split) -> Vec<&[f64]> {
        self.rows().filter(|row| split(&row[..self.inputs.len()]) == part).collect()
    }

    fn counts(&self) -> [usize; 3] {
        [Split::Training, Split::Validation, Split::Test].map(|part| self.part(part).len())
    }

    fn measure(&self, file: &TableFile) -> Option<Metrics> {
        let (mut judge, mut rest) = (Judge::new(&[file])?, &self.values[..]);
        let width = self.inputs.len() + self.targets.len();
        for summary in &self.files {
            rest.split_off(..summary.fingerprint.rows * width)?
                .chunks(JUDGED_ROWS * width)
                .for_each(|rows| judge.add(rows));
            judge.end_table(summary);
        }
        judge.finish().pop()
    }

    fn report(&self, file: &TableFile, metrics: Metrics, config: &Config) -> Box<dyn Judged> {
        let verdict = config.table_gate.judge(&metrics, None);
        Box::new(Report::of_table(file, self.names.clone(), metrics, verdict))
    }
}

impl Lesson for TableLesson {
    fn describe(&self) -> String {
        let [training, validation, test] = self.counts();
        let verb = if self.imported.is_some() { "calibrating" } else { "training" };
        format!("{verb} on {training} rows; {validation} validate and {test} test")
    }

    fn card(&self, config: &Config) -> Card {
        let mut hash = Sha256::default();
        self.values.iter().for_each(|value| hash.update(value.to_le_bytes()));
        let sha256 = hash.finish();
        let origin = |Summary { fingerprint, .. }: &Summary| json!({ "rows": fingerprint.rows, "inputs": fingerprint.inputs, "sha256": sha256 });
        let imported = self.imported.as_ref().map(|model| json!({ "layers": model.layers, "inputs": model.inputs.names, "outputs": model.outputs.names }));
        let mut card = Card::default();
        card.config = json!({ "imported": imported, "table": config.table, "train": config.train });
        (card.seed, card.data) = (config.train.seed, self.files.iter().map(origin).collect());
        card
    }

    fn learn(&self, config: &Config, train: &mut Train) -> Result<(AnyModel, Box<dyn Judged>)> {
        let ramps = config.table.ramps.unwrap_or((32 / self.inputs.len()).clamp(1, 4));
        let scaling = Scaling::fit(self.inputs.clone(), self.targets.clone(), &self.values, ramps)
            .context(self.names.join(", "))?;
        let examples = TableExamples::new(
            &scaling,
            &self.part(Split::Training),
            &self.part(Split::Validation),
        );
        let adopt = |Imported { network, inputs, outputs, .. }: &Imported| {
            let adopted =
                scaling.adopt(network, [&standardisations(inputs), &standardisations(outputs)]);
            adopted.context(
                "the imported network's weights overflow a float on the scale of these data",
            )
        };
        let (start, mut card) = (self.imported.as_ref().map(adopt).transpose()?, self.card(config));
        let Trained { float, calibrated, integer, .. } =
            train(&examples.context("there is no row to train on")?, start.as_ref(), &mut card)?;

        let networks = Networks { float: &float, calibrated: &calibrated, integer: &integer };
        let unmeasured = TableFile::new(scaling.clone(), networks, card.clone())?;
        let metrics = self.measure(&unmeasured).context("the model does not fit its own table")?;
        card.metrics = metrics.summary();
        let file = TableFile::new(scaling, networks, card)?;
        let report = self.report(&file, metrics, config);
        Ok((AnyModel::Table(file.into()), report))
    }

    fn judge(&self, model: &AnyModel, config: &Config) -> Option<Box<dyn Judged>> {
        let AnyModel::Table(file) = model else { return None };
        Some(self.report(file, self.measure(file)?, config))
    }

    fn verify(
        &self,
        target: &Target,
        model: &AnyModel,
        header: &Header,
    ) -> Option<Result<Verification, Error>> {
        let AnyModel::Table(file) = model else { return None };
        let inputs = self.part(Split::Test).into_iter().flat_map(|row| &row[..self.inputs.len()]);
        Some(verify_table(target, file, header, &Vec::from_iter(inputs.map(|&value| value as f32))))
    }
}

fn standardisations(
    Normalisation { means, deviations, .. }: &Normalisation,
) -> Vec<Standardisation> {
    means
        .iter()
        .zip(deviations)
        .map(|(&mean, &deviation)| Standardisation { mean, deviation })
        .collect()
}
