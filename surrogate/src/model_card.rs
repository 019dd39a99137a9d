//! What a model records of its making.

use gainsmith_graph::Graph;
use gainsmith_quantize::LossPoint;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::kind::percent;
use crate::{EventFingerprint, TrainingFingerprints};

/// How a model was made. The JSON values belong to the crates that write them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelCard {
    /// Every setting that shaped the model.
    pub config: Value,
    /// The seed of the training.
    pub seed: u64,
    /// The origin of each dataset, with its hash.
    pub data: Value,
    /// The loss curves.
    pub history: Vec<LossPoint>,
    /// The model's accuracy on the test tracks.
    pub metrics: Value,
    /// How each target of a table is spread. Models of version 1 do not know.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spreads: Vec<Spread>,
    /// What was assumed in making the model and could not be checked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// How closely the model follows the network that it was imported from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fidelity: Option<Fidelity>,
    /// The model in float that this one was made from, unless it is the float network of its own file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Graph>,
    /// Whether the source's answers stood for the targets or the label.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub source_stands_in: bool,
    /// The fingerprints of the rows that the model trained or was validated on. Generated tracks are known by `data`
    /// alone.
    #[serde(skip)]
    pub fingerprints: Option<TrainingFingerprints>,
    /// The fingerprints of the events that a selector was made from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<EventFingerprint>,
}

impl ModelCard {
    /// Each output's rms error on the test rows, as a header's comments give it.
    pub(crate) fn rms_errors(&self) -> Vec<String> {
        self.metrics["rms"]
            .as_array()
            .into_iter()
            .flatten()
            .map_while(|share| share.as_f64().map(percent))
            .collect()
    }

    /// A classifier's efficiency and its fake rate on the test rows, as a header's comments give them.
    pub(crate) fn rates(&self) -> Option<(String, String)> {
        let share = |key: &str| self.metrics[key].as_f64().map(percent);
        share("efficiency").zip(share("fake_rate"))
    }

    /// Whether the card has fingerprints, which the first versions of each format lack.
    pub(crate) fn has_fingerprints(&self) -> bool {
        self.fingerprints.is_some() || !self.events.is_empty()
    }
}

/// An imported model beside the user's network, on the test rows of its making. Errors are those of a
/// classifier's probabilities, or shares of a regression's ranges, and those of the worst output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fidelity {
    /// The user's network, in words.
    pub network: String,
    /// How the user's network became that of the header.
    pub conversion: Conversion,
    /// The number of test rows.
    pub rows: usize,
    /// The rms error.
    pub rms: f64,
    /// The largest error.
    pub largest: f64,
}

/// How a float model becomes that of a header.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conversion {
    /// The network's weights are calibrated and rounded.
    #[default]
    Rounded,
    /// The rounded weights are trained further with the integer arithmetic.
    Trained,
    /// A new network of ReLUs learns the float network's function.
    Distilled,
    /// The model keeps its own operations, and each layer gets a precision.
    Direct,
}

/// The values of one target, on the scale on which its network works.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    /// The mean of the values.
    pub mean: f64,
    /// The distance from the smallest value to the largest, in double precision.
    pub span: f64,
    /// The span without the lowest and the highest percent.
    pub bulk: f64,
}

impl Spread {
    /// The spread of these values, or `None` if there are none.
    pub fn of(mut values: Vec<f64>) -> Option<Self> {
        values.par_sort_unstable_by(f64::total_cmp);
        let last = values.len().checked_sub(1)?;
        let without = |tail: usize| values[last - tail] - values[tail];
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Some(Self { mean, span: without(0), bulk: without(last.div_ceil(100).min(last / 4)) })
    }
}
