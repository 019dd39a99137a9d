//! The finder for a forward spectrometer, on the CPU. Its formulas are in `gainsmith_formulas::straws`.
//!
//! ```
//! use gainsmith_events::{BeamSpot, Collisions, ForwardGun, Geometry, Simulation, Spectrometer};
//! use gainsmith_reco::straws::{Batch, Tables, find};
//! use gainsmith_physics::{Detector, Dipole, Field};
//!
//! let geometry = Geometry::new(Detector::forward())?;
//! let field = Field::Map(Dipole::default().map());
//! let tables = Tables::new(&geometry, &field, &BeamSpot::default())?;
//!
//! let (spectrometer, mut gun) = (Spectrometer::of(&geometry).expect("straws"), ForwardGun::default());
//! (gun.tracks, gun.momentum) = ([3, 3], [5.0, 5.0]);
//! // In this event all three pions cross every station.
//! let simulated = Simulation::new(&geometry, &field, Collisions::default()).forward_event(1, &spectrometer, &gun);
//!
//! let mut batch = Batch::default();
//! batch.push(&tables, simulated.event())?;
//! let found = find(&tables, &batch);
//! assert!(found.rows.len() == 3 && found.rows.iter().all(|row| (4.5..5.5).contains(&row.track.perigee[4].abs().recip())));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod event;
mod fit;
mod nodes;
mod survey;
mod tables;

use rayon::prelude::*;

pub use self::batch::{Batch, Found, Refused};
use self::event::find_in_event;
pub use self::survey::Unfit;
pub use self::tables::Tables;

/// The number of events that a thread takes at a time.
const CHUNK: usize = 64;

/// The tracks of each event, on all of rayon's threads.
pub fn find(tables: &Tables, batch: &Batch) -> Found {
    let chunks = (0..batch.events()).into_par_iter().step_by(CHUNK).map(|first| {
        let mut found = Found::default();
        for event in first..batch.events().min(first + CHUNK) {
            find_in_event(tables, event as u32, batch.hits_of(event), &mut found);
        }
        found
    });
    chunks.reduce(Found::default, Found::join)
}
