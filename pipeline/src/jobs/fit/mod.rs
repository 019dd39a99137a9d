//! Fits recorded or generated tracks, with the exact gain or a model's, as they stream through.
//!
//! Three stages run at once. `feed` reads the files, and has a pool of threads fit each part or
//! pack it for a GPU. `collect` takes the parts in order, and through the GPU. The caller takes the
//! fits. The queues between them are bounded, and carry warnings and errors in their place.

mod candidates;
mod collect;
mod feed;
mod options;
pub(crate) mod physics;
pub mod table;

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use gainsmith_files::Invalid;
pub use gainsmith_kernels::fit::Kernel;
use gainsmith_physics::units::MASS_RANGE;
pub use gainsmith_physics::{Failure, Fit};

pub use self::candidates::{CandidateOptions, fit_candidates};
use self::collect::{Collected, GpuFitter};
use self::options::thread_failed;
pub use self::options::{Fitted, Options};
use self::physics::load_field;
pub use crate::chain::LastFit;
use crate::gain::Gain;
use crate::progress::warn_of;
use crate::{Progress, Result, device};

/// The fitted tracks, some thousands at a time. They end with the first error.
pub struct Fits<'a> {
    progress: &'a dyn Progress,
    /// The queue of results, or `None` past the end.
    collected: Option<Receiver<Result<Collected>>>,
    gpu: Option<Arc<GpuFitter>>,
    left_map: usize,
}

/// Opens the gain, the field and the device, and starts the threads that read and fit ahead of the
/// caller.
pub fn fit<'a>(options: &'a Options, progress: &'a dyn Progress) -> Result<Fits<'a>> {
    options.mass.map_or(Ok(()), |mass| Invalid::unless_in("mass", mass, MASS_RANGE))?;
    if options.outlier_chi2 <= 0.0 || options.outlier_chi2.is_nan() {
        return Err(Invalid::new("outlier_chi2", "must be positive").into());
    }
    let gain = Arc::new(Gain::read(options.gain.as_deref())?);
    let field = load_field(options.field.as_ref(), &options.map, progress)?;
    // The first file is checked while the GPU starts.
    let (fed, on_gpu) = feed::start(options.clone(), field, gain.clone())?;
    let gpu = device::gpu_target(options.device, progress)?;
    gain.check_runs_on(gpu.as_ref())?;
    let _ = on_gpu.send(gpu.is_some());
    let gpu = gpu.map(|gpu| Arc::new(GpuFitter::new(gpu, options, gain.header())));
    let collected = Some(collect::start(fed, gpu.clone())?);
    Ok(Fits { progress, collected, gpu, left_map: 0 })
}

impl Fits<'_> {
    /// Whether the tracks are fitted in single precision, and so have no more digits than that.
    pub fn is_single(&self) -> bool {
        self.gpu.is_some()
    }
}

impl Iterator for Fits<'_> {
    type Item = Result<Vec<Fitted>>;

    fn next(&mut self) -> Option<Self::Item> {
        let collected = self.collected.take()?;
        loop {
            match collected.recv().unwrap_or_else(|why| Err(thread_failed(why))) {
                Ok(Collected::Note(text)) => self.progress.note(&text),
                Ok(Collected::Warning(text)) => warn_of(self.progress, [&text]),
                Ok(Collected::Fits(tracks)) => {
                    let left = |track: &&Fitted| matches!(track.fit, Err(Failure::LeftFieldMap));
                    self.left_map += tracks.iter().filter(left).count();
                    self.collected = Some(collected);
                    return Some(Ok(tracks));
                }
                Ok(Collected::End) => break,
                Err(error) => return Some(Err(error)),
            }
        }
        if let count @ 1.. = self.left_map {
            self.progress.warn(&format!(
                "tracks that went past the edge of the field map, and are lost: {count}"
            ));
        }
        None
    }
}

/// The threads end by themselves when nobody takes their work, but none may still be in the GPU's
/// driver when the program exits.
impl Drop for Fits<'_> {
    fn drop(&mut self) {
        self.collected = None;
        self.gpu.iter().for_each(|gpu| gpu.close());
    }
}
