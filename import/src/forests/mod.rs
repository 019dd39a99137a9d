//! Reads the forests of XGBoost and LightGBM.

mod lightgbm;
pub(crate) mod tree;
mod xgboost;

use gainsmith_files::{Error, Source};
use gainsmith_graph::{Builder, Forest, Function, MAX_INPUTS};

use crate::{READABLE, Reading};

/// The size of a forest's file.
const MAX_BYTES: u64 = 128 << 20;

/// What a file holds.
struct Saved {
    features: usize,
    /// The features' names, if they were given any.
    names: Vec<String>,
    forest: Forest,
    link: Link,
    notes: Vec<String>,
}

/// What an objective makes of the sums.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Identity,
    /// The sigmoid of each sum times this factor.
    Sigmoid(f64),
    Softmax,
    Exp,
    SignedSquare,
    Step,
}

/// `has_options` tells whether a key or activations were stated.
pub(crate) fn read(source: Source, has_options: bool) -> gainsmith_files::Result<Reading> {
    let path = source.path().to_owned();
    let text = source.read_text_up_to(MAX_BYTES)?;
    let saved = match text.trim_start() {
        text if text.starts_with("{L") => {
            Err("is XGBoost's binary format: save the model under a name that ends in .json".into())
        }
        text if text.starts_with('{') && text.contains("\"learner\"") => xgboost::read(text),
        text if text.lines().next().is_some_and(|line| line.trim() == "tree") => {
            lightgbm::read(text)
        }
        _ => Err(READABLE.into()),
    };
    let reading = saved.and_then(|saved| match has_options {
        true => Err("a forest has no activations, and nothing to choose by a key".into()),
        false => saved.into_reading(),
    });
    reading.map_err(|cause| Error::new(path, cause))
}

impl Saved {
    fn into_reading(self) -> Result<Reading, String> {
        let Self { features, names, forest, link, notes } = self;
        if !(1..=MAX_INPUTS).contains(&features) {
            return Err(format!("it has {features} features, and the limit is 1 to {MAX_INPUTS}"));
        }
        let (builder, is_single) = (Builder::new(features), forest.bases.len() == 1);
        let sums = builder.inputs().forest(forest);
        let outputs = match link {
            Link::Identity => sums,
            Link::Sigmoid(factor) => (sums * factor).map(Function::Sigmoid),
            Link::Softmax => sums.softmax(),
            Link::Exp => sums.map(Function::Exp),
            Link::SignedSquare => sums.map(Function::Absolute) * sums,
            Link::Step => sums.constant(0.0).zip(Function::Less, sums),
        };
        let is_classifier =
            if is_single { matches!(link, Link::Sigmoid(_)) } else { link == Link::Softmax };
        let inputs = if names.len() == features { names } else { Vec::new() };
        Ok(Reading { inputs, notes, ..Reading::new(builder.finish(&outputs)?, is_classifier) })
    }
}

/// Fails unless a forest has a number of outputs that a graph can have.
pub(crate) fn check_outputs(count: usize) -> Result<usize, String> {
    let cause = || format!("it has {count} outputs, and the limit is 1 to {MAX_INPUTS}");
    Some(count).filter(|count| (1..=MAX_INPUTS).contains(count)).ok_or_else(cause)
}

fn unknown_objective(name: &str) -> String {
    format!("gainsmith does not know what its objective `{name}` makes of the trees' sum")
}
