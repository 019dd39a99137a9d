//! Whether a table's targets or labels show that a network was read as the function that it is.
//!
//! A state dict records neither activations nor wiring. Its reading is confirmed if it explains the data, if no rival
//! reading of the same weights explains them better, and if its last layer suits the layers below, as that of a trained
//! network does.

use gainsmith_files::{Hint, Message};
use gainsmith_import::{Network, Rival, Wiring};
use gainsmith_quantize::DMatrix;
use gainsmith_report::percent;

use super::fits::{Truth, mean};
use super::teacher::Teacher;
use crate::training::TableData;

/// The most rows on which readings are compared.
const TRIAL_ROWS: usize = 1 << 14;
// The limits below are shares of the variance of a target, or of whether a row is of a class.
/// A network that leaves more of its targets unexplained was misread.
const MOST_UNEXPLAINED: f64 = 0.25;
/// One that leaves less is the function that made them, but for their rounding.
const NEGLIGIBLE: f64 = 4e-6;
/// A rival that explains so much more is the better reading.
const BETTER: f64 = 1e-3;
/// Activations that the user has stated give way only to this much, since a smooth one often helps a ReLU's weights.
const BETTER_THAN_STATED: f64 = 0.025;
/// A rival is also better if it leaves only this part of what the reading leaves of its targets.
const CLEARLY_BETTER: f64 = 0.25;
/// The most that a new last layer may further explain.
const MOST_GAIN: f64 = 0.02;
/// A rival whose probabilities differ by less than this rms is the same classifier.
const SAME_SCORE: f64 = 0.01;
/// A figure counts if it is so many of its statistical errors.
const SIGMAS: f64 = 3.0;

/// What a table has after its inputs.
#[derive(Clone, Copy)]
pub(super) enum Evidence<'a> {
    None,
    Targets,
    /// With the label of each class, in the network's order.
    Labels(&'a [i32]),
}

/// Takes the network's `outputs` for each row. Gives the warnings that remain, or the cause of a refusal.
pub(super) fn confirm(
    table: &TableData,
    outputs: &[f64],
    teacher: &Teacher,
    evidence: Evidence,
) -> Result<Vec<String>, Message> {
    let trial = Trial::new(table, outputs, evidence);
    let reading = teacher.reading().filter(|reading| reading.wiring != Wiring::Recorded);
    let Some((reading, network)) =
        reading.and_then(|reading| Some((reading, reading.network.as_ref()?)))
    else {
        return Ok(trial.check_targets().map(|()| Vec::new())?);
    };
    let is_exact = matches!(evidence, Evidence::Targets) && trial.is_exact();
    let basis = match (&reading.wiring, evidence) {
        _ if is_exact => return Ok(Vec::new()),
        (Wiring::Guessed { gap, lacks_only_activations, assumes_relu }, _) => {
            let has_data = !matches!(evidence, Evidence::None);
            let helps = *lacks_only_activations || (has_data && *assumes_relu);
            let with_ways_out = |cause: Message| {
                Hint::ExportGraph.after(if helps {
                    Hint::StateActivations.after(cause)
                } else {
                    cause
                })
            };
            if !has_data {
                return Err(with_ways_out(Hint::ConfirmReading.after(gap)));
            }
            let margins = [BETTER, if *assumes_relu { BETTER } else { BETTER_THAN_STATED }];
            let checks = trial.check_rivals(network, margins).and_then(|()| trial.check_targets());
            let checks = checks
                .and_then(|()| trial.check_informative())
                .and_then(|()| trial.check_last_layer(network));
            checks.map_err(|cause| {
                with_ways_out(
                    format!("{gap}. The table does not confirm its reading, since {cause}").into(),
                )
            })?;
            "which the table confirms only as far as the network explains it"
        }
        (_, Evidence::Targets) => {
            trial.check_rivals(network, [f64::INFINITY; 2])?;
            trial.check_targets()?;
            "with the activations that were stated"
        }
        _ => "with the activations that were stated",
    };
    Ok(vec![format!(
        "its file does not record its wiring, so the error is against the chain of layers as it was read, {basis}"
    )])
}

