//! Reconstruction on the CPU: the seeding that finds n-tuplets with a cellular automaton, the CKF, the fit from hits,
//! and the tuning that sets them up for a detector.
//!
//! ```
//! use gainsmith_events::{Collisions, Geometry, Matching, Score, Simulation};
//! use gainsmith_reco::{Finder, Physics, Tuner, rounded_hits};
//! use gainsmith_physics::{Detector, Field};
//!
//! let (geometry, field) = (Geometry::new(Detector::silicon())?, Field::along_z(2.0));
//! let tuning = Tuner::new(&geometry, &field)?.from_description(Physics::default())?;
//! let tables = tuning.tables(&geometry).expect("it has an automaton");
//!
//! let simulated = Simulation::new(&geometry, &field, Collisions::default()).event(0);
//! let found = Finder::new(&tables).find(&rounded_hits(simulated.event()))?;
//!
//! let hits = &simulated.event().hits;
//! let ids = |found: &Vec<u32>| Vec::from_iter(found.iter().map(|&hit| hits[hit as usize].id));
//! let tracks = Vec::from_iter(found.ntuplets.iter().map(|ntuplet| ids(&ntuplet.hits)));
//! let mut score = Score::new(Matching::Seeds);
//! score.add(&simulated.truth(&geometry), tracks.iter().map(Vec::as_slice)).expect("known hits");
//! assert!(score.efficiency() > Some(0.95) && score.fake_rate() < Some(0.05));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bids;
mod binning;
mod calibration;
mod chain;
pub mod ckf;
mod clusters;
mod conditions;
mod counts;
pub mod electron;
mod fit;
#[cfg(test)]
mod fixture;
mod material;
mod rounding;
pub mod seeding;
mod selector;
mod statistics;
pub mod straws;
mod tracks;
mod tuning;
mod vertices;

pub use calibration::{BeamTracks, Calibrator, FieldExcess, Occupancy, Thickness};
pub use chain::{Chain, Reconstruction};
pub use clusters::{
    CellEvent, Cluster, Clustered, Clusterer, DeviceCluster, Pitch, Pitches, Survey, Unclustered,
};
pub use conditions::{DetectorConditions, ModuleConditions};
pub use counts::Counts;
pub use fit::batches::fit_rows;
pub use fit::{HitFitter, HitState};
pub use gainsmith_formulas::track::{Hit as RoundedHit, Track};
pub use material::LayerMaterial;
pub use rounding::{rounded_hits, rounded_surface};
pub use seeding::{Finder, Found, Ntuplet, Overflow, STAGES};
pub use selector::{Classifier, Feature, Selector, Site};
pub use tracks::{Quality, Tracks, perigee_state};
pub use tuning::{Labelled, PassKind, Physics, Sample, Tuner, Tuning, Unsuitable};
pub use vertices::{PrimaryVertex, Vertices};
