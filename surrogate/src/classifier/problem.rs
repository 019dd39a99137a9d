//! From labelled rows and settings to what a classifier's network must learn, and from that network to its cuts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gainsmith_files::{Invalid, Validate};
use gainsmith_quantize::{Examples, MAX_WIDTH};
use serde::{Deserialize, Serialize};

use super::examples::{ClassExamples, Labelled};
use super::features::Features;
use super::model::{Classifier, Encoding};
use super::{Axis, ClassifierFile, Signal, WorkingPoint};
use crate::column::fit_ranges;
use crate::kind::Task;
use crate::store::misfit;
use crate::table::Column;
use crate::{Kind, ModelCard, Networks};

/// The rows of all classes together from which the codes are placed.
pub(super) const SAMPLE_ROWS: usize = 8192;
/// An outer bin with fewer validation rows of signal joins its neighbour.
const FEWEST_AT_AN_END: usize = 10;

/// The `[classifier]` table of a config. The inputs are those of `[table]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The column of each row's class, which is a whole number.
    pub label: Option<String>,
    /// The classes that should pass. Left out, it is the largest.
    pub signal: Option<Signal>,
    /// The column of each row's weight.
    pub weight: Option<String>,
    /// The share of the signal that should pass.
    pub efficiency: f64,
    /// The columns in whose bins that should hold, with their edges. Without any, a column gets four bins.
    pub bins: BTreeMap<String, Vec<f64>>,
    /// Whether an input with heavy tails is compressed.
    pub compress_tails: bool,
    /// A table of the user's own cuts, in place of `efficiency` and `bins`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cuts: Option<PathBuf>,
    /// The least score that passes in each of the `bins`, once that table has been read.
    #[serde(skip)]
    pub least_scores: Vec<f32>,
}

impl Default for Settings {
    fn default() -> Self {
        let (label, signal, weight, bins, cuts, least_scores) = Default::default();
        Self {
            label,
            signal,
            weight,
            efficiency: 0.99,
            bins,
            compress_tails: true,
            cuts,
            least_scores,
        }
    }
}

impl Validate for Settings {
    fn validate(&self) -> Result<(), Invalid> {
        Invalid::unless_in("efficiency", self.efficiency, 0.001..=0.999_999)?;
        let is_sound = |edges: &Vec<f64>| {
            edges.is_sorted_by(|a, b| a < b) && edges.iter().all(|edge| !edge.is_nan())
        };
        match self.bins.iter().find(|(_, edges)| !is_sound(edges)) {
            Some((name, _)) => Err(Invalid::new(name, "must have rising edges").within("bins")),
            None => Ok(()),
        }
    }
}

/// Features that have been fitted to labelled rows, and the rows that a network for them trains on.
pub struct ClassProblem {
    /// The encoding, whose cuts are still to be set.
    pub(super) encoding: Encoding,
    pub(super) examples: Box<dyn Examples>,
    pub(super) cut_rows: CutRows,
}

/// The rows of signal that set the cuts.
pub(crate) struct CutRows {
    pub inputs: Vec<f32>,
    /// The bin and the weight of each row.
    rows: Vec<(usize, f64)>,
}

impl CutRows {
    /// The working point that these settings ask for, with its cuts still to be set. Takes rows of so many inputs, a label
    /// and perhaps a weight, unless there are no true labels.
    pub fn new(
        settings: &Settings,
        (count, binned): (usize, &[usize]),
        (signal, label): (&Signal, &str),
        labelled: Option<&[&[f64]]>,
    ) -> Result<(Self, WorkingPoint), Invalid> {
        let labelled = labelled.filter(|_| settings.least_scores.is_empty());
        let is_signal =
            |row: &&[f64]| signal.contains(row[count] as i32) && weight(row, count) > 0.0;
        let wanted = Vec::from_iter(labelled.into_iter().flatten().copied().filter(is_signal));
        let point = match labelled {
            Some(_) if wanted.is_empty() => {
                return Err(Invalid::new(label, "has no row of signal to set a cut from"));
            }
            Some(_) => unset_point(settings, binned, &wanted)?,
            None => {
                let axis = |(edges, &input): (&Vec<f64>, &usize)| Axis {
                    input,
                    edges: floats(&[edges], edges.len()),
                };
                let axes = settings.bins.values().zip(binned).map(axis).collect();
                WorkingPoint {
                    given: settings.least_scores.clone(),
                    ..WorkingPoint::unset(0.0, axes)?
                }
            }
        };
        let inputs = floats(&wanted, count);
        let bins = inputs.chunks(count).map(|row| point.bin(row));
        let rows = bins.zip(wanted.iter().map(|row| weight(row, count))).collect();
        Ok((Self { inputs, rows }, point))
    }

    /// Sets the cuts from what each stage cuts on for these rows, and warns of those that rest on too few.
    pub fn set(
        &self,
        point: &mut WorkingPoint,
        stages: [Vec<f32>; 3],
        columns: &[Column],
    ) -> Vec<String> {
        point.set(&self.rows, stages);
        let needed = (point.efficiency / (1.0 - point.efficiency)).round();
        let warning = |(bin, rows): (usize, &f64)| {
            let place = point.name(bin, columns);
            format!(
                "the cut{}{place} rests on {rows:.0} validation rows of signal, and an efficiency of {} needs {needed}",
                if place.is_empty() { "" } else { " for " },
                point.efficiency
            )
        };
        point
            .signal_rows
            .iter()
            .enumerate()
            .filter(|(_, rows)| **rows < needed)
            .map(warning)
            .collect()
    }
}

