//! Which way a model takes to its header: as the graph that it is, or through the training of an INT8 network.

use gainsmith_surrogate::{Conversion, ModelCard, Stage};

use super::options::Options;
use super::teacher::Teacher;
use super::{distillation_set, strategies};
use crate::precision::{Rounding, in_precision};
use crate::training::{Imitation, TrainedModel, TrainingData};
use crate::{Config, Error, Precision, Progress, Result};

/// The rows that calibrate a graph, with the points that are made up.
const CALIBRATION_ROWS: usize = 1 << 14;
/// QAT is tried only if plain rounding misses by less than so many times what is accepted.
const REACH_OF_QAT: f64 = 3.0;
/// It must also promise a model of at most this share of the cost.
const WORTH_QAT: f64 = 0.85;
const QAT_STEPS: u64 = 2000;

/// The precision that is stated, or else INT8 if any of its training is.
fn precision(teacher: &Teacher, options: &Options) -> Precision {
    let is_perceptron = teacher.reading().is_some_and(|reading| reading.network.is_some());
    let states_training =
        distils(options) || states_qat(options) || options.qat_steps.is_some() && is_perceptron;
    options.precision.unwrap_or(if states_training { Precision::Int8 } else { Precision::Auto })
}

fn distils(options: &Options) -> bool {
    options.widths.is_some() || options.float_steps.is_some()
}

fn states_qat(options: &Options) -> bool {
    options.qat_steps > Some(0) || options.config.table.ramps.is_some()
}

/// Whether a network of ReLUs is trained or rounded in place of the model's graph.
pub(super) fn trains(teacher: &Teacher, options: &Options) -> bool {
    let Some(reading) = teacher.reading() else { return true };
    let has_only_relus =
        reading.network.as_ref().is_some_and(|network| network.foreign_activations().is_empty());
    distils(options)
        || precision(teacher, options) == Precision::Int8 && (has_only_relus || states_qat(options))
}

/// Makes the model in the precision that is asked for.
pub(super) fn convert(
    imitation: &mut Imitation,
    teacher: &Teacher,
    options: &Options,
    config: &Config,
    progress: &dyn Progress,
) -> Result<TrainedModel> {
    let precision = precision(teacher, options);
    let Some(source) = imitation.source.clone().filter(|_| !trains(teacher, options)) else {
        let trained = strategies::climb(imitation, teacher, options, config, progress)?;
        let will_do = precision == Precision::Int8
            || precision == Precision::Auto && trained.evaluation.is_faithful();
        return if will_do {
            Ok(trained)
        } else {
            in_precision(trained, precision, imitation, config)
        };
    };
    if matches!(precision, Precision::Fp16 | Precision::Fp32) && states_qat(options) {
        return Err(Error::options("QAT and ramps are for INT8, and another precision is stated"));
    }
    if !source.takes_missing() && source.layers().next().is_some() {
        distillation_set::fill(
            &mut imitation.distillation_set,
            teacher,
            CALIBRATION_ROWS,
            config.train.seed,
        )?;
    }
    let rounding = Rounding::new(&source, imitation.classes(), imitation, config)?;
    let (graph, int8) = (rounding.graph(precision), rounding.graph(Precision::Int8));
    let may_train =
        precision == Precision::Auto && imitation.is_convertible() && options.qat_steps != Some(0);
    let is_cheaper = int8.cost().overall() < WORTH_QAT * graph.cost().overall();
    if may_train && is_cheaper && rounding.error(&int8) < REACH_OF_QAT * rounding.budget {
        progress.note("trying whether QAT brings all of it within the limit in INT8");
        let TrainedModel { model, checkpoint, .. } =
            strategies::with_one_code(imitation, teacher, options, config, QAT_STEPS, progress)?;
        let trained = model
            .graph(Stage::Final)
            .filter(|trained| trained.cost().overall() < graph.cost().overall());
        if let Some(trained) = trained.filter(|trained| rounding.error(trained) <= rounding.budget)
        {
            let card =
                ModelCard { history: model.card().history.clone(), ..imitation.card(config) };
            return Ok(TrainedModel { checkpoint, ..rounding.model(&trained, card, imitation)? });
        }
        checkpoint.remove();
    }
    imitation.conversion = Conversion::Direct;
    rounding.model(&graph, imitation.card(config), imitation)
}
