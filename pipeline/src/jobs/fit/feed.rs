//! Reads the files in turn, and has a pool of threads fit each part, or pack it for a GPU.

use std::cell::LazyCell;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use gainsmith_datasets::{Part, Track};
use gainsmith_files::Message;
use gainsmith_kernels::fit::Batch;
use gainsmith_physics::{ExactGain, Field, Fitter};

use super::options::{Fitted, Options, thread_failed};
use super::physics::Physics;
use crate::Result;
use crate::gain::Gain;

/// The most parts that may be in work or waiting, for each thread and in all.
const AHEAD: [usize; 2] = [8, 256];

/// What has been read, in the order of the files.
pub(super) enum Fed {
    /// The field and the mass of the parts that follow.
    Physics(Arc<Physics>),
    /// A part, once a thread has done it.
    Part(Receiver<Result<Done>>),
    Warning(Message),
    End,
}

pub(super) enum Done {
    Fitted(Vec<Fitted>),
    /// A part for the GPU, with the numbers of its tracks.
    Packed(Batch, Vec<u64>),
}

struct Feeder {
    options: Options,
    field: Option<Field>,
    gain: Arc<Gain>,
    queue: SyncSender<Result<Fed>>,
}

/// Starts reading. The first file is opened at once, and its parts wait to be told whether a GPU will fit them.
pub(super) fn start(
    options: Options,
    field: Option<Field>,
    gain: Arc<Gain>,
) -> Result<(Receiver<Result<Fed>>, Sender<bool>)> {
    let threads = rayon::current_num_threads();
    let ((queue, fed), (tell, told)) = (sync_channel(AHEAD[1].min(AHEAD[0] * threads)), channel());
    // The pool is a separate one, since the caller may be waiting in rayon's. One more thread reads.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads + 1).build();
    pool.map_err(thread_failed)?.spawn(move || {
        let feeder = Feeder { options, field, gain, queue };
        let on_gpu = LazyCell::new(|| told.recv());
        let on_gpu = || (*on_gpu).map_err(thread_failed);
        let read = feeder.options.data.files.iter().try_for_each(|path| feeder.read(path, on_gpu));
        let _ = feeder.queue.send(read.map(|()| Fed::End));
    });
    Ok((fed, tell))
}

impl Feeder {
    fn read(&self, path: &Path, on_gpu: impl Fn() -> Result<bool>) -> Result<()> {
        let mut parts = self.options.data.parts_of(path)?;
        // A dataset's physics goes ahead, so that a kernel is compiled while its checksum is checked.
        let mut first = if parts.physics().is_some() { None } else { parts.next_part()? };
        let field = self.field.as_ref().or(parts.physics().map(|physics| &physics.field));
        let mass = self.options.mass.or(parts.physics().map(|physics| physics.mass));
        let physics = Arc::new(Physics::of(path, parts.layout(), field, mass)?);
        self.send(Fed::Physics(physics.clone()))?;

        while let Some(part) =
            first.take().map_or_else(|| parts.next_part(), |part| Ok(Some(part)))?
        {
            let ((reply, done), on_gpu) = (sync_channel(1), on_gpu()?);
            let (physics, gain) = (physics.clone(), self.gain.clone());
            let cut = self.options.outlier_chi2;
            self.send(Fed::Part(done))?;
            rayon::spawn(move || {
                let done = if on_gpu { pack(part) } else { fit(part, &physics, &gain, cut) };
                let _ = reply.send(done);
            });
        }
        parts.warnings().iter().try_for_each(|warning| self.send(Fed::Warning(warning.clone())))
    }

    /// Waits for room, and fails once nobody takes from the queue.
    fn send(&self, fed: Fed) -> Result<()> {
        self.queue.send(Ok(fed)).map_err(thread_failed)
    }
}

fn pack(part: Part) -> Result<Done> {
    let tracks = part.tracks()?;
    let numbers = tracks.iter().map(|track| track.number).collect();
    Ok(Done::Packed(Batch::of(tracks.iter().filter_map(Track::path))?, numbers))
}

fn fit(part: Part, physics: &Physics, gain: &Gain, outlier_chi2: f64) -> Result<Done> {
    let fitter = Fitter::new(&physics.field, physics.mass).with_outlier_chi2(outlier_chi2);
    let fit = |track: &Track| {
        let (seed, crossings) = track.path()?;
        let fit = match gain {
            Gain::Model(file) => fitter.fit(seed, crossings, &file.model().surrogate),
            _ => fitter.fit(seed, crossings, &ExactGain),
        };
        Some(Fitted { track: track.number, fit })
    };
    Ok(Done::Fitted(part.tracks()?.iter().filter_map(fit).collect()))
}
