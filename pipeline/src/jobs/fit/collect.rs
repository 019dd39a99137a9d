//! Takes the parts in order, and gathers those for a GPU into batches and fits them.

use std::mem::take;
use std::num::NonZeroUsize;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

use gainsmith_files::Message;
use gainsmith_kernels::fit::{Batch, Fitter, Kernel};
use gainsmith_kernels::{Header, Target, fit as single};

use super::feed::{Done, Fed};
use super::options::{Fitted, Options, thread_failed};
use super::physics::Physics;
use crate::Result;

/// The number of fits that the caller gets at a time.
const CHUNK: usize = 4096;
/// The number of chunks that may wait for the caller. They make up a batch of the usual size.
const WAITING: usize = 16;

/// What the caller gets, in order.
pub(super) enum Collected {
    Note(String),
    Warning(Message),
    Fits(Vec<Fitted>),
    End,
}

/// A GPU, and how to fit on it.
pub(super) struct GpuFitter {
    /// The GPU with its latest kernel, or `None` once it is closed.
    open: Mutex<Option<(Target, Option<Fitter>)>>,
    header: Option<Header>,
    kernel: Kernel,
    outlier_chi2: f64,
    batch: NonZeroUsize,
}

impl GpuFitter {
    pub fn new(gpu: Target, options: &Options, header: Option<Header>) -> Self {
        let (open, batch) = (Mutex::new(Some((gpu, None))), options.batch.unwrap_or(single::BATCH));
        Self { open, header, kernel: options.kernel, outlier_chi2: options.outlier_chi2, batch }
    }

    /// Waits for the work in hand, and lets no other begin.
    pub fn close(&self) {
        if let Ok(mut open) = self.open.lock() {
            *open = None;
        }
    }

    fn with(&self, work: impl FnOnce(&Target, &mut Option<Fitter>) -> Result<()>) -> Result<()> {
        let mut open = self.open.lock().map_err(thread_failed)?;
        let (gpu, fitter) = open.as_mut().ok_or_else(|| thread_failed("the GPU is closed"))?;
        work(gpu, fitter)
    }
}

struct Collector {
    gpu: Option<Arc<GpuFitter>>,
    /// Files in a row that share their physics, as shards do, share one compiled kernel.
    compiled_for: Option<Arc<Physics>>,
    /// The CPU's fits that have not been passed on yet.
    fits: Vec<Fitted>,
    /// The parts that wait for the GPU. `numbers` has the numbers of their tracks.
    packed: Vec<Batch>,
    numbers: Vec<u64>,
    queue: SyncSender<Result<Collected>>,
}

pub(super) fn start(
    fed: Receiver<Result<Fed>>,
    gpu: Option<Arc<GpuFitter>>,
) -> Result<Receiver<Result<Collected>>> {
    let ((queue, collected), (fits, packed, numbers)) = (sync_channel(WAITING), Default::default());
    let mut collector = Collector { gpu, compiled_for: None, fits, packed, numbers, queue };
    let run = move || {
        let ended = collector.run(&fed);
        // The tracks before an error come before it.
        let ended = collector.flush().and(ended);
        let _ = collector.queue.send(ended.map(|()| Collected::End));
    };
    std::thread::Builder::new().spawn(run).map_err(thread_failed)?;
    Ok(collected)
}

impl Collector {
    fn run(&mut self, fed: &Receiver<Result<Fed>>) -> Result<()> {
        let next = || fed.recv().map_err(thread_failed)?;
        loop {
            match next()? {
                // A fault of the file goes before one of the kernel, which its physics may cause.
                Fed::Physics(physics) => {
                    self.compile(physics).or_else(|why| next().and(Err(why)))?
                }
                Fed::Part(done) => self.add(done.recv().map_err(thread_failed)??)?,
                Fed::Warning(text) => {
                    self.flush().and_then(|()| self.send(Collected::Warning(text)))?
                }
                Fed::End => return Ok(()),
            }
        }
    }

    fn compile(&mut self, physics: Arc<Physics>) -> Result<()> {
        let is_new = self.compiled_for.as_ref() != Some(&physics);
        let Some(gpu) = self.gpu.clone().filter(|_| is_new) else { return Ok(()) };
        self.flush()?;
        let Physics { field, mass } = &*physics;
        let mut options = single::Options::new(field, *mass);
        (options.header, options.kernel) = (gpu.header.as_ref(), gpu.kernel);
        (options.outlier_chi2, options.batch) = (gpu.outlier_chi2, gpu.batch);
        gpu.with(|target, fitter| {
            let note =
                format!("compiling the {} kernel for the {}", gpu.kernel, target.description());
            self.send(Collected::Note(note))?;
            *fitter = Some(Fitter::new(target, &options)?);
            Ok(())
        })?;
        self.compiled_for = Some(physics);
        Ok(())
    }

    fn add(&mut self, done: Done) -> Result<()> {
        match done {
            Done::Fitted(fits) => self.fits.extend(fits),
            Done::Packed(part, numbers) => {
                self.packed.push(part);
                self.numbers.extend(numbers);
            }
        }
        let is_batch = self.gpu.as_ref().is_some_and(|gpu| self.numbers.len() >= gpu.batch.get());
        if is_batch || self.fits.len() >= CHUNK { self.flush() } else { Ok(()) }
    }

    /// Passes on every track so far.
    fn flush(&mut self) -> Result<()> {
        let (fits, packed, numbers) =
            (take(&mut self.fits), take(&mut self.packed), take(&mut self.numbers));
        if !fits.is_empty() {
            self.send(Collected::Fits(fits))?;
        }
        let Some(gpu) = self.gpu.as_ref().filter(|_| !packed.is_empty()) else { return Ok(()) };
        gpu.with(|_, fitter| {
            let fitter = fitter.as_mut().ok_or_else(|| thread_failed("there is no kernel"))?;
            let mut results = fitter.fit_parts(&packed)?;
            numbers.chunks(CHUNK).try_for_each(|numbers| {
                let mut fits = Vec::with_capacity(numbers.len());
                for (&track, fit) in numbers.iter().zip(&mut results) {
                    fits.push(Fitted { track, fit: fit? });
                }
                self.send(Collected::Fits(fits))
            })
        })
    }

    /// Waits for room, and fails once the caller has gone.
    fn send(&self, collected: Collected) -> Result<()> {
        self.queue.send(Ok(collected)).map_err(thread_failed)
    }
}
