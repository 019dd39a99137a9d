//! Compiles an exported header and runs it, on a GPU through cudarc or on the host through its
//! C++ compiler, to verify it, to time it and to [`fit`] tracks with it.
//!
//! ```
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../models/kalman_gain"))?;
//! use gainsmith_kernels::{Gpu, Header, HostCompiler, Target, verify};
//! use gainsmith_surrogate::ModelFile;
//!
//! let file = ModelFile::read("model.safetensors")?;
//! let header = Header::read("kalman_gain.cuh".as_ref())?;
//! assert!(header.text().contains(&file.sha256()));
//!
//! match Gpu::open(0).map(Target::Gpu).or_else(|_| HostCompiler::find().map(Target::Host)) {
//!     Ok(target) => assert!(verify(&target, &file, &header, &[])?.passed),
//!     Err(missing) => eprintln!("not verified: {missing}"),
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bench;
mod cases;
pub mod fit;
mod gpu;
mod harness;
mod host;
mod module;
mod nvrtc;
mod verify;

pub use bench::{Benchmark, Timing, bench};
pub use cases::Update;
pub use gpu::Gpu;
pub use harness::{Header, Target};
pub use host::HostCompiler;
pub use nvrtc::compile_for;
pub use verify::{Verification, verify, verify_table};

/// Why a header could not be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A driver, library, card or compiler is missing. The text says what to do.
    #[error("{0}")]
    Unavailable(String),
    /// The compiler refused the header, with this log.
    #[error("{compiler} cannot compile the header:\n{log}")]
    Compile {
        /// Its name.
        compiler: String,
        /// What it printed.
        log: String,
    },
    /// A call to CUDA or to the compiled program failed.
    #[error("{0}")]
    Run(String),
}
