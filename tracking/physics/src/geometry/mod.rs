//! Surfaces and their spatial index. All of it is plain data, which a GPU can read as it is.

mod hierarchy;
mod surface;

pub use hierarchy::Node as IndexNode;
pub(crate) use hierarchy::{Bounds, Hierarchy};
pub use surface::{Frame, Shape, Surface};
