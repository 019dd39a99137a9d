//! What the header of a classifier computes.

use std::f32::consts::LOG2_E;

use gainsmith_graph::{Builder, Function, Graph};
use gainsmith_quantize::IntNetwork;
use serde::{Deserialize, Serialize};

use super::cuts::{EXACT_IN_F32, WorkingPoint};
use super::features::Features;
use super::{Decision, Signal};
use crate::column::Status;
use crate::elementary::{exp2, log2};
use crate::table::Column;
use crate::{Networks, Stage};

/// The largest of the whole numbers by which the accumulators of classes are brought to one scale.
const COMMON_SCALE: f64 = (1 << 24) as f64;
/// The most values that a label may have.
pub(crate) const MAX_CLASSES: usize = 64;

/// All of a classifier but its network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Encoding {
    #[serde(flatten)]
    pub(super) features: Features,
    /// The label, and perhaps the rows' weight.
    pub(super) targets: Vec<Column>,
    /// The label's values, in order.
    pub(super) classes: Vec<i32>,
    pub(super) signal: Signal,
    /// Training takes all classes equally often. These bring each output back to the classes' true shares.
    pub(super) offsets: Vec<f32>,
    pub(super) working_point: WorkingPoint,
    /// Whether the outputs are those of the classes alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) softmax: bool,
}

impl Encoding {
    /// The output of the first class, if there are more than two.
    pub(super) fn first_class(&self) -> usize {
        usize::from(!self.softmax)
    }

    /// The probabilities of the classes as a graph.
    pub(super) fn graph(&self, networks: Networks, stage: Stage) -> Option<Graph> {
        let builder = Builder::new(self.features.tails.len());
        let outputs =
            networks.in_graph(&self.features.in_graph(&builder), &self.features.ramps, stage);
        let logits = outputs + builder.constants(self.offsets.iter().copied());
        let shares = match self.classes[..] {
            [_, second] => {
                if self.signal.contains(second) { logits } else { -logits }.map(Function::Sigmoid)
            }
            _ => logits.pick(self.first_class()..self.offsets.len()).softmax(),
        };
        builder.finish(&shares).ok()
    }
}

/// What the header of a classifier computes.
#[derive(Clone, Debug, PartialEq)]
pub struct Classifier {
    pub(super) encoding: Encoding,
    pub(super) network: IntNetwork,
    /// The network with scales of 1, so that it gives its accumulators.
    unscaled: IntNetwork,
}

impl Classifier {
    pub(super) fn new(encoding: Encoding, network: IntNetwork) -> Option<Self> {
        let Encoding { features, targets, classes, signal, offsets, working_point, softmax } =
            &encoding;
        let is_valid = features.is_valid_for(network.inputs())
            && (1..=2).contains(&targets.len())
            && signal.suits(classes)
            && [network.outputs(), offsets.len()]
                == [outputs_for(classes.len()) - usize::from(*softmax); 2]
            && offsets.iter().all(|offset| offset.is_finite())
            && network.scales().iter().all(|&scale| scale > 0.0)
            && network.layers().last()?.accumulator_bound() < EXACT_IN_F32
            && working_point.is_valid_for(features.inputs.len());
        let unscaled =
            IntNetwork::new(network.layers().to_vec(), vec![1.0; network.outputs()]).ok()?;
        is_valid.then_some(Self { encoding, network, unscaled })
    }

    /// The columns that the classifier reads: those of its network, and then any that only its cuts depend on.
    pub fn inputs(&self) -> &[Column] {
        &self.encoding.features.inputs
    }

    /// The values of the label, in order.
    pub fn classes(&self) -> &[i32] {
        &self.encoding.classes
    }

    /// The cuts, and the bins that they hold in.
    pub fn working_point(&self) -> &WorkingPoint {
        &self.encoding.working_point
    }

    /// The network's codes for whole rows of inputs.
    pub fn encode(&self, inputs: &[f32]) -> Vec<u8> {
        self.encoding.features.encode(inputs)
    }