/// What makes a reading clearly better than one that leaves this share of its targets.
fn clear_gain(unexplained: f64) -> f64 {
    (1.0 - CLEARLY_BETTER) * unexplained
}

/// Some of a table's rows, with the network's outputs for them.
struct Trial<'a> {
    table: &'a TableData,
    evidence: Evidence<'a>,
    rows: Vec<&'a [f64]>,
    outputs: Vec<f64>,
    width: usize,
    /// For each output whose column varies: its position, and that column.
    truths: Vec<(usize, Truth)>,
}

impl<'a> Trial<'a> {
    fn new(table: &'a TableData, outputs: &[f64], evidence: Evidence<'a>) -> Self {
        let all = Vec::from_iter(table.rows());
        let width = outputs.len() / all.len();
        // Steps of the golden ratio fall into no period that the rows may have.
        let spread =
            |k: usize| ((k as f64 * 0.618_033_988_749_895).fract() * all.len() as f64) as usize;
        let places = (0..all.len().min(TRIAL_ROWS))
            .map(|k| if all.len() > TRIAL_ROWS { spread(k) } else { k });
        let rows = Vec::from_iter(places.clone().map(|at| all[at]));
        let truth = |k: usize| {
            let truth = match evidence {
                Evidence::None => None,
                Evidence::Targets => {
                    Truth::new(rows.iter().map(|row| row[row.len() - width + k]).collect(), false)
                }
                Evidence::Labels(classes) => {
                    let class = f64::from(classes[classes.len() - width + k]);
                    Truth::new(
                        rows.iter()
                            .map(|row| f64::from(row[table.inputs.len()] == class))
                            .collect(),
                        true,
                    )
                }
            };
            Some((k, truth?))
        };
        let truths = (0..width).filter_map(truth).collect();
        let outputs = places.flat_map(|at| &outputs[at * width..][..width]).copied().collect();
        Self { table, evidence, rows, outputs, width, truths }
    }

    fn inputs(&self, network: &Network) -> Vec<f64> {
        self.rows.iter().flat_map(|row| &row[..network.inputs()]).copied().collect()
    }

    fn column(&self, outputs: &[f64], k: usize) -> Vec<f64> {
        outputs.iter().copied().skip(k).step_by(self.width).collect()
    }

    /// The share of the variance that these outputs leave, as they are and once they are recalibrated.
    fn unexplained(&self, outputs: &[f64]) -> [f64; 2] {
        let both = |(k, truth): &(usize, Truth)| {
            let output = self.column(outputs, *k);
            (truth.unexplained(&output), truth.unexplained(&truth.recalibrated(&output)))
        };
        let (plain, recalibrated): (Vec<_>, Vec<_>) = self.truths.iter().map(both).unzip();
        [mean(&plain), mean(&recalibrated)]
    }

    fn is_exact(&self) -> bool {
        !self.truths.is_empty() && self.unexplained(&self.outputs)[0] < NEGLIGIBLE
    }

    /// Fails if the network as it was read is far from the function that the targets show.
    fn check_targets(&self) -> Result<(), String> {
        let Evidence::Targets = self.evidence else { return Ok(()) };
        let [share, _] = self.unexplained(&self.outputs);
        if share <= MOST_UNEXPLAINED {
            return Ok(());
        }
        Err(format!(
            "as it was read, it misses the targets ({}) by {:.0}% of their standard deviation. Its normalisation or the \
             order of the columns may differ",
            Vec::from_iter(self.table.targets.iter().map(|column| &column.name[..])).join(", "),
            100.0 * share.sqrt()
        ))
    }

