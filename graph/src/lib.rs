//! A model as a small graph on one row: dense layers, forests and functions of single numbers.
//!
//! Importers make a [`Graph`] with a [`Builder`]. [`Graph::reference`] is its function in double precision.
//! [`Calibration`] gives each layer a precision, and a [`Program`] then computes what the header does.
//!
//! ```
//! use gainsmith_graph::{Builder, Dense, Form, Function, Program};
//!
//! let builder = Builder::new(2);
//! let x = builder.inputs();
//! let hidden = x.dense(Dense::new(2, 2, |input, neuron| [[1.0, -1.0], [2.0, 0.5]][input][neuron], |_| 0.0));
//! let graph = builder.finish(&(hidden.map(Function::Relu) + &x))?;
//! assert_eq!(graph.reference(&[3.0, 1.0]), [8.0, 1.0]);
//! assert_eq!(Program::new(&graph, Form::Thread).evaluate(&[3.0, 1.0], 2), [8.0, 1.0]);
//! # Ok::<(), String>(())
//! ```

mod builder;
mod cost;
mod dense;
mod elementary;
mod forest;
mod forest_lanes;
mod function;
mod graph;
mod mixture;
mod program;
mod reference;
mod rounding;
mod simplify;
#[cfg(test)]
mod tests;
mod whole;

pub use builder::{Builder, Vector};
pub use cost::Cost;
pub use dense::{Dense, Precision, Rounded};
pub use elementary::POLYNOMIALS;
pub use forest::{Forest, MAX_DEPTH, Split, Tree, TreeNode};
pub use function::Function;
pub use graph::{Graph, MAX_INPUTS, Node, Operation, Value};
pub use mixture::Calibration;
pub use program::{Form, Program};
