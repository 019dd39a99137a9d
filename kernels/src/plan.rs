//! Lets a plan of `gainsmith_formulas::device` run on a CUDA stream.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use std::collections::HashMap;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::{Pod, cast_slice};
use gainsmith_device::{self as device, Error, Gpu, Kernel, Pinned, Result, Source, Stream};
use gainsmith_formulas::device::generic_fit::GenericFit;
use gainsmith_formulas::lanes::{Buffer, Device};
use gainsmith_formulas::surface::Surface;
use rayon::prelude::*;

use crate::fit::arguments::Arguments;
use crate::fit::{Compiled, View};

/// A kernel gets so many blocks for each multiprocessor, whose threads stride over its indices.
const BLOCKS: u32 = 24;
/// The stages are compiled in so many units at once. More gain little, since NVRTC reads the headers of one at a time.
const UNITS: usize = 6;

/// The kernels of a plan's stages on a GPU, which all streams share.
pub(crate) struct Kernels {
    gpu: Gpu,
    stages: HashMap<&'static str, Kernel>,
    /// What the chain's kernels take after the batch and the round.
    arguments: Option<Arguments>,
}

/// A stream with the buffers of one batch. It keeps its first error for [`Self::finish`], and does nothing until then.
pub(crate) struct PlannedStream {
    kernels: Arc<Kernels>,
    stream: Stream,
    /// Each buffer with its size, by its address.
    buffers: HashMap<u64, (device::Buffer, usize)>,
    /// Page-locked memory for whatever is on its way to the GPU or back, and the bytes of it that are in use.
    staging: (Pinned, usize),
    marks: Vec<device::Event>,
    /// For each mark so far, the sum to which the time before it is added.
    laps: Vec<usize>,
    /// What a generic fit stores for each crossing.
    steps: device::Buffer,
    status: Result<()>,
}

/// Notes the names of the stages that a plan runs.
#[derive(Default)]
pub(crate) struct Names(Vec<&'static str>);

impl Names {
    pub fn of(plan: impl FnOnce(&mut Self)) -> Vec<&'static str> {
        let mut names = Self::default();
        plan(&mut names);
        names.0
    }
}

impl<B> Device<B> for Names {
    fn reserve<T>(&mut self, _: &mut Buffer<T>, _: u64) {}

    fn run(&mut self, stage: &'static str, _: &B, _: u32) {
        if !self.0.contains(&stage) {
            self.0.push(stage);
        }
    }

    fn lap(&mut self, _: usize) {}
}

/// A launcher's unit with a kernel for each of these stages.
pub(crate) fn with_kernels(launcher: Source, stages: &[&str]) -> Source {
    stages
        .iter()
        .fold(launcher, |source, stage| source.line(format_args!("GAINSMITH_KERNEL({stage})")))
}

impl Kernels {
    /// Compiles the stages, in a few units that each have a thread.
    pub fn new(
        gpu: &Gpu,
        launcher: &Source,
        names: &[&'static str],
        arguments: Option<Arguments>,
    ) -> Result<Arc<Self>> {
        let groups = Vec::from_iter(
            (0..UNITS)
                .map(|first| Vec::from_iter(names.iter().copied().skip(first).step_by(UNITS))),
        );
        let modules = groups
            .par_iter()
            .map(|stages| gpu.compile_once(&with_kernels(launcher.clone(), stages)));
        let mut stages = HashMap::new();
        for (module, names) in modules.collect::<Result<Vec<_>>>()?.iter().zip(&groups) {
            for &name in names {
                stages.insert(name, module.kernel(&format!("{name}_kernel"))?);
            }
        }
        Ok(Arc::new(Self { gpu: gpu.clone(), stages, arguments }))
    }
}

impl PlannedStream {
    pub fn new(kernels: &Arc<Kernels>) -> Result<Self> {
        let (stream, staging) = (kernels.gpu.stream()?, (Pinned::new(&kernels.gpu, 0)?, 0));
        let (buffers, marks, laps) = Default::default();
        let steps = stream.allocate(0)?;
        Ok(Self {
            kernels: kernels.clone(),
            stream,
            buffers,
            staging,
            marks,
            laps,
            steps,
            status: Ok(()),
        })
    }

    /// Fills a buffer with some arrays, one after the other. `is_alone` says that no other stream has work.
    pub fn upload<T: Pod>(&mut self, buffer: &mut Buffer<T>, parts: &[&[T]], is_alone: bool) {
        let bytes = parts.iter().map(|part| size_of_val(*part)).sum();
        self.make_room(&mut buffer.0, bytes);
        self.attempt(|this| {
            // The driver stages and sends a lone array at once, but makes other streams wait meanwhile.
            if let (true, [part]) = (is_alone, parts) {
                let buffer = &mut this.buffers.get_mut(&buffer.0).ok_or_else(no_buffer)?.0;
                return this.stream.upload(cast_slice(part), buffer);
            }
            let range = this.stage(bytes)?;
            let staged = &mut this.staging.0.bytes()?[range];
            let mut free = &mut *staged;
            for part in parts.iter().map(|part| cast_slice::<T, u8>(part)) {
                let copy;
                (copy, free) = free.split_at_mut(part.len());
                copy.copy_from_slice(part);
            }
            this.stream
                .upload(staged, &mut this.buffers.get_mut(&buffer.0).ok_or_else(no_buffer)?.0)
        });
    }

