//! What every kind of surrogate provides, so that no job has to ask which one it has.
//!
//! A new kind is a folder with implementations of [`Kind`] and [`Task`], and a line in
//! [`from_source`](crate::from_source).

use std::any::Any;
use std::fmt::Debug;

use gainsmith_files::{Result, sha256};
use gainsmith_graph::Graph;
use gainsmith_quantize::Examples;
use rayon::prelude::*;
use serde_json::Value;

use crate::classifier::{Decision, Signal, WorkingPoint};
use crate::inputs::Inputs;
use crate::table::{Column, Status};
use crate::{ModelCard, Networks};

/// What a model gives for some inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// Row after row of [`Kind::outputs`].
    pub values: Vec<f64>,
    /// Whether the values were computed as floats, and have no more digits.
    pub single: bool,
    /// The positions in a row of the values that are whole numbers.
    pub whole: &'static [usize],
    /// The header's status for each row, where the values alone do not tell the whole story.
    pub statuses: Option<Vec<&'static str>>,
}

impl Predictions {
    /// The outputs of a function of a table, with each row's status.
    pub(crate) fn of_floats(outputs: Vec<f32>, statuses: Vec<Status>) -> Self {
        let statuses = Some(statuses.into_iter().map(Status::name).collect());
        Self {
            values: outputs.into_iter().map(f64::from).collect(),
            single: true,
            whole: &[],
            statuses,
        }
    }
}

/// What does a model's work.
#[derive(Clone, Copy)]
pub enum Body<'a> {
    /// An INT8 network inside an encoding, with its earlier stages.
    Networks(Networks<'a>),
    /// A graph.
    Graph(&'a Graph),
}

/// Which of a trained model's networks is meant.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// The network after float training.
    Float,
    /// The network that its header holds.
    Final,
}

/// A model file of some kind.
pub trait Kind: Any + Debug + Send + Sync {
    /// What the model is of, as in "a model of the gain".
    fn subject(&self) -> &'static str;

    /// The name of the model's encoding, and the numbers that its file holds for it.
    fn encoding(&self) -> (&'static str, Value);

    /// What does the model's work.
    fn body(&self) -> Body<'_>;

    /// The function of a model that reads a table, as a graph. A classifier's gives the probability of each class, or
    /// that of the second of two.
    fn graph(&self, _: Stage) -> Option<Graph> {
        None
    }

    /// The model as a function of a table, if it is one.
    fn regression(&self) -> Option<&dyn Regression> {
        None
    }

    /// The model as a classifier, if it is one.
    fn classification(&self) -> Option<&dyn Classification> {
        None
    }

    /// The record of how the model was made.
    fn card(&self) -> &ModelCard;

    /// The bytes of the file.
    fn bytes(&self) -> &[u8];

    /// The file as this release writes it, with fingerprints in place of any rows that an older one holds.
    fn rewritten(&self) -> Result<Vec<u8>>;

    /// What `sha256sum` prints for the file.
    fn sha256(&self) -> String {
        sha256(self.bytes())
    }

    /// The inputs and the targets of a model that reads a table. `None` if it reads updates.
    fn columns(&self) -> Option<[&[Column]; 2]>;

    /// The values that the first target may have, if it is a label. A second is then the rows' weight.
    fn classes(&self) -> &[i32] {
        &[]
    }

    /// The number of Gaussians for each target of a model with uncertainties. Any other model has none.
    fn components(&self) -> &[usize] {
        &[]
    }

    /// The names of the model's outputs.
    fn outputs(&self) -> Vec<String>;

    /// The codes of those inputs that the network takes.
    fn encode(&self, _: Inputs) -> Vec<u8> {
        Vec::new()
    }

    /// What the model's header gives for these inputs.
    fn predict(&self, inputs: Inputs) -> Predictions;

    /// How the model's header is written.
    fn template(&self) -> Template;

    /// How the model's header is called to verify or time it.
    fn harness(&self) -> Box<dyn Harness + '_>;
}

/// A function of a table. A graph's three stages are its source, its form for a warp, and its form for one thread.
pub trait Regression: Kind {
    /// Each row's status, and all outputs in float, after rounding and as the header gives them. Any σ follow
    /// a row's values.
    fn stages(&self, rows: &[f32]) -> (Vec<Status>, [Vec<f32>; 3]);
}

/// A classifier.
pub trait Classification: Kind {
    /// The classes that should pass.
    fn signal(&self) -> &Signal;

    /// The cuts, and the bins that they hold in.
    fn working_point(&self) -> &WorkingPoint;

    /// What the header decides for each whole row.
    fn classify(&self, rows: &[f32]) -> Vec<Decision>;

    /// The margin of each of those decisions.
    fn margins(&self, rows: &[f32]) -> Vec<i32> {
        self.classify(rows).into_iter().map(|decision| decision.margin).collect()
    }

    /// The log-odds of the signal for each row, at the stages that a [`Regression`] has.
    fn stages(&self, rows: &[f32]) -> [Vec<f32>; 3];
}

impl dyn Kind {
    /// The model's INT8 network at each stage of training, unless it is a graph.
    pub fn networks(&self) -> Option<Networks<'_>> {
        if let Body::Networks(networks) = self.body() { Some(networks) } else { None }
    }

    /// The columns that the model reads, which for a gain are none.
    pub fn inputs(&self) -> &[Column] {
        self.columns().map_or(&[], |[inputs, _]| inputs)
    }