    /// The [`Decision::margin`] of each whole row of inputs, which is quicker than the rest.
    pub fn margins(&self, inputs: &[f32]) -> Vec<i32> {
        self.each_row(inputs, |row, sums| match self.encoding.softmax {
            true => self.decide(row, sums).margin,
            false => self.margin(row, sums[0]),
        })
    }

    /// The log-odds of the signal for a row of outputs of the network at any stage, without the offsets.
    pub fn log_odds(&self, outputs: &[f32]) -> f32 {
        if !self.encoding.softmax {
            return outputs[0];
        }
        let [signal, others] = [true, false].map(|is_signal| {
            let classes = self.classes().iter().zip(outputs);
            let logits = classes
                .filter(|(class, _)| self.encoding.signal.contains(**class) == is_signal)
                .map(|(_, &logit)| logit);
            let highest = logits.clone().fold(f32::MIN, f32::max);
            highest + log2(logits.map(|logit| exp2((logit - highest) * LOG2_E)).sum()) / LOG2_E
        });
        signal - others
    }

    /// The decision on each whole row of inputs.
    pub fn classify(&self, inputs: &[f32]) -> Vec<Decision> {
        self.each_row(inputs, |row, sums| self.decide(row, sums))
    }

    fn each_row<T>(&self, inputs: &[f32], work: impl Fn(&[f32], &[f32]) -> T) -> Vec<T> {
        let sums = self.unscaled.infer_rows(&self.encode(inputs));
        let rows = inputs.chunks(self.inputs().len()).zip(sums.chunks(self.network.outputs()));
        rows.map(|(row, sums)| work(row, sums)).collect()
    }

    fn margin(&self, row: &[f32], sum: f32) -> i32 {
        let point = self.working_point();
        if row.iter().all(|x| x.is_finite()) { sum as i32 - point.cuts[point.bin(row)] } else { -1 }
    }

    fn decide(&self, row: &[f32], sums: &[f32]) -> Decision {
        let (status, Encoding { classes, signal, offsets, .. }) =
            (Status::of(self.inputs(), row), &self.encoding);
        let odds = |k: usize| sums[k].mul_add(self.network.scales()[k], offsets[k]) * LOG2_E;
        let probability = |p: f32| if status == Status::Invalid { 0.0 } else { p };
        let first = self.encoding.first_class();
        let score = probability((exp2(-odds(0).clamp(-100.0, 100.0)) + 1.0).recip());
        let (label, probabilities) = if let [one, other] = classes[..] {
            (if (score > 0.5) == signal.contains(one) { one } else { other }, Vec::new())
        } else {
            let ranks = self.ranks().zip(&sums[first..]).map(|([a, b], &sum)| a * sum as i64 + b);
            let best = ranks.enumerate().reduce(|a, b| if b.1 > a.1 { b } else { a });
            let best = best.filter(|_| status != Status::Invalid).map_or(0, |(k, _)| k);
            let relative = |k: usize| exp2((odds(first + k) - odds(first + best)).min(1.0));
            let shares = Vec::from_iter((0..classes.len()).map(relative));
            let scale = shares.iter().sum::<f32>().recip();
            (classes[best], shares.iter().map(|share| probability(share * scale)).collect())
        };
        let (score, sum) = if self.encoding.softmax {
            let score = signal.score(classes, &probabilities);
            (score, score * EXACT_IN_F32 as f32)
        } else {
            (score, sums[0])
        };
        Decision { status, margin: self.margin(row, sum), score, label, probabilities }
    }

    /// For each class of several, the factor and the term that make its accumulator comparable with the others'.
    pub(super) fn ranks(&self) -> impl Iterator<Item = [i64; 2]> {
        let first = self.encoding.first_class();
        let scales = &self.network.scales()[first..];
        let unit = f64::from(scales.iter().copied().fold(0.0, f32::max)) / COMMON_SCALE;
        let whole = move |number: f32| (f64::from(number) / unit).clamp(-1e18, 1e18).round() as i64;
        scales.iter().zip(&self.encoding.offsets[first..]).map(move |(&a, &b)| [a, b].map(whole))
    }
}

pub(super) fn outputs_for(classes: usize) -> usize {
    if classes == 2 { 1 } else { 1 + classes }
}
