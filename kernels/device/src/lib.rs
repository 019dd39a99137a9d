//! Compiles C++ and runs it: on a CUDA GPU through NVRTC and the driver, or on the host through
//! a C++ compiler. It knows nothing of tracks or networks.
//!
//! The driver and NVRTC are loaded when they are first needed, so a program that links this crate
//! also starts on a machine that has neither. CUDA 12.0 or later is enough.

mod cache;
mod error;
mod gpu;
mod host;
mod layout;
mod module;
mod nvrtc;
mod pinned;
mod source;
mod stream;
pub mod timing;

pub use error::{Error, Result};
pub use gpu::{Device, Gpu};
pub use host::{Executable, HostCompiler};
pub use layout::Layout;
pub use module::{Footprint, Kernel, Module};
pub use nvrtc::compile;
pub use pinned::Pinned;
pub use source::Source;
pub use stream::{Buffer, Event, Launch, Stream};
