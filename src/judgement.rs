//! A model, data and thresholds: what `gate` and `report` both take. The data stream through.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use gainsmith_report::{Judge, Report, table};
use gainsmith_surrogate::table::TableFile;
use gainsmith_surrogate::{AnyModel, ModelFile};

use crate::config::{Config, ConfigFlag};
use crate::data::{DataFlag, names};
use crate::flags::GateFlags;
use crate::judged::Judged;
use crate::table::{ColumnFlags, Needs, for_each_chunk};
use crate::terminal;

#[derive(Args)]
pub struct Judgement {
    /// A model.safetensors
    model: PathBuf,
    #[command(flatten)]
    data: DataFlag,
    /// An earlier model, which this one may not be much worse than
    #[arg(long, value_name = "MODEL")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    columns: ColumnFlags,
    #[command(flatten)]
    gate: GateFlags,
}

impl Judgement {
    pub fn inputs(&self) -> Vec<PathBuf> {
        let models = self.baseline.iter().chain([&self.model]);
        self.data.data.iter().chain(&self.config.config).chain(models).cloned().collect()
    }

    pub fn report(&self) -> Result<Box<dyn Judged>> {
        let config = self.config.load(|config| self.gate.apply(config))?;
        let (model, baseline) =
            (AnyModel::read(&self.model)?, self.baseline.as_ref().map(AnyModel::read).transpose()?);
        self.columns.refuse_unless_table(&model)?;
        self.gate.check_kind(matches!(model, AnyModel::Table(_)))?;
        match (&model, &baseline) {
            (AnyModel::Gain(file), None) => self.of_gain(&[file], &config),
            (AnyModel::Gain(file), Some(AnyModel::Gain(old))) => {
                self.of_gain(&[file, old], &config)
            }
            (AnyModel::Table(file), None) => self.of_table(&[file], &config),
            (AnyModel::Table(file), Some(AnyModel::Table(old))) => {
                self.of_table(&[file, old], &config)
            }
            _ => bail!(
                "one of the model and its `--baseline` is of a table, and the other of the gain"
            ),
        }
    }

    /// `files` are the model and perhaps its baseline.
    fn of_gain(&self, files: &[&ModelFile], config: &Config) -> Result<Box<dyn Judged>> {
        let mut judge = Judge::new(&Vec::from_iter(files.iter().map(|file| file.model())));
        for reader in self.data.readers() {
            judge.read(reader?)?.iter().for_each(terminal::warn);
        }
        let mut all = judge.finish();
        let mut report = Report::new(files[0], names(&self.data.data), all.remove(0), &config.gate);
        if let Some(baseline) = all.first() {
            report.verdict = config.gate.compare(&report.metrics, baseline);
        }
        warn_if_seen(report.metrics.seen_tracks, "tracks");
        Ok(Box::new(report))
    }

    fn of_table(&self, files: &[&TableFile], config: &Config) -> Result<Box<dyn Judged>> {
        config.check_outputs(files[0].function().scaling().targets())?;
        let mut judge = table::Judge::new(files)
            .context("the `--baseline` has another number of inputs or targets than the model")?;
        for path in &self.data.data {
            let rows = self.columns.open(
                files[0],
                path,
                Needs::InputsAndTargets,
                self.data.skip.bad_rows(),
            )?;
            let summary = for_each_chunk(rows, |chunk| {
                judge.add(chunk);
                Ok(())
            })?;
            judge.end_table(&summary);
        }
        let mut all = judge.finish();
        let metrics = all.remove(0);
        let verdict = config.table_gate.judge(&metrics, all.first());
        warn_if_seen(metrics.seen_rows, "rows");
        Ok(Box::new(Report::of_table(files[0], names(&self.data.data), metrics, verdict)))
    }
}

fn warn_if_seen(count: usize, things: &str) {
    if count > 0 {
        terminal::warn(format!(
            "the model was made from some of these {things}: of those, only the test {things} are judged"
        ));
    }
}
