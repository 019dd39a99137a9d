//! A user's own network as what a model learns from. A table gives it its rows, and judges the result.

use gainsmith_datasets::Split;
use gainsmith_files::Invalid;
use gainsmith_graph::Graph;
use gainsmith_import::Network;
use gainsmith_quantize::FloatNetwork;
use gainsmith_report::{Agreement, Limits, Part};
use gainsmith_surrogate::classifier::{ClassProblem, Imitated};
use gainsmith_surrogate::graph::{Classes, GraphProblem};
use gainsmith_surrogate::kind::Task;
use gainsmith_surrogate::table::Standardisation;
use gainsmith_surrogate::{Conversion, Fidelity, Kind, ModelCard};
use serde_json::Value;

use super::data::TrainingData;
use super::{ClassData, TableData};
use crate::data::Sample;
use crate::{Config, Result};

/// The user's table, in which the network's own answers stand for any targets or label that it lacked.
pub(crate) enum Calibration {
    Regression(TableData),
    Classes { data: ClassData, classes: Vec<i32>, is_labelled: bool },
}

/// Rows of a network's inputs, each followed by its outputs.
pub(crate) struct DistillationSet {
    pub inputs: usize,
    /// For each output, the error that counts as 1.
    pub units: Vec<f64>,
    /// The table's own rows that train, validate and test.
    pub real: [Vec<f64>; 3],
    /// Further ones like those that train and validate.
    pub made_up: [Vec<f64>; 2],
}

pub(crate) struct Imitation {
    pub calibration: Calibration,
    pub distillation_set: DistillationSet,
    /// `None` if only its outputs are known.
    pub source: Option<Graph>,
    /// The source as a perceptron, if it is one.
    pub network: Option<Network>,
    /// The source in words.
    pub words: String,
    /// What the card keeps of its file.
    pub record: Value,
    /// Whether its answers stand for the targets or the label.
    pub stands_in: bool,
    /// What was assumed of it, and could not be checked.
    pub warnings: Vec<String>,
    /// That of the next training.
    pub conversion: Conversion,
    /// The ReLUs that it starts from.
    pub start: Option<Network>,
}

impl DistillationSet {
    /// The inputs of at most so many of the rows that train.
    pub fn sample(&self, count: usize) -> Vec<f64> {
        let rows = self.part(0, true);
        rows.iter()
            .step_by(rows.len().div_ceil(count))
            .flat_map(|row| &row[..self.inputs])
            .copied()
            .collect()
    }

    fn rows<'a>(&self, values: &'a [f64]) -> std::slice::Chunks<'a, f64> {
        values.chunks(self.inputs + self.units.len())
    }

    /// The real rows that train or validate, and perhaps the others.
    fn part(&self, part: usize, with_made_up: bool) -> Vec<&[f64]> {
        let made_up = if with_made_up { &self.made_up[part][..] } else { &[] };
        self.rows(&self.real[part]).chain(self.rows(made_up)).collect()
    }
}

impl Imitation {
    /// The rms error of a model against the network, on the rows by which the conversions are chosen.
    pub fn validation_error(&self, model: &dyn Kind) -> f64 {
        self.agreement(model, &self.distillation_set.part(1, true)).rms()
    }

    /// The classes of a classifier, and none otherwise.
    pub fn classes(&self) -> &[i32] {
        if let Calibration::Classes { classes, .. } = &self.calibration { classes } else { &[] }
    }

    /// Whether the network's own layers can be kept.
    pub fn is_convertible(&self) -> bool {
        self.network.as_ref().is_some_and(|network| network.foreign_activations().is_empty())
    }

    /// Takes rows of the distillation set.
    fn agreement(&self, model: &dyn Kind, rows: &[&[f64]]) -> Agreement {
        let DistillationSet { inputs, units, .. } = &self.distillation_set;
        // A column that only the cuts depend on does not change a probability.
        let values = rows.iter().flat_map(|row| {
            (0..self.table().inputs.len()).map(|at| row[at.min(inputs - 1)] as f32)
        });
        let mut agreement = Agreement::new(units.clone());
        agreement.add_outputs(
            &model.forms(&Vec::from_iter(values)),
            &Vec::from_iter(rows.iter().flat_map(|row| &row[*inputs..]).copied()),
        );
        agreement
    }

    fn table(&self) -> &TableData {
        match &self.calibration {
            Calibration::Regression(table) => table,
            Calibration::Classes { data, .. } => &data.table,
        }
    }

    fn data(&self) -> &dyn TrainingData {
        match &self.calibration {
            Calibration::Regression(table) => table,
            Calibration::Classes { data, .. } => data,
        }
    }

