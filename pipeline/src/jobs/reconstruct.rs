//! The whole chain: it finds n-tuplets, follows them through the detector, resolves ambiguities and fits.

use gainsmith_events::Matching;

use crate::chain::{Engine, Run};
pub use crate::chain::{LastFit, Options, WrittenTable};
use crate::device::Opening;
use crate::gain::Gain;
use crate::{Progress, Result, TrackReport};

/// Writes the tracks of every event, or nothing.
pub fn reconstruct(
    options: &Options,
    last_fit: &LastFit,
    progress: &dyn Progress,
) -> Result<TrackReport> {
    let opening = Opening::begin(options.device);
    let setup = options.setup.load(progress)?;
    let mut run = Run::new(options, Some(last_fit), &setup, opening, progress)?;
    let gain = Gain::read_for(last_fit.gain.as_deref(), run.gpu.as_ref())?;
    if let Some(spectrometer) = &setup.spectrometer {
        return run.in_straws(spectrometer);
    }
    let tables = run.tables()?;
    let engine = Engine::new(&tables, &gain, run.gpu.as_ref(), last_fit.kernel, 1)?;
    run.in_pixels(&tables, engine, Matching::Tracks)
}
