//! Compiles C++ and runs it: on a CUDA card through NVRTC and the driver, or on the host through
//! its own compiler. It knows nothing of tracks or networks.
//!
//! The driver and NVRTC are loaded when they are first needed, so a program that links this crate
//! also starts on a machine that has neither. CUDA 12.0 or later is enough.

mod gpu;
mod host;
mod layout;
mod memory;
mod module;
mod nvrtc;
mod source;
mod stream;
pub mod timing;

pub use gpu::{Device, Gpu};
pub use host::{Executable, HostCompiler};
pub use layout::Layout;
pub use memory::{Buffer, Pinned};
pub use module::{Footprint, Kernel, Module};
pub use nvrtc::compile;
pub use source::Source;
pub use stream::{Event, Launch, Stream};

/// The result of compiling or running code.
pub type Result<T> = std::result::Result<T, Error>;

/// Why code could not be run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A driver, library, card or compiler is missing. The text says what to do.
    #[error("{0}")]
    Unavailable(String),
    /// The compiler refused the code, with this log.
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
