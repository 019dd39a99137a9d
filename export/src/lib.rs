//! Writes a model as one self-contained C++17 header for CUDA and the host, or its network as ONNX.
//!
//! ```no_run
//! use gainsmith_export::{Name, header};
//! use gainsmith_surrogate::ModelFile;
//!
//! let file = ModelFile::read("model.safetensors")?;
//! gainsmith_files::write("kalman_gain.cuh", header(&file, &Name::default()))?;
//! # Ok::<(), gainsmith_files::Error>(())
//! ```

mod name;
mod onnx;
mod onnx_schema;
mod render;

pub use name::Name;
pub use onnx::onnx;
pub use render::{header, table_header};
