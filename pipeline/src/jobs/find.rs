//! Finds n-tuplets in the pixels of each event, or tracks in the straws of a forward spectrometer, and fits them.

use gainsmith_events::Matching;

pub use crate::chain::Options;
use crate::chain::{Automaton, BATCH, Engine, Run};
use crate::{Progress, Result, TrackReport};

/// Writes the tracks of every event, or nothing. The report says whether they [passed](TrackReport::passed) its checks.
pub fn find(options: &Options, progress: &dyn Progress) -> Result<TrackReport> {
    let loaded = options.setup.load(progress)?;
    let mut run = Run::new(options, None, &loaded, progress)?;
    if let Some(spectrometer) = &loaded.spectrometer {
        return run.in_straws(spectrometer);
    }
    let finding = run.finding()?;
    let automaton = Automaton::new(run.gpu.as_ref(), &finding, BATCH)?;
    run.in_pixels(
        &finding,
        Engine::Pixels(automaton, finding.fitting.fitter(&loaded)),
        Matching::Seeds,
    )
}
