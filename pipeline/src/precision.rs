//! Gives the layers of a float model their precisions, and makes the result a model.

use std::path::Path;

use gainsmith_files::Hint;
use gainsmith_graph::Precision::{Fp16, Fp32, Int8};
use gainsmith_graph::{Calibration, Form, Graph, Program};
use gainsmith_quantize::IntNetwork;
use gainsmith_report::Agreement;
use gainsmith_surrogate::graph::GraphProblem;
use gainsmith_surrogate::{Kind, ModelCard, Spread, Stage};
use serde::Deserialize;

use crate::training::{Checkpoint, TrainedModel, TrainingData};
use crate::{Config, Error, Result};

/// The share of the gate's limit that rounding may take. The rest is left for new rows, which scatter.
const SHARE_OF_LIMIT: f64 = 0.5;
/// The most rows that calibrate, and that validate.
const MOST_ROWS: [usize; 2] = [1 << 15, 1 << 13];

/// The precision that a user asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    /// The cheapest mixture that is within the limit.
    Auto,
    /// INT8 throughout.
    Int8,
    /// fp16 on tensor cores, and fp32 in one thread.
    Fp16,
    /// fp32 throughout.
    Fp32,
}

/// A float model, with the rows on which its layers are rounded and judged.
pub(crate) struct Rounding<'a> {
    config: &'a Config,
    problem: GraphProblem,
    calibration: Calibration<'a>,
    /// The inputs of the rows that validate, and the float model's outputs for them.
    validation: (Vec<f32>, Vec<f64>),
    /// For each output, the error that counts as 1.
    units: Vec<f64>,
    /// The largest error that is accepted.
    pub budget: f64,
}

impl<'a> Rounding<'a> {
    /// `classes` are those of a classifier.
    pub fn new(
        float: &'a Graph,
        classes: &[i32],
        data: &dyn TrainingData,
        config: &'a Config,
    ) -> Result<Self> {
        let (problem, rows) = data.graph_task(config, classes)?;
        let [training, validation] = [0, 1].map(|part| {
            let some = rows[part].iter().step_by(rows[part].len().div_ceil(MOST_ROWS[part]).max(1));
            Vec::from_iter(
                some.flat_map(|row| &row[..float.inputs()]).map(|&x| f64::from(x as f32)),
            )
        });
        let (outputs, width) = (float.reference(&validation), float.outputs().len());
        // A sample of new rows may lack the tails, so an error is held against the bulk of its output.
        let unit =
            |at: usize| match Spread::of(outputs.iter().copied().skip(at).step_by(width).collect())
            {
                Some(Spread { bulk, span, .. }) if classes.is_empty() => {
                    [bulk, span].into_iter().find(|&unit| unit > 0.0)
                }
                _ => None,
            };
        let units = (0..width).map(|at| unit(at).unwrap_or(1.0)).collect();
        let (calibration, budget) = (
            Calibration::new(float, &training),
            SHARE_OF_LIMIT * config.limits().least_miss(!classes.is_empty()),
        );
        let validation = (validation.into_iter().map(|x| x as f32).collect(), outputs);
        Ok(Self { config, problem, calibration, validation, units, budget })
    }

    /// The rms error of a graph's worst output against the float model, in the worse of its forms.
    pub fn error(&self, graph: &Graph) -> f64 {
        let ((rows, truth), mut agreement) = (&self.validation, Agreement::new(self.units.clone()));
        agreement.add_outputs(
            &[Form::Thread, Form::Warp]
                .map(|form| Program::new(graph, form).evaluate(rows, graph.inputs())),
            truth,
        );
        agreement.rms()
    }

    /// The float model in a precision.
    pub fn graph(&self, precision: Precision) -> Graph {
        match precision {
            Precision::Auto => self.calibration.cheapest(|graph| self.error(graph) <= self.budget),
            Precision::Int8 => self.calibration.uniform(Int8),
            Precision::Fp16 => self.calibration.uniform(Fp16),
            Precision::Fp32 => self.calibration.uniform(Fp32),
        }
    }

    /// The model of a graph, with its evaluation on the data.
    pub fn model(
        &self,
        graph: &Graph,
        card: ModelCard,
        data: &dyn TrainingData,
    ) -> Result<TrainedModel> {
        let make = |card| Ok(Box::new(self.problem.model(graph, card)?) as Box<dyn Kind>);
        let (model, evaluation) = data.model(&make, card, &self.config.limits())?;
        Ok(TrainedModel { model, evaluation, checkpoint: Checkpoint::default() })
    }
}

/// The float network of a model that was trained, in another precision.
pub(crate) fn in_precision(
    trained: TrainedModel,
    precision: Precision,
    data: &dyn TrainingData,
    config: &Config,
) -> Result<TrainedModel> {
    let TrainedModel { model, checkpoint, .. } = trained;
    let float = model
        .graph(Stage::Float)
        .ok_or_else(|| Error::options("this network is too large for a graph"))?;
    let rounding = Rounding::new(&float, model.classes(), data, config)?;
    let mut card = ModelCard { history: model.card().history.clone(), ..data.card(config) };
    card.source.get_or_insert_with(|| float.clone());
    Ok(TrainedModel { checkpoint, ..rounding.model(&rounding.graph(precision), card, data)? })
}

/// The integer network of a model that has one.
pub(crate) fn int8_network<'a>(model: &'a dyn Kind, path: &Path) -> Result<&'a IntNetwork> {
    let cause = || {
        Hint::ImportAsInt8.after("this takes a network of ReLUs in INT8, and the model is a graph")
    };
    model
        .networks()
        .map(|networks| networks.integer)
        .ok_or_else(|| Error::unsuitable(path.display(), cause()))
}