    /// Calls `take` with the first elements of a buffer, once all the work so far has ended.
    pub fn fetch<T: Pod, U>(
        &mut self,
        buffer: Buffer<T>,
        count: u64,
        take: impl FnOnce(&[T]) -> U,
    ) -> Result<U> {
        let mut range = 0..0;
        self.attempt(|this| {
            range = this.stage(count as usize * size_of::<T>())?;
            let source = &this.buffers.get(&buffer.0).ok_or_else(no_buffer)?.0;
            this.stream.download(source, &mut this.staging.0.bytes()?[range.clone()])
        });
        self.finish()?;
        Ok(take(cast_slice(&self.staging.0.bytes()?[range])))
    }

    /// Queues a generic kernel's fit of the tracks that a plan has laid out.
    pub fn fit_generically(
        &mut self,
        fit: &Compiled,
        surfaces: Buffer<Surface>,
        plan: &GenericFit,
    ) {
        let (crossings, tracks, results) = (plan.crossings.0, plan.seeds.0, plan.results.0);
        let view = View {
            surfaces: surfaces.0,
            crossings,
            tracks,
            results,
            size: plan.track_count,
            pad: 0,
        };
        self.attempt(|this| {
            this.stream.reserve(
                &mut this.steps,
                with_room(plan.crossing_count as usize * fit.step_bytes()),
            )?;
            fit.launch(&this.stream, view, 0, &this.steps)
        });
    }

    /// The sums of the seconds since the first lap after the last call, for a stream that has finished.
    pub fn take_laps(&mut self) -> Result<Vec<f64>> {
        let laps = std::mem::take(&mut self.laps);
        let mut sums = vec![0.0; laps.iter().max().map_or(1, |last| last + 1)];
        for ([before, after], &sum) in self.marks.array_windows().zip(laps.iter().skip(1)) {
            sums[sum] += after.seconds_since(before)?;
        }
        Ok(sums)
    }

    /// Waits for all the work so far. It does so after an error too, since the GPU may still be using the staged bytes.
    pub fn finish(&mut self) -> Result<()> {
        self.staging.1 = 0;
        std::mem::replace(&mut self.status, Ok(())).and(self.stream.finish())
    }

    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if self.status.is_ok() {
            self.status = work(self);
        }
    }

    fn make_room(&mut self, address: &mut u64, bytes: usize) {
        if self.buffers.get(address).is_none_or(|&(_, size)| size < bytes) {
            self.buffers.remove(&std::mem::take(address));
            self.attempt(|this| {
                let buffer = this.stream.allocate(with_room(bytes))?;
                *address = buffer.address();
                this.buffers.insert(*address, (buffer, with_room(bytes)));
                Ok(())
            });
        }
    }

    /// A part of the page-locked memory that no copy under way uses.
    fn stage(&mut self, bytes: usize) -> Result<std::ops::Range<usize>> {
        let needed = self.staging.1 + bytes;
        if needed > self.staging.0.bytes()?.len() {
            self.stream.finish()?;
            self.staging = (Pinned::new(&self.kernels.gpu, with_room(needed))?, 0);
        }
        let start = self.staging.1;
        self.staging.1 = (start + bytes).next_multiple_of(size_of::<u128>());
        Ok(start..start + bytes)
    }
}

impl<B: Pod> Device<B> for PlannedStream {
    fn reserve<T>(&mut self, buffer: &mut Buffer<T>, count: u64) {
        self.make_room(&mut buffer.0, count as usize * size_of::<T>());
    }

    fn run(&mut self, stage: &'static str, batch: &B, round: u32) {
        self.attempt(|Self { kernels, stream, .. }| {
            let kernel = kernels
                .stages
                .get(stage)
                .ok_or_else(|| Error::Run(format!("`{stage}` has not been compiled")))?;
            let launch = kernels
                .arguments
                .iter()
                .fold(stream.launch(kernel).arg(batch).arg(&round), |launch, more| {
                    launch.arg(more)
                });
            // SAFETY: these are its parameters, and it writes no buffer past the room that its plan has reserved.
            unsafe {
                launch.run(BLOCKS * kernels.gpu.multiprocessors(), kernel.footprint().largest_block)
            }
        });
    }

    fn lap(&mut self, sum: usize) {
        self.attempt(|Self { stream, marks, laps, .. }| {
            match marks.get(laps.len()) {
                Some(mark) => stream.mark_again(mark)?,
                None => marks.push(stream.mark()?),
            }
            laps.push(sum);
            Ok(())
        });
    }
}

/// Gives each batch to the next stream that is free, each of which has a thread. The results come in the batches' order.
pub(crate) fn on_streams<S: Send, B: Sync, T: Send>(
    streams: &mut [S],
    batches: &[B],
    work: impl Fn(&mut S, &B) -> T + Sync,
) -> Vec<T> {
    let (next, used) = (&AtomicUsize::new(0), streams.len().min(batches.len()));
    let take_turns = |stream: &mut S| {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(indices.map_while(|index| Some((index, work(stream, batches.get(index)?)))))
    };
    let Some((first, others)) = streams[..used].split_first_mut() else { return Vec::new() };
    let mut results = std::thread::scope(|scope| {
        let threads =
            Vec::from_iter(others.iter_mut().map(|stream| scope.spawn(|| take_turns(stream))));
        let mut results = take_turns(first);
        results.extend(
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))),
        );
        results
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Batches differ a little in size, and should not each need new memory.
fn with_room(bytes: usize) -> usize {
    bytes + bytes / 4 + 256
}

fn no_buffer() -> Error {
    Error::Run("a buffer has not been reserved".into())
}
