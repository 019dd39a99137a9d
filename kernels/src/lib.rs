//! Runs C++ on a GPU, or on the host through its compiler: an exported header, to verify it and to
//! time it, and the [`fit`], the whole [`chain`] and the navigator of [`navigate`] that users embed.
//!
//! ```
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../models/kalman_gain"))?;
//! use gainsmith_kernels::{Gpu, Header, HostCompiler, Target, Verification};
//! use gainsmith_surrogate::{Inputs, ModelFile};
//!
//! let file = ModelFile::read("model.safetensors")?;
//! let header = Header::read("kalman_gain.cuh".as_ref())?;
//! assert!(header.text().contains(&file.sha256()));
//!
//! match Gpu::open(0).map(Target::Gpu).or_else(|_| HostCompiler::find().map(Target::Host)) {
//!     Ok(target) => assert!(Verification::new(&target, &file, &header, Inputs::Updates(&[]))?.passed),
//!     Err(missing) => eprintln!("not verified: {missing}"),
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bench;
pub mod chain;
pub mod electron;
pub mod fit;
mod framing;
mod harness;
mod headers;
pub mod navigate;
mod plan;
pub mod standalone;
pub mod straws;
mod target;
mod verify;
mod workspace;

pub use gainsmith_device::{Error, Gpu, HostCompiler};
pub use gainsmith_export::Header;

pub use bench::{Benchmark, Timing};
pub use headers::{CMAKE_PACKAGE, EXAMPLE, headers};
pub use target::{Target, compile_for};
pub use verify::Verification;
