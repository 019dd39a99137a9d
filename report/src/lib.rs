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

mod accuracy;
mod chart;
mod ci;
mod closure;
mod figures;
mod gate;
mod inspection;
mod metrics;
mod page;
mod report;
pub mod speed;
mod statistics;
mod sweep;
pub mod table;
mod tally;

pub use accuracy::{Accuracy, Profile, Stages};
pub use closure::{Closure, Compared, Pulls, ResolutionBin, WorstTrack};
pub use gate::{Check, Thresholds, Verdict};
pub use inspection::{LayerInspection, inspect};
pub use metrics::{Judge, Metrics};
pub use page::{figure, percent};
pub use report::{Figures, Report};
pub use statistics::{Moments, Quantiles};
pub use sweep::{Sweep, Trial};
