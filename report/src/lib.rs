//! Evaluates models and reconstructions: measures them, checks the figures against thresholds, and writes the reports.
//!
//! ```
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).expect("the checkout");
//! use gainsmith_datasets::Dataset;
//! use gainsmith_report::{Evaluator, Limits, Part};
//!
//! let model = gainsmith_surrogate::read("models/kalman_gain/model.safetensors")?;
//! let (data, limits) = ([Dataset::read("samples/acts/updates.csv.gz")?], Limits::default());
//! let mut evaluator = Evaluator::new(&*model, None, &limits)?;
//! Part::of_datasets(&data).for_each(|part| evaluator.add(&part));
//! assert!(evaluator.finish(vec!["the sample".into()])?.passed());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agreement;
pub mod chain;
mod chart;
mod ci;
pub mod classifier;
mod evaluation;
mod evaluator;
mod fidelity;
mod figures;
mod gain;
mod graph_layers;
mod inspection;
mod limits;
mod page;
mod part;
mod repeats;
mod reported;
pub mod speed;
mod statistics;
mod structure;
mod sweep;
pub mod table;
mod tally;
pub mod tracks;
mod verdict;

pub use agreement::Agreement;
pub use evaluation::Evaluation;
pub use evaluator::Evaluator;
pub use fidelity::error_unit;
pub use gain::{Holds, Thresholds};
pub use graph_layers::{GraphLayer, inspect_graph};
pub use inspection::{LayerInspection, inspect};
pub use limits::{CHAIN_GATE, CLASSIFIER_GATE, GAIN_GATE, Limits, TABLE_GATE};
pub use page::{figure, percent};
pub use part::Part;
pub use structure::Structure;
pub use sweep::{Sweep, Trial};
