//! Judges the model of a table: each output's error as a share of its range, with no row trimmed.

mod figures;
mod gate;
mod metrics;

pub use gate::{OutputThresholds, Thresholds};
pub use metrics::{InputBin, InputProfile, Judge, Metrics, Output};
