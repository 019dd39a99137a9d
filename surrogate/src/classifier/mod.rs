//! A classifier: an INT8 network that tells a signal from its background, and perhaps several classes apart. The
//! C++ twin is `classifier.cuh`.
//!
//! The network's first output is the log-odds of the signal, and a row passes if that output's accumulator
//! reaches a cut. With more than two classes, an output for each class follows. A network that was imported with a
//! softmax has only those, and its cut is on the signal's probability.

mod cuts;
mod decision;
mod examples;
mod features;
mod file;
mod harness;
mod imitation;
mod kind;
mod model;
mod problem;
mod signal;

pub(crate) use self::cuts::EXACT_IN_F32;
pub use self::cuts::{Axis, WorkingPoint};
pub use self::decision::Decision;
pub use self::file::ClassifierFile;
pub(crate) use self::harness::questions;
pub use self::imitation::Imitated;
pub use self::model::Classifier;
pub(crate) use self::problem::CutRows;
pub use self::problem::{ClassProblem, Settings};
pub use self::signal::{Signal, log_odds};