    /// The layers to start from, and how they read and write. They work around the first row,
    /// so that a large offset costs their floats no digits.
    fn layers(&self) -> Option<(FloatNetwork, [Vec<Standardisation>; 2])> {
        let network = self.start.as_ref()?;
        let (reads, writes) = self
            .distillation_set
            .rows(&self.distillation_set.real[0])
            .next()?
            .split_at(network.inputs());
        let centres = [reads, if network.head().is_some() { &[] } else { writes }];
        let around = |side: &[f64]| {
            side.iter().map(|&mean| Standardisation { mean, deviation: 1.0 }).collect()
        };
        Some((network.as_relu(centres)?, centres.map(around)))
    }
}

impl TrainingData for Imitation {
    fn names(&self) -> Vec<String> {
        self.data().names()
    }

    fn describe(&self) -> String {
        let [training, validation, test] = self.table().counts();
        let made_up = self.distillation_set.rows(&self.distillation_set.made_up[0]).len();
        match self.conversion {
            Conversion::Rounded => {
                format!("calibrating on {training} rows; {validation} validate and {test} test")
            }
            _ if made_up == 0 => format!("training on {training} rows"),
            _ => format!(
                "training on {training} rows, and on your network's outputs at {made_up} points like them"
            ),
        }
    }

    fn card(&self, config: &Config) -> ModelCard {
        let mut card = self.data().card(config);
        (card.config["imported"], card.warnings) = (self.record.clone(), self.warnings.clone());
        (card.source, card.source_stands_in) =
            (self.source.clone(), self.stands_in && self.source.is_some());
        card
    }

    fn check(&self, limits: &Limits) -> std::result::Result<(), Invalid> {
        self.data().check(limits)
    }

    fn task(&self, config: &Config) -> Result<(Box<dyn Task>, Option<FloatNetwork>)> {
        let layers = self.layers();
        let rows = [0, 1].map(|part| self.distillation_set.part(part, true));
        match &self.calibration {
            Calibration::Regression(table) => {
                let rows = match self.conversion == Conversion::Rounded {
                    true => [Split::Training, Split::Validation].map(|part| table.part(part)),
                    false => rows,
                };
                let mut scaling = table.scaling(config)?;
                if layers.is_none() && config.table.bypass != Some(false) {
                    scaling = scaling.with_bypass(&rows[0], false);
                }
                let start = layers.map(|(network, [reads, writes])| {
                    let cause = "the imported network's weights overflow a float on the scale of these data";
                    scaling.adopt(&network, [&reads, &writes]).ok_or_else(|| table.unsuitable(cause))
                });
                Ok((table.problem_on(scaling, [&rows[0], &rows[1]])?, start.transpose()?))
            }
            Calibration::Classes {
                data: ClassData { table, read, binned, .. },
                classes,
                is_labelled,
            } => {
                let imitated = Imitated {
                    classes,
                    rows: [&rows[0], &rows[1]],
                    layers: layers.as_ref().map(|(network, [reads, _])| (network, &reads[..])),
                    table: &[table.part(Split::Training), table.part(Split::Validation)].concat(),
                    is_labelled: *is_labelled,
                };
                let columns = [table.inputs.clone(), table.targets.clone()];
                let ramps = config.table.ramps.unwrap_or(1);
                let problem = ClassProblem::imitating(
                    imitated,
                    &config.classifier,
                    columns,
                    (*read, binned),
                    ramps,
                );
                let (problem, start) = problem.map_err(|invalid| table.unsuitable(invalid))?;
                Ok((Box::new(problem), start))
            }
        }
    }

    fn graph_task(&self, config: &Config, _: &[i32]) -> Result<(GraphProblem, [Vec<&[f64]>; 2])> {
        let known = self.table().known_rows().concat();
        let classes = match &self.calibration {
            Calibration::Regression(_) => None,
            Calibration::Classes { data, classes, is_labelled } => Some(Classes {
                classes,
                settings: &config.classifier,
                binned: &data.binned,
                labelled: is_labelled.then_some(&known),
            }),
        };
        Ok((
            self.table().graph_problem(classes)?,
            [0, 1].map(|part| self.distillation_set.part(part, true)),
        ))
    }

    fn starts_from_a_guess(&self) -> bool {
        self.conversion == Conversion::Distilled
    }

    fn fidelity(&self, model: &dyn Kind) -> Option<Fidelity> {
        let rows = self.distillation_set.part(2, false);
        let agreement = self.agreement(model, &rows);
        // JSON has no NaN.
        let [rms, largest] =
            [agreement.rms(), agreement.largest()].map(|error| error.min(f64::MAX));
        Some(Fidelity {
            network: self.words.clone(),
            conversion: self.conversion,
            rows: rows.len(),
            rms,
            largest,
        })
    }

    fn parts(&self) -> Box<dyn Iterator<Item = Part<'_>> + '_> {
        self.data().parts()
    }

    fn test_sample(&self) -> Sample {
        self.data().test_sample()
    }
}