    /// Whether NaN stands for a missing input.
    pub fn takes_missing(&self) -> bool {
        matches!(self.body(), Body::Graph(graph) if graph.takes_missing())
    }

    /// The outputs of [`Kind::graph`] as the header gives them for whole rows, in each of its forms that differ.
    pub fn forms(&self, rows: &[f32]) -> Vec<Vec<f32>> {
        if let Some(graph) = self.downcast::<crate::graph::GraphFile>() {
            return graph.forms(rows);
        }
        let Some(classifier) = self.classification() else {
            return Vec::from_iter(
                self.regression()
                    .map(|model| model.stages(rows).1.into_iter().next_back().unwrap_or_default()),
            );
        };
        let is_second = classifier.signal().contains(self.classes()[1]);
        let shares = |Decision { score, probabilities, .. }| match self.classes() {
            [_, _] => vec![if is_second { score } else { 1.0 - score }],
            _ => probabilities,
        };
        vec![classifier.classify(rows).into_iter().flat_map(shares).collect()]
    }

    /// The model as the concrete type `K`, if it is of that kind.
    pub fn downcast<K: Kind>(&self) -> Option<&K> {
        (self as &dyn Any).downcast_ref()
    }
}

/// An encoding that has been fitted to some data.
pub trait Task {
    /// What a network for this encoding must learn.
    fn examples(&self) -> &dyn Examples;

    /// Makes the model of a trained network.
    fn model(&self, networks: Networks, card: ModelCard) -> Result<Box<dyn Kind>>;
}

/// The part of a header that depends on the model's kind.
pub struct Template {
    /// The namespace, unless the user chooses another.
    pub default_name: &'static str,
    /// The public functions.
    pub offers: &'static str,
    /// The templates. The first extends `frame.cuh`, and includes the others by these names.
    pub files: &'static [(&'static str, &'static str)],
    /// The values that the templates are filled with.
    pub values: Value,
}

/// The part of the harness that depends on the model's kind. A case is the input of one call, laid out for C++.
pub trait Harness: Sync {
    /// The header's public function.
    fn function(&self) -> &'static str;

    /// The C++ that calls the function on a case.
    fn source(&self) -> String;

    /// The bytes of a case, and of its answer.
    fn sizes(&self) -> [usize; 2];

    /// The cases of these inputs. A row of a table is a case as it stands.
    fn cases(&self, inputs: Inputs) -> Vec<u8> {
        bytemuck::cast_slice(inputs.values()).into()
    }

    /// Cases that data seldom hold: random ones, invalid ones, and both sides of every limit.
    fn probes(&self) -> Vec<u8>;

    /// Compares a header's answers with the model's. `is_warp` tells whether they are those of its warp-wide function.
    fn compare(&self, cases: &[u8], answers: &[u8], is_warp: bool) -> Comparison;

    /// Rows of inputs, and the words that `standalone/networks.hpp` must make of them. Both are empty if no chain runs
    /// this kind.
    fn questions(&self) -> (Vec<f32>, Vec<u32>) {
        Default::default()
    }

    /// The CUDA that times the function, and each of its kernels with the rounds that make a
    /// launch last some tens of milliseconds.
    fn benchmarks(&self) -> (String, &'static [(&'static str, i32)]);

    /// The named passes over the inputs by which the Rust model is timed.
    fn passes<'a>(&'a self, inputs: Inputs<'a>) -> Vec<Pass<'a>>;
}

/// A named pass of the Rust model over some inputs.
pub(crate) type Pass<'a> = (&'static str, Box<dyn FnMut() + 'a>);

/// The comparison of one case.
pub(crate) struct Outcome {
    /// Whether the header's answer is the model's.
    pub agrees: bool,
    /// The answer's mean squared error, if there is a closed form to measure it by.
    pub mean_square: Option<f64>,
}

/// The comparison of many cases.
#[derive(Default)]
pub struct Comparison {
    /// The number of answers that are not the model's.
    pub mismatches: usize,
    /// The mean squared error of each answer that has a closed form to measure it by.
    pub mean_squares: Vec<f64>,
    /// For answers from fp16 on tensor cores, how far they lie from those of one thread.
    pub deviation: Option<Deviation>,
}

/// The distance between the two forms of a header, for the output that comes closest to its bound.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Deviation {
    /// The rms over the rows.
    pub rms: f64,
    /// The bound on that rms.
    pub rms_bound: f64,
    /// The largest of any row.
    pub largest: f64,
    /// The bound on that.
    pub largest_bound: f64,
}

impl Deviation {
    /// The larger share of its bounds that it takes.
    pub fn share(&self) -> f64 {
        (self.rms / self.rms_bound).max(self.largest / self.largest_bound)
    }
}

impl Comparison {
    /// Compares case by case.
    pub(crate) fn of_each(
        [case_bytes, answer_bytes]: [usize; 2],
        [cases, answers]: [&[u8]; 2],
        compare: impl Fn(&[u8], &[u8]) -> Outcome + Sync,
    ) -> Self {
        let pairs = cases.par_chunks(case_bytes).zip(answers.par_chunks(answer_bytes));
        let outcomes: Vec<Outcome> = pairs.map(|(case, answer)| compare(case, answer)).collect();
        Self {
            mismatches: outcomes.iter().filter(|outcome| !outcome.agrees).count(),
            mean_squares: outcomes.iter().filter_map(|outcome| outcome.mean_square).collect(),
            deviation: None,
        }
    }
}

/// A share as a header's comments give it.
pub(crate) fn percent(share: f64) -> String {
    format!("{:.3}%", 100.0 * share)
}
