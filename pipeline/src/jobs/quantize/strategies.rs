//! The ways from a float network to one of integers, tried from the cheapest up until one is close enough.

use gainsmith_import::Network;
use gainsmith_report::percent;
use gainsmith_surrogate::Conversion;

use super::distillation_set;
use super::options::Options;
use super::teacher::Teacher;
use crate::training::{Imitation, TrainedModel};
use crate::{Config, Error, Progress, Result};

/// The share of the gate's limit on the error above which rounding costs too much.
const WORTH_TRAINING: f64 = 0.5;
/// The same for the slower ways. It leaves room for the scatter of new rows.
const WORTH_MORE: f64 = 0.75;
/// The peak learning rate of a classifier's QAT.
const CLASSIFIER_RATE: f64 = 3e-4;
/// That in float of a distillation that starts from the network's own weights.
const REFINING_RATE: f64 = 1e-3;
/// The neurons of a layer are not split past this width.
const WIDEST_STUDENT: usize = 256;

/// One way.
struct Strategy {
    conversion: Conversion,
    widths: Vec<usize>,
    /// For a distillation that starts from the network: the ReLUs that stand for a neuron of each layer.
    pieces: Option<Vec<usize>>,
    /// For each input of a classifier, unless the user has stated them.
    ramps: usize,
    /// In float, and aware of the quantisation.
    steps: [u64; 2],
    /// That train, with the points that are made up.
    rows: usize,
    /// It is tried only while the error is above this share of its limit.
    above: f64,
}

/// The model that follows the network best on the validation rows, of those that had to be tried.
pub(super) fn climb(
    imitation: &mut Imitation,
    teacher: &Teacher,
    options: &Options,
    config: &Config,
    progress: &dyn Progress,
) -> Result<TrainedModel> {
    let is_classifier = teacher.is_classifier();
    let limit = config.limits().max_miss(is_classifier);
    let text = |error: f64| if is_classifier { format!("{error:.4}") } else { percent(error) };
    let mut best: Option<(f64, TrainedModel)> = None;
    for strategy in strategies(imitation, options, is_classifier)? {
        if let Some((error, _)) = best {
            if error <= strategy.above * limit {
                continue;
            }
            let (error, enough) = (text(error), text(strategy.above * limit));
            progress.note(&format!(
                "the rms error against your network is {error}, and should be under {enough}"
            ));
        }
        let model = strategy.run(imitation, teacher, options, config, progress)?;
        let new = (imitation.validation_error(&*model.model), model);
        let worse = if best.as_ref().is_some_and(|old| old.0 <= new.0) {
            Some(new)
        } else {
            best.replace(new)
        };
        worse.into_iter().for_each(|(_, model)| model.checkpoint.remove());
    }
    Ok(best.expect("there is a strategy").1)
}

/// Trains the network's own layers in INT8, with one code for each input unless more are stated.
pub(super) fn with_one_code(
    imitation: &mut Imitation,
    teacher: &Teacher,
    options: &Options,
    config: &Config,
    usual_steps: u64,
    progress: &dyn Progress,
) -> Result<TrainedModel> {
    let (mut config, mut options) = (config.clone(), options.clone());
    config.table.ramps.get_or_insert(1);
    options.qat_steps.get_or_insert(usual_steps);
    strategies(imitation, &options, teacher.is_classifier())?
        .remove(0)
        .run(imitation, teacher, &options, &config, progress)
}

