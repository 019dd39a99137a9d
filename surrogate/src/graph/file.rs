//! The file of a graph, and what its header computes.

use std::sync::OnceLock;

use gainsmith_files::Result;
use gainsmith_files::tensors::{Format, TensorFile, TensorWriter};
use gainsmith_graph::{Form, Graph, Precision, Program};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::classifier::{Decision, EXACT_IN_F32, Signal, WorkingPoint};
use crate::store::{FILE_NAME, MAX_BYTES, MISFIT, misfit};
use crate::table::{Column, Status};
use crate::{ModelCard, TrainingFingerprints};

/// A graph together with the bytes of its file. It is a [`Kind`](crate::Kind).
#[derive(Clone, Debug)]
pub struct GraphFile {
    pub(super) interface: Interface,
    pub(super) graph: Graph,
    thread: Program,
    others: OnceLock<Others>,
    pub(super) card: ModelCard,
    pub(super) bytes: Vec<u8>,
}

/// The other programs of a graph, as far as they differ from that of one thread.
#[derive(Clone, Debug)]
struct Others {
    source: Option<Program>,
    warp: Option<Program>,
}

/// What stands around the graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Interface {
    /// Those of the graph, and then any that only a classifier's cuts depend on.
    pub inputs: Vec<Column>,
    /// The outputs, or else a classifier's label and perhaps its weight.
    pub targets: Vec<Column>,
    #[serde(flatten)]
    pub rule: Option<Rule>,
}

/// How a classifier decides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Rule {
    pub classes: Vec<i32>,
    pub signal: Signal,
    pub working_point: WorkingPoint,
}

#[derive(Serialize, Deserialize)]
struct Description<I, G, C> {
    encoding: I,
    graph: G,
    card: C,
    fingerprints: Option<TrainingFingerprints>,
}

impl GraphFile {
    pub(crate) const FORMAT: Format =
        Format { name: "gainsmith graph", version: 1, max_bytes: MAX_BYTES };

    pub(super) fn new(interface: Interface, graph: Graph, card: ModelCard) -> Result<Self> {
        let (mut file, fingerprints) =
            (TensorWriter::new(Self::FORMAT, FILE_NAME), card.fingerprints.clone());
        fingerprints.iter().try_for_each(|fingerprints| fingerprints.write(&mut file))?;
        let bytes = file.into_bytes(&Description {
            encoding: &interface,
            graph: &graph,
            card: &card,
            fingerprints,
        })?;
        Self::checked(interface, graph, card, bytes).ok_or_else(misfit)
    }

    pub(crate) fn from_tensors(file: &TensorFile) -> Result<Self> {
        let Description::<_, _, ModelCard> { encoding, graph, mut card, fingerprints } =
            file.description()?;
        card.fingerprints = fingerprints.map(|fingerprints| fingerprints.read(file)).transpose()?;
        Self::checked(encoding, graph, card, file.bytes().to_vec())
            .ok_or_else(|| file.error(MISFIT))
    }

    pub(super) fn checked(
        interface: Interface,
        graph: Graph,
        card: ModelCard,
        bytes: Vec<u8>,
    ) -> Option<Self> {
        let (Interface { inputs, targets, rule }, shape) =
            (&interface, |graph: &Graph| [graph.inputs(), graph.outputs().len()]);
        let fits = match rule {
            None => shape(&graph) == [inputs.len(), targets.len()],
            Some(Rule { classes, signal, working_point }) => {
                signal.suits(classes)
                    && working_point.is_valid_for(inputs.len())
                    && (1..=2).contains(&targets.len())
                    && graph.inputs() <= inputs.len()
                    && graph.outputs().len() == if classes.len() == 2 { 1 } else { classes.len() }
            }
        };
        let is_valid = fits
            && inputs.iter().chain(targets).all(Column::is_valid)
            && card.source.iter().all(|source| shape(source) == shape(&graph));
        is_valid.then(|| Self {
            thread: Program::new(&graph, Form::Thread),
            others: OnceLock::new(),
            interface,
            graph,
            card,
            bytes,
        })
    }

