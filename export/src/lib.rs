//! Writes a model as one self-contained C++17 header for CUDA and the host, or its network as ONNX.
//!
//! ```
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).expect("the checkout");
//! use gainsmith_export::{Name, header};
//! use gainsmith_surrogate::ModelFile;
//!
//! let file = ModelFile::read("models/kalman_gain/model.safetensors")?;
//! assert!(header(&file, &Name::default()).contains("namespace kalman_gain {"));
//! # Ok::<(), gainsmith_files::Error>(())
//! ```

mod header;
mod name;
mod onnx;
mod render;

pub use header::{Freshness, Header, freshness};
pub use name::Name;
pub use onnx::{graph, onnx};
pub use render::{header, table_header};