impl Strategy {
    fn run(
        self,
        imitation: &mut Imitation,
        teacher: &Teacher,
        options: &Options,
        config: &Config,
        progress: &dyn Progress,
    ) -> Result<TrainedModel> {
        let mut config = config.clone();
        if teacher.is_classifier() {
            config.table.ramps.get_or_insert(self.ramps);
            config.train.qat_learning_rate = options.qat_learning_rate.unwrap_or(CLASSIFIER_RATE);
        }
        self.announce(&config, progress);
        distillation_set::fill(
            &mut imitation.distillation_set,
            teacher,
            self.rows,
            config.train.seed,
        )?;
        imitation.start = match (&imitation.network, &self.pieces) {
            (Some(network), Some(pieces)) => {
                config.train.learning_rate = REFINING_RATE;
                Some(network.in_relus(&imitation.distillation_set.sample(4096), pieces))
            }
            (network, _) => network.clone().filter(|_| self.conversion != Conversion::Distilled),
        };
        (imitation.conversion, config.train.widths) = (self.conversion, self.widths);
        [config.train.float_steps, config.train.qat_steps] = self.steps;
        let folder = &options.destination.folder;
        TrainedModel::reported(imitation, &config, &config.limits(), folder, progress)
    }

    fn announce(&self, config: &Config, progress: &dyn Progress) {
        let way = match self.conversion {
            Conversion::Distilled => {
                format!("distilling it into ReLU layers of {:?} neurons", self.widths)
            }
            Conversion::Trained => format!("running {} steps of QAT", self.steps[1]),
            _ => "rounding its own weights".to_owned(),
        };
        let ramps = config.table.ramps.map(|ramps| format!(", with {ramps} codes for each input"));
        progress.note(&(way + &ramps.unwrap_or_default()));
    }
}

/// What the user has stated is done as it is stated. A network of ReLUs keeps its layers.
fn strategies(
    imitation: &Imitation,
    options: &Options,
    is_classifier: bool,
) -> Result<Vec<Strategy>> {
    let Options { widths, float_steps, qat_steps, .. } = options;
    let own = imitation.network.as_ref().map(Network::widths).unwrap_or_default();
    let ramps = (64 / imitation.distillation_set.inputs).clamp(2, 4);
    let kept = |steps: u64, above: f64| Strategy {
        conversion: if steps == 0 { Conversion::Rounded } else { Conversion::Trained },
        widths: own.clone(),
        pieces: None,
        ramps,
        steps: [1, steps],
        rows: if steps == 0 { 1 << 15 } else { 1 << 17 },
        above,
    };
    let distilled = |widths: Vec<usize>, effort: u64| Strategy {
        conversion: Conversion::Distilled,
        widths,
        pieces: None,
        ramps,
        steps: [float_steps.unwrap_or(6000 * effort), qat_steps.unwrap_or(1000 * effort)],
        rows: (effort as usize) << 18,
        above: WORTH_MORE,
    };
    let split = |times: usize| {
        let count = |&width: &usize| {
            (times * 32_usize.div_ceil(width).min(4)).min(WIDEST_STUDENT / width).clamp(1, 8)
        };
        let pieces = Vec::from_iter(own.iter().map(count));
        let widths = own.iter().zip(&pieces).map(|(width, count)| width * count).collect();
        Strategy {
            pieces: Some(pieces),
            ramps: times.min(2) * ramps,
            rows: times.min(2) << 18,
            ..distilled(widths, 1)
        }
    };
    let first = [kept(0, 0.0), kept(2000, WORTH_TRAINING)];
    Ok(match (widths, qat_steps) {
        (Some(widths), _) => vec![distilled(widths.clone(), 1)],
        _ if imitation.network.is_none() => [(32, 1), (64, 2), (128, 3)]
            .map(|(width, effort)| distilled(vec![width; 3], effort))
            .into(),
        _ if !imitation.is_convertible() => [1, 2, 4].map(split).into(),
        _ if float_steps.is_some() => {
            let cause = "steps in float are stated, but a network of ReLUs keeps its layers unless it is given new widths";
            return Err(Error::options(cause));
        }
        (_, Some(steps)) => vec![kept(*steps, 0.0)],
        _ if is_classifier => {
            let finer =
                [0, 2000].map(|steps| Strategy { ramps: 4 * ramps, ..kept(steps, WORTH_MORE) });
            let finer = finer.into_iter().filter(|_| options.config.table.ramps.is_none());
            first.into_iter().chain(finer).collect()
        }
        _ => first.into_iter().chain([kept(12_000, WORTH_MORE)]).collect(),
    })
}
