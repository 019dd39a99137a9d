//! Judges a surrogate: by its gains, inside the filter, against thresholds, and as a page of plots.
//!
//! ```
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).expect("the checkout");
//! use gainsmith_datasets::Dataset;
//! use gainsmith_report::{Metrics, Thresholds};
//! use gainsmith_surrogate::ModelFile;
//!
//! let file = ModelFile::read("models/kalman_gain/model.safetensors")?;
//! let data = Dataset::read("samples/acts/updates.csv.gz")?;
//! let metrics = Metrics::new(file.model(), &[data]);
//! println!("MSE {:.1e}", metrics.accuracy.mse);
//! assert!(Thresholds::default().judge(&metrics).passed);
//! # Ok::<(), gainsmith_files::Error>(())
//! ```

pub mod chain;
mod chart;
mod ci;
pub mod classifier;
mod evaluation;
mod evaluator;
mod fidelity;
mod figures;
mod gain;
mod inspection;
mod judging;
mod limits;
mod page;
mod part;
mod repeats;
mod report;
pub mod speed;
mod statistics;
mod sweep;
pub mod table;
mod tally;
pub mod tracks;
mod verdict;

pub use evaluation::Evaluation;
pub use evaluator::Evaluator;
pub use fidelity::error_unit;
pub use gain::{
    Accuracy, Closure, Compared, Holds, Judge, Metrics, Profile, Pulls, ResolutionBin, Thresholds,
    WorstTrack,
};
pub use inspection::{LayerInspection, inspect};
pub use limits::{CHAIN_GATE, CLASSIFIER_GATE, GAIN_GATE, Limits, TABLE_GATE};
pub use page::{figure, percent};
pub use part::Part;
pub use report::{Figures, Report};
pub use statistics::{Moments, Quantiles, Stages};
pub use sweep::{Sweep, Trial};
pub use verdict::{Check, NotChecked, Reason, Verdict};
