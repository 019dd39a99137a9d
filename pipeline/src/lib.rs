//! Each whole job of gainsmith as a function. The `gainsmith` command does no more than fill in a
//! job's options, call it, and print what it returns.
//!
//! This does what `gainsmith run` does, with a shorter training:
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let out = folder.path();
//! use gainsmith_pipeline::{Silent, run};
//!
//! let mut options = run::Options::new(out);
//! options.config.generate.tracks = 2000;
//! (options.config.train.float_steps, options.config.train.qat_steps) = (1500, 2500);
//!
//! let result = run::run(&options, &Silent)?;
//! println!("{}", result.evaluation.summary());
//! assert!(result.passed() && out.join("kalman_gain.cuh").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "allocator")]
mod allocator;
mod chain;
mod config;
mod cuts;
mod data;
mod device;
mod error;
mod gain;
mod jobs;
mod outputs;
mod precision;
mod progress;
mod run_result;
mod shard;
mod training;

pub use gainsmith_datasets::{BadRows, FieldChoice, Shard};
pub use gainsmith_device::Device;
pub use gainsmith_events::{Acceptance, BeamSpot, Collisions, ForwardGun, Matching, Score};
pub use gainsmith_export::Name;
pub use gainsmith_files::columnar::TableFormat;
pub use gainsmith_files::{DecimalMark, Dialect, FirstRow, Hint, columnar};
pub use gainsmith_kernels::Verification;
pub use gainsmith_physics::{Axis, Dipole, MapOptions, ParticleKind, Unit};
pub use gainsmith_reco::{Pitch, Pitches, Site};
pub use gainsmith_report::tracks::TrackReport;
pub use gainsmith_report::{Evaluation, figure, percent};
pub use gainsmith_surrogate::{EncodingKind, Kind, Loss};
pub use gainsmith_train::Schedule;

pub use chain::{FinderOptions, Selection, Setup, Wanted};
pub use config::{Config, TableSettings};
pub use data::Data;
pub use error::{Error, Result, without_panics};
pub use gainsmith_surrogate::classifier::Signal;
pub use jobs::{
    bench, candidates, export, find, fit, gate, generate, headers, inspect, merge, predict,
    quantize, reconstruct, run, score, simulate, sweep, train, tune, verify,
};
pub use precision::Precision;
pub use progress::{Progress, Silent};
pub use run_result::{Destination, HeaderCheck, RunResult, write_table};
