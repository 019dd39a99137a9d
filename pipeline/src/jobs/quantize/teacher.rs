//! The user's own function: a network that was read from a file, or one that runs in this process.

use gainsmith_files::{Hint, Message, Source};
use gainsmith_import::{Head, Reading, Wiring, read};
use serde_json::{Value, json};

use super::live::Live;
use super::options::Options;
use crate::training::ClassData;
use crate::{Error, Progress, Result};

/// A reading is a live network if no output differs by more than this share of the outputs' range.
const SAME_FUNCTION: f64 = 2e-4;
/// What a class of the user's own may do between its layers, if it has only ReLUs.
const RELU_ORDERS: [&str; 3] = ["relu", "bn+relu", "relu+bn"];

pub(super) struct Teacher {
    name: String,
    /// Beside a live network, each way in which its saved layers could be meant.
    readings: Vec<Reading>,
    live: Option<Live>,
    /// Whether a label has made its outputs logits.
    gives_logits: bool,
}

impl Teacher {
    pub fn open(options: &Options, is_labelled: bool, progress: &dyn Progress) -> Result<Self> {
        let Options { network, live, key, activations, .. } = options;
        let mut readings = match live {
            None => vec![read(Source::open(network)?, key.as_deref(), activations.as_ref())?],
            Some(live) => {
                let orders = [None].into_iter().chain(RELU_ORDERS.map(|order| order.parse().ok()));
                let orders = Vec::from_iter(orders);
                let ways = live
                    .saved
                    .iter()
                    .flat_map(|saved| orders.iter().map(move |order| (saved, order)));
                ways.filter_map(|(saved, order)| {
                    read(Source::from_bytes(network, &saved[..]), None, order.as_ref()).ok()
                })
                .collect()
            }
        };
        let has_head =
            live.as_ref().map_or_else(|| readings[0].is_classifier, |live| live.is_classifier);
        let gives_logits = is_labelled && !has_head;
        if gives_logits {
            progress.note("it has no final sigmoid or softmax, so with a label its outputs are taken for logits");
        }
        readings.iter_mut().filter(|_| has_head || gives_logits).for_each(Reading::classify);
        let teacher = Self {
            name: network.display().to_string(),
            readings,
            live: live.clone(),
            gives_logits,
        };
        teacher.announce(progress);
        Ok(teacher)
    }

    fn announce(&self, progress: &dyn Progress) {
        if let Some(reading) = self.reading() {
            reading.notes.iter().for_each(|note| progress.note(note));
            progress.note(&format!("the network is {}", reading.describe()));
        }
    }

    pub fn is_classifier(&self) -> bool {
        match &self.live {
            Some(live) => live.is_classifier || self.gives_logits,
            None => self.readings[0].is_classifier,
        }
    }

    /// The file's network, if that is the function.
    pub fn reading(&self) -> Option<&Reading> {
        self.readings.first().filter(|_| self.live.is_none())
    }

    /// Puts a graph's outputs in the rising order of their classes. False if they were in it.
    pub fn sort_classes(&mut self) -> bool {
        self.live.is_none() && self.readings[0].sort_classes()
    }

    /// The numbers of its inputs and outputs. Those of a live network are a guess.
    pub fn shape(&self) -> Option<[usize; 2]> {
        self.readings.first().map(|Reading { graph, .. }| [graph.inputs(), graph.outputs().len()])
    }

    /// Its outputs for each row of a table. A live network gives way to a reading that has the same.
    pub fn meet(&mut self, data: &ClassData, progress: &dyn Progress) -> Result<Vec<f64>> {
        // A header reads floats.
        let rows = Vec::from_iter(
            data.table.rows().flat_map(|row| &row[..data.read]).map(|&x| f64::from(x as f32)),
        );
        let mut outputs = self.infer(&rows, data.read)?;
        let width = outputs.len() / data.table.rows().len();
        if let Some(at) = outputs.iter().position(|&y| !(y as f32).is_finite()) {
            let row = &rows[at / width * data.read..][..data.read];
            return Err(self.unsuitable(format!("it gives {} for the inputs {row:?}", outputs[at])));
        }
        if self.live.is_none() {
            return Ok(outputs);
        }
        let slack = Vec::from_iter((0..width).map(|k| {
            let [low, high] = super::fits::ends(outputs.iter().copied().skip(k).step_by(width));
            SAME_FUNCTION * (high - low) + 4.0 * f64::from(f32::EPSILON) * low.abs().max(high.abs())
        }));
        let agrees = |Reading { graph, is_classifier, .. }: &Reading| {
            [graph.inputs(), graph.outputs().len()] == [data.read, width]
                && *is_classifier == self.is_classifier()
                && (graph.reference(&rows).iter().zip(&outputs).zip(slack.iter().cycle()))
                    .all(|((own, truth), slack)| (own - truth).abs() <= *slack)
        };
        if let Some(mut reading) = self.readings.iter().find(|own| agrees(own)).cloned() {
            (reading.doubts, reading.wiring) = (Vec::new(), Wiring::Recorded);
            outputs = reading.graph.reference(&rows);
            (self.readings, self.live) = (vec![reading], None);
            progress
                .note("it was read as a graph that gives what its `forward` gives, on every row");
            self.announce(progress);
        }
        Ok(outputs)
    }

    /// For whole rows of so many inputs. A classifier of two classes gives the probability of the second.
    pub fn infer(&self, rows: &[f64], inputs: usize) -> Result<Vec<f64>> {
        let Some(live) = &self.live else {
            let network = &self.readings[0].graph;
            if network.inputs() != inputs {
                let cause =
                    format!("it has {} inputs, but {inputs} columns are named", network.inputs());
                return Err(self.unsuitable(Hint::CheckInputs.after(cause)));
            }
            return Ok(network.reference(rows));
        };
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let mut outputs = (live.forward)(rows, inputs).map_err(|cause| self.unsuitable(cause))?;
        let count = rows.len() / inputs;
        if outputs.is_empty() || !outputs.len().is_multiple_of(count) {
            return Err(
                self.unsuitable(format!("it gives {} numbers for {count} rows", outputs.len()))
            );
        }
        let width = outputs.len() / count;
        if self.gives_logits {
            let head = if width == 1 { Head::Sigmoid } else { Head::Softmax };
            outputs.chunks_mut(width).for_each(|row| head.apply(row));
        }
        let is_pair = self.is_classifier() && width == 2;
        Ok(if is_pair { outputs.into_iter().skip(1).step_by(2).collect() } else { outputs })
    }

    /// What a model card keeps of its file, so that a gate can read a later one in the same way.
    pub fn record(&self, Options { key, activations, .. }: &Options) -> Value {
        let Some(Reading { layers, normalised_by: [inputs, outputs], inputs: columns, .. }) =
            self.reading()
        else {
            return json!({});
        };
        let activations = activations.as_ref().map(ToString::to_string);
        json!({ "layers": layers, "inputs": inputs, "outputs": outputs, "columns": columns, "key": key, "activations": activations })
    }

    pub fn unsuitable(&self, cause: impl Into<Message>) -> Error {
        Error::unsuitable(&self.name, cause)
    }
}
