//! A model made into a function that users call: an INT8 network for the Kalman gain, any [`table`] or a [`classifier`],
//! or a [`graph`] in any precision.
//!
//! Each kind of surrogate has a folder, and implements [`Kind`]. Its Rust stands beside its C++
//! twin. The two do the same f32 operations in the same order, so the exported header equals
//! [`Surrogate::evaluate`] bit for bit wherever the network is used.
//!
//! ```
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).expect("the checkout");
//! use gainsmith_surrogate::{ModelFile, Status};
//! use gainsmith_physics::{Matrix2, Matrix6, Measurement, Projection, State, Vector2, Vector6};
//!
//! // The two measured coordinates are correlated, which is what the network has to undo.
//! let mut covariance = Matrix6::identity();
//! (covariance[(0, 1)], covariance[(1, 0)]) = (0.8, 0.8);
//! let predicted = State { parameters: Vector6::zeros(), covariance };
//! let hit = Measurement::new(Projection::LOCAL, Vector2::zeros(), Matrix2::identity());
//!
//! let file = ModelFile::read("models/kalman_gain/model.safetensors")?;
//! let (status, gain) = file.model().surrogate.evaluate(&predicted, &hit);
//! assert_eq!(status, Status::Network);
//! // The exact values are 17/42 and 10/42. A network that gave zeros would give 1/2 and 0.
//! assert!((gain[(0, 0)] - 17.0 / 42.0).abs() < 2e-3 && (gain[(0, 1)] - 10.0 / 42.0).abs() < 2e-3);
//! # Ok::<(), gainsmith_files::Error>(())
//! ```

mod batches;
pub mod classifier;
mod column;
mod elementary;
mod end_to_end;
mod fingerprints;
mod formats;
mod gain;
pub mod graph;
mod inputs;
pub mod kind;
mod model_card;
mod ramp;
mod store;
pub mod table;

pub use fingerprints::{EventFingerprint, TrainingFingerprints};
pub use formats::{from_source, read};
pub use gain::{
    Encoded, Encoding, EncodingKind, Loss, Model, ModelFile, OUTPUTS, Problem, Sample, Settings,
    Status, Surrogate,
};
pub use inputs::{Inputs, Update};
pub use kind::{Body, Kind, Stage};
pub use model_card::{Conversion, Fidelity, ModelCard, Spread};
pub use store::{FLOAT_PREFIX, Networks};
