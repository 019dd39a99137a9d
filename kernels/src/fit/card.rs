//! Moves batches through a card, and launches the kernels of `launcher/device.cu`.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use std::sync::Arc;

use bytemuck::Pod;
use cudarc::driver::sys::{CUdevice_attribute, CUevent_flags, CUresult};
use cudarc::driver::{
    CudaEvent, CudaFunction, CudaSlice, CudaStream, DevicePtr, DeviceRepr, DriverError,
    LaunchConfig, PinnedHostSlice, PushKernelArg,
};

use super::arguments::{Arguments, Setup};
use super::batch::RawResult;
use super::{Kernel, Options, compile_for};
use crate::{Error, Gpu};

const WARP: u32 = 32;
/// One batch can arrive while a second is fitted and a third leaves.
const LANES: usize = 3;
/// `order_tile` of `order.cuh`.
const ORDER_TILE: u32 = 8192;
/// Fewer tracks all run at once, and take as long as the slowest in any order.
const WORTH_ORDERING: u32 = 4 * ORDER_TILE;

/// A batch on the host: its [arrays](super::Batch::arrays), and room for its results.
pub(super) struct Transfer<'a> {
    pub inputs: [&'a [u8]; 3],
    pub results: &'a mut [u8],
}

/// What a compiled kernel takes of a multiprocessor.
pub(super) struct Footprint {
    pub registers: u32,
    pub local_bytes: u32,
    pub occupancy: f64,
}

/// One compiled fit on one card.
pub(super) struct Launcher {
    fit: CudaFunction,
    /// Of the tuned kernel.
    order: Option<CudaFunction>,
    arguments: Arguments,
    /// What `arguments` points to.
    _table: CudaSlice<f32>,
    lanes: Vec<Lane>,
    multiprocessors: u32,
}

/// A stream, with one batch on the card. The buffers grow to the largest batch so far.
struct Lane {
    stream: Arc<CudaStream>,
    inputs: [CudaSlice<u8>; 3],
    results: CudaSlice<u8>,
    order: CudaSlice<u8>,
    tracks: u32,
}

/// A kernel's parameter, passed by value.
#[repr(transparent)]
struct ByValue<T>(T);

// SAFETY: plain data means the same on the card.
unsafe impl<T: Pod> DeviceRepr for ByValue<T> {}

impl Launcher {
    pub fn new(gpu: &Gpu, options: &Options) -> Result<Self, Error> {
        let Setup { mut arguments, table } = Setup::new(options)?;
        let module = gpu.load_cubin(compile_for(gpu.capability, options)?.0)?;
        let mut on_card = allocate(&module.stream, table.len())?;
        module.stream.memcpy_htod(&table, &mut on_card)?;
        module.stream.synchronize()?;
        arguments.table = on_card.device_ptr(&module.stream).0;
        let lane = |_| Lane::new(module.stream.context().new_stream()?);
        let count = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        let function = |name| module.module.load_function(name);
        Ok(Self {
            fit: function("fit_kernel")?,
            order: (options.kernel == Kernel::Tuned)
                .then(|| function("order_kernel"))
                .transpose()?,
            arguments,
            _table: on_card,
            multiprocessors: module.stream.context().attribute(count)? as u32,
            lanes: (0..LANES).map(lane).collect::<Result<_, _>>()?,
        })
    }

