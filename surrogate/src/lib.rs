//! An INT8 network made into a Kalman gain: its encoding, its trained domain and its fallback.
//! [`table`] does the same for any other function.
//!
//! Each encoding stands beside its C++ twin. The two do the same f32 operations in the same
//! order, so the exported header's network path equals [`Surrogate::evaluate`] bit for bit.
//!
//! ```
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).expect("the checkout");
//! use gainsmith_surrogate::{ModelFile, Status};
//! use gainsmith_tracking::{Matrix2, Matrix6, Measurement, Projection, State, Vector2, Vector6};
//!
//! let file = ModelFile::read("models/kalman_gain/model.safetensors")?;
//! let predicted = State { parameters: Vector6::zeros(), covariance: Matrix6::identity() };
//! let hit = Measurement::new(Projection::LOCAL, Vector2::zeros(), Matrix2::identity());
//! let (status, gain) = file.model().surrogate.evaluate(&predicted, &hit);
//! assert!(status == Status::Network && (gain[(0, 0)] - 0.5).abs() < 1e-6);
//! # Ok::<(), gainsmith_files::Error>(())
//! ```

mod any;
mod axes;
mod encoding;
mod gain;
mod model;
mod problem;
mod ramp;
mod raw;
mod residual;
mod store;
pub mod table;

pub use any::AnyModel;
pub use encoding::{Encoded, Encoding, OUTPUTS};
pub use gain::{Status, Surrogate};
pub use model::{Card, Model, ModelFile};
pub use problem::{EncodingKind, Loss, Problem, Sample, Settings};
pub use store::{FLOAT_PREFIX, Networks};

/// The C++ twins, as templates of parts of the exported header.
#[doc(hidden)]
pub const TEMPLATES: [(&str, &str); 6] = [
    ("elementary.cuh", include_str!("table/elementary.cuh")),
    ("table.cuh", include_str!("table/table.cuh")),
    ("gain.cuh", include_str!("gain.cuh")),
    ("ramp.cuh", include_str!("ramp.cuh")),
    ("raw.cuh", include_str!("raw/raw.cuh")),
    ("residual.cuh", include_str!("residual/residual.cuh")),
];
