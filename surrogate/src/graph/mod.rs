//! A [`Graph`](gainsmith_graph::Graph) behind the functions of a table's model or of a classifier. The C++ twins are
//! `regression.cuh` and `classifier.cuh`.
//!
//! It is the source's own function wherever that is finite, and so holds no input to its trained range.

mod file;
mod harness;
mod kind;
mod problem;

pub use self::file::GraphFile;
pub use self::problem::{Classes, GraphProblem};