    /// Sends, fits and fetches each batch, and returns the seconds that all of it took. The three
    /// overlap if the host's memory is page-locked.
    pub fn stream<'a>(
        &mut self,
        transfers: impl Iterator<Item = Transfer<'a>>,
    ) -> Result<f64, Error> {
        let start = self.lanes[0].mark()?;
        self.lanes.iter().try_for_each(|lane| lane.stream.wait(&start))?;
        let queued = transfers.zip((0..LANES).cycle()).try_for_each(|(transfer, lane)| {
            self.lanes[lane].send(&transfer)?;
            self.launch(&self.lanes[lane])?;
            self.lanes[lane].fetch(transfer.results)
        });
        // Also after an error: the card may still be using the borrowed memory.
        self.lanes.iter().try_for_each(|lane| self.lanes[0].stream.join(&lane.stream))?;
        let seconds = self.lanes[0].seconds_since(&start);
        queued.and(seconds)
    }

    /// Fits the first lane's batch again where it lies, and returns the seconds that it took.
    pub fn repeat(&self) -> Result<f64, Error> {
        let start = self.lanes[0].mark()?;
        self.launch(&self.lanes[0])?;
        self.lanes[0].seconds_since(&start)
    }

    pub fn footprint(&self) -> Result<Footprint, Error> {
        let block = largest_block(&self.fit)?;
        let blocks = self.fit.occupancy_max_active_blocks_per_multiprocessor(block, 0, None)?;
        let limit = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR;
        let limit = self.lanes[0].stream.context().attribute(limit)?;
        Ok(Footprint {
            registers: self.fit.num_regs()? as u32,
            local_bytes: self.fit.local_size_bytes()? as u32,
            occupancy: f64::from(blocks * block) / f64::from(limit),
        })
    }

    /// A copy in page-locked memory, which the card reads and writes by itself.
    pub fn page_locked(&self, bytes: &[u8]) -> Result<PinnedHostSlice<u8>, Error> {
        let context = self.lanes[0].stream.context();
        // SAFETY: all of it is written below.
        let mut locked = unsafe { context.alloc_pinned_with_flags(bytes.len(), 0) }?;
        locked.as_mut_slice()?.copy_from_slice(bytes);
        Ok(locked)
    }

    fn launch(&self, lane: &Lane) -> Result<(), Error> {
        let address = |buffer: &CudaSlice<u8>| buffer.device_ptr(&lane.stream).0;
        let [surfaces, crossings, tracks] = lane.inputs.each_ref().map(address);
        let batch =
            ByValue([surfaces, crossings, tracks, address(&lane.results), lane.tracks.into()]);
        let mut order = 0;
        if let Some(kernel) = self.order.as_ref().filter(|_| lane.tracks >= WORTH_ORDERING) {
            order = address(&lane.order);
            let config = grid(lane.tracks.div_ceil(ORDER_TILE), largest_block(kernel)?);
            let mut launch = lane.stream.launch_builder(kernel);
            // SAFETY: these are its parameters, and `send` has sized the buffers.
            unsafe { launch.arg(&batch).arg(&order).launch(config) }?;
        }
        // Few tracks go in smaller blocks, so that every multiprocessor gets some.
        let mut block = largest_block(&self.fit)?;
        while block > WARP && lane.tracks.div_ceil(block) < self.multiprocessors {
            block /= 2;
        }
        let config = grid(lane.tracks.div_ceil(block), block);
        let (mut launch, arguments) =
            (lane.stream.launch_builder(&self.fit), ByValue(self.arguments));
        // SAFETY: as above, and a `Batch` holds no position outside its arrays.
        unsafe { launch.arg(&batch).arg(&order).arg(&arguments).launch(config) }?;
        Ok(())
    }
}

impl Lane {
    fn new(stream: Arc<CudaStream>) -> Result<Self, Error> {
        let empty = || allocate(&stream, 0);
        let (inputs, results, order) = ([empty()?, empty()?, empty()?], empty()?, empty()?);
        Ok(Self { stream, inputs, results, order, tracks: 0 })
    }

    fn send(&mut self, Transfer { inputs, results }: &Transfer) -> Result<(), Error> {
        let tracks = results.len() / size_of::<RawResult>();
        let reserve = |buffer: &mut CudaSlice<u8>, bytes| {
            if buffer.len() < bytes {
                *buffer = allocate(&self.stream, bytes)?;
            }
            Ok::<_, Error>(())
        };
        reserve(&mut self.order, tracks * size_of::<u32>())?;
        reserve(&mut self.results, results.len())?;
        for (buffer, input) in self.inputs.iter_mut().zip(inputs) {
            reserve(buffer, input.len())?;
            self.stream.memcpy_htod(*input, buffer)?;
        }
        self.tracks = tracks as u32;
        Ok(())
    }

    fn fetch(&self, results: &mut [u8]) -> Result<(), Error> {
        Ok(self.stream.memcpy_dtoh(&self.results.slice(..results.len()), results)?)
    }

    fn mark(&self) -> Result<CudaEvent, DriverError> {
        self.stream.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT))
    }

    /// Waits for the stream's work.
    fn seconds_since(&self, start: &CudaEvent) -> Result<f64, Error> {
        Ok(f64::from(start.elapsed_ms(&self.mark()?)?) / 1e3)
    }
}

/// That of the kernel's launch bounds.
fn largest_block(kernel: &CudaFunction) -> Result<u32, DriverError> {
    kernel.max_threads_per_block().map(|threads| threads as u32)
}

fn grid(blocks: u32, threads: u32) -> LaunchConfig {
    LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (threads, 1, 1), shared_mem_bytes: 0 }
}

/// At least `length` elements, with every bit set: a result that is never written has no status.
fn allocate<T: Pod + DeviceRepr>(
    stream: &Arc<CudaStream>,
    length: usize,
) -> Result<CudaSlice<T>, Error> {
    // SAFETY: it is filled below.
    let buffer = unsafe { stream.alloc::<T>(length.max(1)) }.map_err(|error| match error.0 {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::Run(format!(
            "the card has too little free memory for {} MB more: send fewer tracks at a time, or free some",
            (length * size_of::<T>()).div_ceil(1_000_000)
        )),
        _ => error.into(),
    })?;
    let (address, bytes) = (buffer.device_ptr(stream).0, buffer.num_bytes());
    // SAFETY: these are the buffer's address and size.
    unsafe { cudarc::driver::result::memset_d8_async(address, 0xff, bytes, stream.cu_stream()) }?;
    Ok(buffer)
}
