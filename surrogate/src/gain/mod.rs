//! The Kalman gain: the network inside its domain, and the closed form outside. The C++ twin is `gain.cuh`.

mod axes;
mod case;
mod compact;
mod encoding;
mod file;
mod harness;
mod kind;
mod limits;
mod probes;
mod problem;
mod raw;
mod residual;
mod sample;
mod settings;
mod surrogate;
#[cfg(test)]
mod tests;

pub use self::encoding::{Encoded, Encoding};
pub use self::file::{Model, ModelFile};
pub use self::limits::OUTPUTS;
pub use self::problem::Problem;
pub use self::sample::Sample;
pub use self::settings::{EncodingKind, Loss, Settings};
pub use self::surrogate::{Status, Surrogate};
