//! Track physics in f64: geometry, fields, transport, simulation and a Kalman filter that takes
//! any gain.
//!
//! Track parameters are ACTS's: (loc0, loc1, φ, θ, q/p, t), in the [`units`] of ACTS.
//!
//! ```
//! use gainsmith_physics::{Detector, ExactGain, Field, Fitter, Gun, Simulator, units};
//! use rand::SeedableRng;
//!
//! let (detector, field) = (Detector::silicon(), Field::along_z(2.0));
//! let simulator = Simulator::new(&detector, &field, Gun::default());
//! let track = simulator.track(&mut rand::rngs::SmallRng::seed_from_u64(1)).expect("a track");
//!
//! let fitter = Fitter::new(&field, units::MUON_MASS);
//! let fit = fitter.fit(&track.steps[0].predicted, &track.crossings, &ExactGain)?;
//! assert!(fit.chi2 < 3.0 * fit.ndf as f64);
//! # Ok::<(), gainsmith_physics::Failure>(())
//! ```

mod detector;
mod failure;
mod field;
mod filter;
mod geometry;
mod material;
mod measurement;
mod navigator;
mod particle_kind;
mod propagator;
mod simulation;
mod state;
mod stepper;
pub mod units;

pub use nalgebra::{Matrix2, Matrix6, Vector2, Vector3, Vector6};

pub use detector::{Detector, Module, Placement, Resolution};
pub use failure::Failure;
pub use field::{Axis, Dipole, Field, FieldMap, MapOptions, Solenoid, Unit};
pub use filter::{Crossing, ExactGain, Fit, Fitter, Gain, Step, replay, sensitivity};
pub use geometry::{Frame, IndexNode, Shape, Surface};
pub use measurement::{GainMatrix, Measurement, Projection};
pub use navigator::Navigator;
pub use particle_kind::ParticleKind;
pub use propagator::Propagator;
pub use simulation::{Gun, SimulatedTrack, Simulator};
pub use state::{Particle, State, index};
