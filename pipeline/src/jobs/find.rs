//! Finds n-tuplets in the pixels of each event, or tracks in the straws of a forward spectrometer, and fits them.

use gainsmith_events::Matching;

pub use crate::chain::Options;
use crate::chain::{Engine, Run};
use crate::device::Opening;
use crate::{Progress, Result, TrackReport};

/// Writes the tracks of every event, or nothing. The report says whether they [passed](TrackReport::passed) its checks.
pub fn find(options: &Options, progress: &dyn Progress) -> Result<TrackReport> {
    let opening = Opening::begin(options.device);
    let setup = options.setup.load(progress)?;
    let mut run = Run::new(options, None, &setup, opening, progress)?;
    if let Some(spectrometer) = &setup.spectrometer {
        return run.in_straws(spectrometer);
    }
    let tables = run.tables()?;
    let engine = Engine::seeding(&tables, run.gpu.as_ref())?;
    run.in_pixels(&tables, engine, Matching::Seeds)
}
