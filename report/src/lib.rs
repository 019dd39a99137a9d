//! Judges a surrogate: by its gains, inside the filter, against thresholds, and as a page of plots.
//!
//! ```no_run
//! use gainsmith_datasets::Dataset;
//! use gainsmith_report::{Metrics, Thresholds};
//! use gainsmith_surrogate::ModelFile;
//!
//! let (file, data) = (ModelFile::read("model.safetensors")?, Dataset::read("updates.csv.gz")?);
//! let metrics = Metrics::new(file.model(), &[data]);
//! println!("MSE {:.1e}", metrics.accuracy.mse);
//! assert!(Thresholds::default().judge(&metrics).passed);
//! # Ok::<(), gainsmith_files::Error>(())
//! ```

mod accuracy;
mod chart;
mod closure;
mod figures;
mod gate;
mod metrics;
mod report;
pub mod speed;
mod statistics;

pub use accuracy::{Accuracy, Profile, Stages};
pub use closure::{Closure, Compared, Pulls, ResolutionBin, WorstTrack};
pub use gate::{Check, Thresholds, Verdict};
pub use metrics::Metrics;
pub use report::{Report, figure};
pub use statistics::{Moments, Quantiles};