    pub(super) fn width(&self) -> usize {
        self.interface.inputs.len()
    }

    /// The graph's outputs for whole rows, as one thread gives them and, if that differs, as a warp does.
    pub(crate) fn forms(&self, rows: &[f32]) -> Vec<Vec<f32>> {
        let programs = [&self.thread].into_iter().chain(&self.others().warp);
        programs.map(|program| program.evaluate(rows, self.width())).collect()
    }

    /// The graph's outputs in its source, in a warp and in one thread.
    pub(super) fn by_stage(&self, rows: &[f32]) -> [Vec<f32>; 3] {
        let (Others { source, warp }, thread) =
            (self.others(), self.thread.evaluate(rows, self.width()));
        let of = |other: &Option<Program>| {
            other
                .as_ref()
                .map_or_else(|| thread.clone(), |other| other.evaluate(rows, self.width()))
        };
        [of(source), of(warp), thread]
    }

    fn others(&self) -> &Others {
        self.others.get_or_init(|| {
            let source = self.card.source.as_ref().filter(|&source| *source != self.graph);
            Others {
                source: source.map(|source| Program::new(source, Form::Thread)),
                warp: self
                    .graph
                    .has_layer_in(Precision::Fp16)
                    .then(|| Program::new(&self.graph, Form::Warp)),
            }
        })
    }

    /// Each row's status, and its outputs in one thread. Those of an invalid row are zero.
    pub(super) fn evaluate(&self, rows: &[f32]) -> (Vec<Status>, Vec<f32>) {
        self.with_statuses(rows, self.thread.evaluate(rows, self.width()))
    }

    /// Does the same with outputs that are known.
    pub(super) fn with_statuses(
        &self,
        rows: &[f32],
        mut outputs: Vec<f32>,
    ) -> (Vec<Status>, Vec<f32>) {
        let columns = &self.interface.inputs;
        let of_inputs = if self.graph.takes_missing() { Status::of_range } else { Status::of };
        let status = |(row, outputs): (&[f32], &mut [f32])| {
            let status = if outputs.iter().all(|y| y.is_finite()) {
                of_inputs(columns, row)
            } else {
                Status::Invalid
            };
            outputs.iter_mut().filter(|_| status == Status::Invalid).for_each(|y| *y = 0.0);
            status
        };
        (
            rows.par_chunks(self.width())
                .zip(outputs.par_chunks_mut(self.graph.outputs().len()))
                .with_min_len(1024)
                .map(status)
                .collect(),
            outputs,
        )
    }

    pub(super) fn decide(
        &self,
        Rule { classes, signal, working_point }: &Rule,
        rows: &[f32],
    ) -> Vec<Decision> {
        let (statuses, outputs) = self.evaluate(rows);
        let decide = |((row, shares), status): ((&[f32], &[f32]), Status)| {
            let score = if status == Status::Invalid { 0.0 } else { signal.score(classes, shares) };
            let margin = (score.clamp(0.0, 1.0) * EXACT_IN_F32 as f32) as i32
                - working_point.cuts[working_point.bin(row)];
            let (best, probabilities) = match *shares {
                [second] => (usize::from(second > 0.5), Vec::new()),
                _ => (
                    (1..shares.len())
                        .fold(0, |best, at| if shares[at] > shares[best] { at } else { best }),
                    shares.to_vec(),
                ),
            };
            Decision {
                status,
                margin: if status == Status::Invalid { -1 } else { margin },
                score,
                label: classes[best],
                probabilities,
            }
        };
        rows.chunks(self.width())
            .zip(outputs.chunks(self.graph.outputs().len()))
            .zip(statuses)
            .map(decide)
            .collect()
    }
}
