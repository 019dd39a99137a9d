//! The ways from a float network to one of integers, tried from the cheapest up until one is close enough.

use gainsmith_import::Network;
use gainsmith_report::percent;
use gainsmith_surrogate::Conversion;

use super::Options;
use crate::training::{Calibration, Imitation, TrainedModel};
use crate::{Config, Error, Progress, Result};

/// The rms error that a classifier's probabilities should stay under. A regression has its gate's.
const SCORE_LIMIT: f64 = 0.01;
/// The share of that limit above which rounding costs too much.
const WORTH_TRAINING: f64 = 0.5;
/// The same for the slower ways. It leaves room for the scatter of new rows.
const WORTH_MORE: f64 = 0.7;

/// One way.
struct Rung {
    conversion: Conversion,
    widths: Vec<usize>,
    /// In float, and aware of the quantisation.
    steps: [u64; 2],
}

/// The model that follows the network best on the validation rows, of those that had to be tried.
pub(super) fn climb(
    imitation: &mut Imitation,
    options: &Options,
    config: &Config,
    progress: &dyn Progress,
) -> Result<TrainedModel> {
    let is_classifier = matches!(imitation.calibration, Calibration::Classes { .. });
    let limit = if is_classifier { SCORE_LIMIT } else { config.table_gate.max_rms };
    let text = |error: f64| if is_classifier { format!("{error:.4}") } else { percent(error) };
    let mut best: Option<(f64, TrainedModel)> = None;
    for (at, Rung { conversion, widths, steps }) in
        rungs(imitation, options, is_classifier)?.into_iter().enumerate()
    {
        let enough = limit
            * if at == 1 && conversion == Conversion::Trained {
                WORTH_TRAINING
            } else {
                WORTH_MORE
            };
        match &best {
            Some((error, _)) if *error <= enough => break,
            Some((error, _)) => progress.note(&format!(
                "the rms error against your network is {}, and should be under {}",
                text(*error),
                text(enough)
            )),
            None => {}
        }
        match conversion {
            Conversion::Distilled => {
                progress.note(&format!("distilling it into ReLU layers of {widths:?} neurons"))
            }
            Conversion::Trained => progress.note(&format!("running {} steps of QAT", steps[1])),
            _ => {}
        }
        let mut config = config.clone();
        (imitation.conversion, config.train.widths) = (conversion, widths);
        [config.train.float_steps, config.train.qat_steps] = steps;
        let model = TrainedModel::reported(
            imitation,
            &config,
            &config.limits(),
            &options.destination.folder,
            progress,
        )?;
        let new = (imitation.validation_error(&*model.model), model);
        let worse = if best.as_ref().is_some_and(|old| old.0 <= new.0) {
            Some(new)
        } else {
            best.replace(new)
        };
        worse.into_iter().for_each(|(_, model)| model.checkpoint.remove());
    }
    let (_, model) = best.expect("every ladder has a rung");
    if let Some(fidelity) =
        model.model.card().fidelity.as_ref().filter(|own| is_classifier && own.rms > limit)
    {
        progress.warn(&format!(
            "its score misses your network's by {} rms, which is more than {limit}",
            text(fidelity.rms)
        ));
    }
    Ok(model)
}

/// What the user has stated is done as it is stated. A regression of ReLUs keeps its layers.
fn rungs(imitation: &Imitation, options: &Options, is_classifier: bool) -> Result<Vec<Rung>> {
    let Options { widths, float_steps, qat_steps, .. } = options;
    let own = imitation.network.as_ref().map_or(vec![32; 3], Network::widths);
    let kept = |steps: u64| {
        let conversion = if steps == 0 { Conversion::Rounded } else { Conversion::Trained };
        Rung { conversion, widths: own.clone(), steps: [1, steps] }
    };
    let distilled = |widths: Vec<usize>, effort: u64| {
        let steps = [float_steps.unwrap_or(8000 * effort), qat_steps.unwrap_or(4000 * effort)];
        Rung { conversion: Conversion::Distilled, widths, steps }
    };
    let width = own.iter().fold(32, |widest, &width| width.max(widest)).min(64).next_multiple_of(8);
    let students =
        [distilled(vec![width; own.len().clamp(2, 3)], 1), distilled(vec![2 * width; 3], 2)];
    Ok(match (widths, qat_steps) {
        (Some(widths), _) => vec![distilled(widths.clone(), 1)],
        _ if !imitation.is_convertible() => students.into(),
        _ if float_steps.is_some() => {
            let cause = "steps in float are stated, but a network of ReLUs keeps its layers unless it is given new widths";
            return Err(Error::Options(cause.into()));
        }
        (_, Some(steps)) => vec![kept(*steps)],
        _ if is_classifier => [kept(0), kept(2000)].into_iter().chain(students).collect(),
        _ => vec![kept(0), kept(2000), kept(12_000)],
    })
}