    /// Fails if the columns hold nothing to confirm a reading by.
    fn check_informative(&self) -> Result<(), String> {
        let [_, share] = self.unexplained(&self.outputs);
        // By chance alone, an output explains one row's share of the variance.
        let by_chance = SIGMAS * SIGMAS / self.rows.len() as f64;
        match self.truths.len() {
            0 => Err(format!("`{}` has only one value", self.table.targets[0].name)),
            _ if 1.0 - share < by_chance + MOST_GAIN => Err(format!(
                "as it was read, it predicts `{}` little better than chance. Its normalisation or the order of the \
                 columns may differ",
                self.table.targets[0].name
            )),
            _ => Ok(()),
        }
    }

    /// Fails if another reading of the weights is clearly better for the targets, or explains more by a margin. The first
    /// of the `margins` is for other wirings, and the second for other activations.
    fn check_rivals(&self, network: &Network, margins: [f64; 2]) -> Result<(), String> {
        let (as_read, has_targets) =
            (self.unexplained(&self.outputs), matches!(self.evidence, Evidence::Targets));
        let rivals = network.rivals(&self.inputs(network));
        let better = rivals.iter().filter_map(|Rival { name, is_wired_alike, outputs }| {
            let (left, margin) = (self.unexplained(outputs), margins[usize::from(*is_wired_alike)]);
            let margins = as_read.map(|as_read| {
                if has_targets { margin.min(clear_gain(as_read.max(NEGLIGIBLE))) } else { margin }
            });
            let [plain, recalibrated] = [0, 1].map(|k| (as_read[k] - left[k]) / margins[k]);
            let squares =
                Vec::from_iter(outputs.iter().zip(&self.outputs).map(|(a, b)| (a - b).powi(2)));
            let counts = if has_targets {
                left[0] <= MOST_UNEXPLAINED
            } else {
                mean(&squares).sqrt() > SAME_SCORE
            };
            (counts
                && (recalibrated > 1.0
                    || (plain > 1.0 && left[1] < as_read[1] + margins[1].min(BETTER))))
            .then_some((name, left))
        });
        let Some((rival, left)) = better.min_by(|a, b| a.1[0].total_cmp(&b.1[0])) else {
            return Ok(());
        };
        let [as_read, left] =
            if left[0] < as_read[0] { [as_read[0], left[0]] } else { [as_read[1], left[1]] }
                .map(|share| percent(share.sqrt()));
        let columns = if has_targets { "targets" } else { "labels" };
        Err(format!(
            "as it was read, it misses the {columns} by {as_read} of their standard deviation, and with {rival} by {left}"
        ))
    }

    /// Fails if the last layer could do much better with what it reads and with the inputs. Training leaves no such
    /// room, and nearly any misreading does.
    fn check_last_layer(&self, network: &Network) -> Result<(), String> {
        let inputs = self.inputs(network);
        let (hidden, width) = (network.last_hidden(&inputs), network.inputs());
        let feature = |row: usize, at: usize| {
            if at < width { inputs[row * width + at] } else { hidden[(row, at - width)] }
        };
        let features = DMatrix::from_fn(self.rows.len(), width + hidden.ncols(), feature);
        for (k, truth) in &self.truths {
            let output = self.column(&self.outputs, *k);
            let output = if let Evidence::Targets = self.evidence {
                output
            } else {
                truth.recalibrated(&output)
            };
            let most = match self.evidence {
                Evidence::Targets => {
                    clear_gain(truth.unexplained(&output)).clamp(BETTER, MOST_GAIN)
                }
                _ => MOST_GAIN,
            };
            let [gain, error] = truth.gain_from(&features, &output);
            if gain.is_nan() || gain > most.max(SIGMAS * error) {
                return Err(format!(
                    "as it was read, a new last layer would explain another {} of the variance, so its `forward` may do \
                     more than run its layers in turn",
                    percent(gain)
                ));
            }
        }
        Ok(())
    }
}
