//! A table with a label, from which a classifier learns.

use gainsmith_datasets::Split;
use gainsmith_datasets::table::{Columns, Role, split};
use gainsmith_files::{Hint, Invalid};
use gainsmith_quantize::FloatNetwork;
use gainsmith_report::{Limits, Part};
use gainsmith_surrogate::ModelCard;
use gainsmith_surrogate::classifier::ClassProblem;
use gainsmith_surrogate::graph::{Classes, GraphProblem};
use gainsmith_surrogate::kind::Task;
use gainsmith_surrogate::table::Column;
use serde_json::json;

use super::TableData;
use super::data::TrainingData;
use crate::data::Sample;
use crate::{Config, Data, Error, Progress, Result};

pub(super) const NO_CLASSIFIER: &str = "these columns do not describe a classifier";

pub(crate) struct ClassData {
    /// The table, whose targets are the label and perhaps the weight.
    pub table: TableData,
    /// The number of the table's inputs that the network reads. The others are there for the bins.
    pub read: usize,
    /// The position among the inputs of each column that is binned.
    pub binned: Vec<usize>,
    /// Whether the rows that train help to set the cuts, which can then be looser than the few others allow.
    pub cuts_on_all: bool,
}

impl ClassData {
    /// Reads the columns that the config names. Without a label, its targets take that place. With `takes_missing`, an
    /// input may be missing.
    pub fn read(
        config: &Config,
        data: &Data,
        takes_missing: bool,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (columns, classifier) = (&config.table, &config.classifier);
        let is_regression = !columns.targets.is_empty() || columns.bypass.is_some();
        if classifier.label.is_some() && (columns.inputs.is_empty() || is_regression) {
            return Err(Error::options(Hint::NameInputsAndLabel.after(NO_CLASSIFIER)));
        }
        let (mut read, mut binned) = (0, Vec::new());
        let choose = |table: &Columns| {
            let one = |name: &String| match &table.find(std::slice::from_ref(name))?[..] {
                [column] => Ok(column.clone()),
                all => Err(Error::unsuitable(
                    table.path().display(),
                    format!("`{name}` has {} columns, where one is wanted", all.len()),
                )),
            };
            let mut inputs = table.find(&columns.inputs)?;
            (read, binned) = (inputs.len(), Vec::new());
            for column in classifier.bins.keys().map(one) {
                let column = column?;
                let known = inputs.iter().position(|input| input.is_same_as(&column));
                binned.push(known.unwrap_or(inputs.len()));
                inputs.extend(known.is_none().then_some(column));
            }
            inputs
                .iter_mut()
                .filter(|_| takes_missing)
                .for_each(|column| column.role = Role::NumberOrMissing);
            let Some(label) = &classifier.label else {
                return Ok([inputs, table.find(&columns.targets)?]);
            };
            let names = [label].into_iter().chain(&classifier.weight);
            let mut targets = names.map(one).collect::<Result<Vec<_>>>()?;
            let roles = [Role::Label(Vec::new()), Role::Weight];
            targets.iter_mut().zip(roles).for_each(|(column, role)| column.role = role);
            Ok([inputs, targets])
        };
        let names = [
            columns.inputs.clone(),
            columns.targets.iter().chain(&classifier.label).cloned().collect(),
        ];
        let table = TableData::read_with(names, choose, config, data, progress)?;
        Ok(Self { table, read, binned, cuts_on_all: false })
    }

    /// Takes rows that hold these inputs, a label and a weight.
    pub fn of_rows(name: &str, inputs: &[&str], values: Vec<f64>) -> Self {
        let columns = [inputs, &["label", "weight"]]
            .map(|names| names.iter().map(|&name| Column::new(name, false)).collect());
        Self::of_table(TableData::of_rows(name, columns, values))
    }

    /// Takes a table as it is, without bins.
    pub fn of_table(table: TableData) -> Self {
        Self { read: table.inputs.len(), binned: Vec::new(), cuts_on_all: false, table }
    }

    /// The rows that train, and those that validate. A cut is only as good as the signal that sets it, so a tenth
    /// of a table's usual training rows validate too.
    fn split(&self) -> [Vec<&[f64]>; 2] {
        let inputs = self.table.inputs.len();
        let stays = |row: &&[f64]| split(&[&row[..inputs], &[1.0]].concat()) != Split::Validation;
        let (training, moved): (Vec<_>, Vec<_>) =
            self.table.part(Split::Training).into_iter().partition(stays);
        let further = if self.cuts_on_all { training.clone() } else { Vec::new() };
        [training, [self.table.part(Split::Validation), moved, further].concat()]
    }
}

impl TrainingData for ClassData {
    fn names(&self) -> Vec<String> {
        self.table.names()
    }

    fn describe(&self) -> String {
        let ([training, validation], test) =
            (self.split().map(|rows| rows.len()), self.table.part(Split::Test).len());
        format!("training on {training} rows; {validation} validate and {test} test")
    }

    fn card(&self, config: &Config) -> ModelCard {
        ModelCard {
            config: json!({ "table": config.table, "classifier": config.classifier, "train": config.train }),
            seed: config.train.seed,
            data: self.table.origin(),
            fingerprints: self.table.fingerprints(),
            ..ModelCard::default()
        }
    }

    fn check(&self, limits: &Limits) -> std::result::Result<(), Invalid> {
        limits.check_bins(!self.binned.is_empty())
    }

    fn task(&self, config: &Config) -> Result<(Box<dyn Task>, Option<FloatNetwork>)> {
        let columns = [self.table.inputs.clone(), self.table.targets.clone()];
        let ([training, validation], inputs) = (self.split(), (self.read, &self.binned[..]));
        let ramps = config.table.ramps.unwrap_or((16 / self.read).clamp(1, 2));
        let problem =
            ClassProblem::new(&config.classifier, columns, inputs, ramps, [&training, &validation]);
        Ok((Box::new(problem.map_err(|invalid| self.table.unsuitable(invalid))?), None))
    }

    fn graph_task(
        &self,
        config: &Config,
        classes: &[i32],
    ) -> Result<(GraphProblem, [Vec<&[f64]>; 2])> {
        let rows = self.split();
        let classes = Classes {
            classes,
            settings: &config.classifier,
            binned: &self.binned,
            labelled: Some(&rows[1]),
        };
        Ok((self.table.graph_problem(Some(classes))?, rows))
    }

    fn parts(&self) -> Box<dyn Iterator<Item = Part<'_>> + '_> {
        self.table.parts()
    }

    fn test_sample(&self) -> Sample {
        self.table.test_sample()
    }
}
