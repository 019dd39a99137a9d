//! Launches the kernel of `launcher/device.cu`.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, zeroed_vec};
use gainsmith_device::{Buffer, Footprint, Gpu, Kernel, Result, Source, Stream};

use super::data::{Batch, BatchView, DetectorView, FlatDetector, Output, RawResult};
use crate::fit::arguments::{Arguments, Setup};

/// The most blocks of a launch for each multiprocessor.
const BLOCKS: u32 = 3;

/// One compiled navigator on one GPU, with its detector and its field.
pub(super) struct Launcher {
    kernel: Kernel,
    detector: DetectorView,
    arguments: Arguments,
    /// What `detector` and `arguments` point to.
    _tables: [Buffer; 3],
    stream: Stream,
    multiprocessors: u32,
}

/// A batch on the GPU.
pub(super) struct Resident {
    view: BatchView,
    /// The start, the seeds, the results, the modules and the states.
    arrays: [Buffer; 5],
}

impl Launcher {
    pub fn new(gpu: &Gpu, unit: &Source, detector: &FlatDetector, setup: Setup) -> Result<Self> {
        let (kernel, stream) = (gpu.compile(unit)?.kernel("follow_kernel")?, gpu.stream()?);
        let (modules, nodes) =
            (stream.copy_of(&detector.modules)?, stream.copy_of(&detector.nodes)?);
        let (table, mut arguments) = (stream.copy_of(cast_slice(&setup.table))?, setup.arguments);
        arguments.table = table.address();
        Ok(Self {
            kernel,
            detector: detector.view([modules.address(), nodes.address()]),
            arguments,
            _tables: [modules, nodes, table],
            stream,
            multiprocessors: gpu.multiprocessors(),
        })
    }

    /// Sends a batch, follows it, and fetches all that it gave.
    pub fn follow(&self, batch: Batch) -> Result<Output> {
        let (resident, crossings) = (self.send(batch, true)?, batch.seeds.len() * batch.room);
        self.launch(&resident)?;
        Ok(Output {
            results: self.results(&resident)?,
            modules: self.fetch(&resident.arrays[3], crossings)?,
            states: self.fetch(&resident.arrays[4], crossings)?,
        })
    }

    /// Sends a batch. Without `keeps_states`, only the last state of each track is stored.
    pub fn send(&self, batch: Batch, keeps_states: bool) -> Result<Resident> {
        let (stream, [results, modules, states]) = (&self.stream, batch.output_sizes());
        let arrays = [
            stream.copy_of(bytes_of(batch.start))?,
            stream.copy_of(cast_slice(batch.seeds))?,
            stream.allocate(results)?,
            stream.allocate(modules)?,
            stream.allocate(if keeps_states { states } else { 0 })?,
        ];
        let view = batch.view(arrays.each_ref().map(Buffer::address));
        let states = if keeps_states { view.states } else { 0 };
        Ok(Resident { view: BatchView { states, ..view }, arrays })
    }

    /// Follows a batch where it lies, and returns the seconds that it took.
    pub fn launch(&self, Resident { view, .. }: &Resident) -> Result<f64> {
        let block = self.footprint().largest_block;
        let blocks = view.size.div_ceil(block).clamp(1, BLOCKS * self.multiprocessors);
        self.stream.time(|| {
            let launch = self.stream.launch(&self.kernel).arg(view).arg(&self.detector);
            // SAFETY: these are its parameters, `send` has sized the buffers, and a detector's index
            // holds no position outside its arrays.
            unsafe { launch.arg(&self.arguments).run(blocks, block) }
        })
    }

    pub fn results(&self, resident: &Resident) -> Result<Vec<RawResult>> {
        self.fetch(&resident.arrays[2], resident.view.size as usize)
    }

    pub fn footprint(&self) -> Footprint {
        self.kernel.footprint()
    }

    fn fetch<T: Pod>(&self, buffer: &Buffer, count: usize) -> Result<Vec<T>> {
        let mut array = zeroed_vec(count);
        self.stream.download(buffer, cast_slice_mut(&mut array))?;
        self.stream.finish().map(|()| array)
    }
}