impl ClassProblem {
    /// A row holds the `inputs`, the label and perhaps a weight. The network reads the first `read` inputs, with this
    /// many `ramps` for each. `binned` has the position among the inputs of each column of the settings' bins.
    pub fn new(
        settings: &Settings,
        [mut inputs, mut targets]: [Vec<Column>; 2],
        (read, binned): (usize, &[usize]),
        ramps: usize,
        [training, validation]: [&[&[f64]]; 2],
    ) -> Result<Self, Invalid> {
        Invalid::unless_in("the number of inputs", read, 1..=MAX_WIDTH)?;
        let (count, name) = (inputs.len(), targets[0].name.clone());
        let weight = |row: &[f64]| weight(row, count);
        let values = |at: usize| training.iter().chain(validation).map(move |row| row[at]);
        fit_ranges(&mut inputs, &mut targets, values);
        let [training, validation] = [training, validation]
            .map(|rows| Vec::from_iter(rows.iter().copied().filter(|row| weight(row) > 0.0)));
        let labels = training.iter().chain(&validation).map(|row| row[count] as i32);
        let classes = Vec::from_iter(BTreeSet::from_iter(labels));
        let signal = Signal::among(&classes, settings.signal.as_ref())
            .map_err(|why| Invalid::new(&name, why))?;
        let class = |row: &[f64]| classes.partition_point(|&class| class < row[count] as i32);

        let sample = Vec::from_iter((0..classes.len()).flat_map(|position| {
            let rows = Vec::from_iter(training.iter().filter(|row| class(row) == position));
            let each = SAMPLE_ROWS / classes.len();
            (0..each).filter_map(move |k| rows.get(k * rows.len() / each).copied())
        }));
        let too_few = || {
            let cause = "has too few rows of some class to train and to validate on: give at least a hundred of each";
            Invalid::new(&name, cause)
        };
        let wanted = validation.iter().filter(|row| signal.contains(row[count] as i32)).count();
        if sample.is_empty() || [0, validation.len()].contains(&wanted) {
            return Err(too_few());
        }
        let samples =
            Vec::from_iter((0..read).map(|at| sample.iter().map(|row| row[at]).collect()));
        let each = ramps.clamp(1, MAX_WIDTH / read);
        let features = Features::fit(inputs, &samples, each, settings.compress_tails);
        let labelled = |rows: &[&[f64]]| Labelled {
            codes: features.encode(&floats(rows, count)),
            rows: rows.iter().map(|row| (class(row), weight(row))).collect(),
        };
        let examples = ClassExamples::new(
            labelled(&training),
            &labelled(&validation),
            classes.len(),
            signal.places(&classes),
        );
        let examples = examples.ok_or_else(too_few)?;

        let (cut_rows, working_point) =
            CutRows::new(settings, (count, binned), (&signal, &name), Some(&validation))?;
        let offsets = examples.offsets();
        let encoding =
            Encoding { features, targets, signal, classes, offsets, working_point, softmax: false };
        Ok(Self { encoding, examples: Box::new(examples), cut_rows })
    }

    fn set_cuts(&self, networks: Networks, warnings: &mut Vec<String>) -> Option<WorkingPoint> {
        let uncut = Classifier::new(self.encoding.clone(), networks.integer.clone())?;
        let (mut point, inputs) = (uncut.working_point().clone(), &self.cut_rows.inputs);
        if !point.has_efficiency() {
            point.cut_at_scores(
                (!self.encoding.softmax)
                    .then(|| [networks.integer.scales()[0], self.encoding.offsets[0]]),
            );
            return Some(point);
        }
        let log_odds = |outputs: Vec<f32>| {
            outputs.chunks(networks.integer.outputs()).map(|row| uncut.log_odds(row)).collect()
        };
        let [float, rounded, _] = networks.infer(&uncut.encode(inputs)).map(log_odds);
        let sums = uncut.margins(inputs).into_iter().map(|sum| sum as f32).collect();
        warnings.extend(self.cut_rows.set(&mut point, [float, rounded, sums], uncut.inputs()));
        Some(point)
    }
}

/// The weight of a row that holds this many inputs, a label and perhaps a weight.
pub(super) fn weight(row: &[f64], inputs: usize) -> f64 {
    row.get(inputs + 1).copied().unwrap_or(1.0)
}

/// The first `count` numbers of each row, as floats.
pub(super) fn floats(rows: &[&[f64]], count: usize) -> Vec<f32> {
    rows.iter().flat_map(|row| &row[..count]).map(|&x| x as f32).collect()
}

fn unset_point(
    settings: &Settings,
    binned: &[usize],
    signal: &[&[f64]],
) -> Result<WorkingPoint, Invalid> {
    let axis = |((name, edges), &input): ((&String, &Vec<f64>), &usize)| {
        let values = signal.iter().map(|row| row[input] as f32).collect();
        let axis = Axis::new(input, edges, values, FEWEST_AT_AN_END);
        let cause = "has no edge with signal on both of its sides";
        let invalid = || Invalid::new(format!("bins.{name}"), cause);
        if axis.edges.is_empty() { Err(invalid()) } else { Ok(axis) }
    };
    let axes = settings.bins.iter().zip(binned).map(axis).collect::<Result<_, _>>()?;
    WorkingPoint::unset(settings.efficiency, axes)
}

impl Task for ClassProblem {
    fn examples(&self) -> &dyn Examples {
        &*self.examples
    }

    fn model(
        &self,
        networks: Networks,
        mut card: ModelCard,
    ) -> gainsmith_files::Result<Box<dyn Kind>> {
        let working_point = self.set_cuts(networks, &mut card.warnings).ok_or_else(misfit)?;
        let encoding = Encoding { working_point, ..self.encoding.clone() };
        Ok(Box::new(ClassifierFile::new(encoding, networks, card)?))
    }
}
