//! Whole events: their hits, their files, simulated collisions, and the matching of tracks to truth.
//!
//! An [`Event`] holds what a detector measured. What really happened is a [`Truth`], which no
//! function of the reconstruction takes.
//!
//! ```
//! use gainsmith_events::{Collisions, Geometry, Matching, Score, Simulation};
//! use gainsmith_physics::{Detector, Field};
//!
//! let (geometry, field) = (Geometry::new(Detector::silicon())?, Field::along_z(2.0));
//! let mut collisions = Collisions::default();
//! collisions.pileup = 2;
//! let truth = Simulation::new(&geometry, &field, collisions).event(0).truth(&geometry);
//!
//! // Every second particle's hits, as a perfect finder of half of the particles would give.
//! let tracks = Vec::from_iter(truth.tracks().into_iter().step_by(2));
//! let mut score = Score::new(Matching::Tracks);
//! score.add(&truth, tracks.iter().map(Vec::as_slice)).expect("known hits");
//! assert!((0.3..0.7).contains(&score.efficiency().expect("some particles")));
//! # Ok::<(), gainsmith_files::Invalid>(())
//! ```

mod acceptance;
mod bin;
mod event;
mod files;
mod forward;
mod geometry;
mod ids;
mod pixels;
mod score;
mod simulation;
mod truth;
mod vertex_score;

pub use acceptance::Acceptance;
pub use bin::{Bin, Verdict};
pub use event::{Cell, Event, Hit, MAX_CELLS, MAX_HITS};
pub use files::{BadModules, Candidates, Cells, Folder, FoundVertices};
pub(crate) use forward::SidedTrack;
pub use forward::{ForwardScore, Spectrometer, StrawPlane};
pub use geometry::{Geometry, Layer};
pub use pixels::PixelSurvey;
pub use score::{Histograms, Matching, Score, UnknownHit};
pub use simulation::{BeamSpot, Collisions, ForwardGun, Simulated, Simulation};
pub use truth::{Particle, Truth};
pub use vertex_score::VertexScore;
