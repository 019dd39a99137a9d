//! Writes a model as one self-contained C++17 header for CUDA and the host, or its network as ONNX.
//!
//! ```
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).expect("the checkout");
//! use gainsmith_export::Header;
//! use gainsmith_surrogate::ModelFile;
//!
//! let file = ModelFile::read("models/kalman_gain/model.safetensors")?;
//! assert!(Header::new(&file, None).text().contains("namespace kalman_gain {"));
//! # Ok::<(), gainsmith_files::Error>(())
//! ```

mod graph;
mod header;
mod name;
mod onnx;
mod render;

pub use header::Header;
pub use name::Name;
pub use onnx::onnx;
pub use render::plain_code;
