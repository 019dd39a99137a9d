//! Moves batches through a card, and launches the kernels of `launcher/device.cu`.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use gainsmith_device::{self as device, Buffer, Footprint, Gpu, Result, Stream};

use super::arguments::{Arguments, Setup};
use super::batch::{RawResult, RawStep, View};
use super::{Kernel, Options, source};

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
    pub crossings: usize,
    pub results: &'a mut [u8],
}

/// Whether like tracks are put side by side before they are fitted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    Sorted,
    AsGiven,
}

/// One compiled fit on one card.
pub(super) struct Launcher {
    fit: device::Kernel,
    sort: device::Kernel,
    /// What the kernel stores for each crossing.
    step_bytes: usize,
    arguments: Arguments,
    /// What `arguments` points to.
    _table: Buffer,
    lanes: Vec<Lane>,
    multiprocessors: u32,
}

/// A stream, with one batch on the card. The buffers grow to the largest batch so far.
struct Lane {
    inputs: [Buffer; 3],
    results: Buffer,
    order: Buffer,
    steps: Buffer,
    tracks: u32,
    stream: Stream,
}

impl Launcher {
    pub fn new(gpu: &Gpu, options: &Options) -> Result<Self> {
        let Setup { mut arguments, table } = Setup::new(options)?;
        let module = gpu.compile(&source::unit(options, "device.cu"))?;
        let lanes = (0..LANES).map(|_| Lane::new(gpu.stream()?)).collect::<Result<Vec<_>>>()?;
        let table = lanes[0].stream.copy_of(bytemuck::cast_slice(&table))?;
        arguments.table = table.address();
        Ok(Self {
            fit: module.kernel("fit_kernel")?,
            sort: module.kernel("order_kernel")?,
            step_bytes: if options.kernel == Kernel::Covariance { size_of::<RawStep>() } else { 0 },
            arguments,
            _table: table,
            lanes,
            multiprocessors: gpu.multiprocessors(),
        })
    }

    /// Sends, fits and fetches each batch, and returns the seconds that all of it took. The three
    /// overlap if the host's memory is page-locked.
    pub fn stream<'a>(&mut self, transfers: impl Iterator<Item = Transfer<'a>>) -> Result<f64> {
        let start = self.lanes[0].stream.mark()?;
        self.lanes.iter().try_for_each(|lane| lane.stream.wait_for(&start))?;
        let queued = transfers.zip((0..LANES).cycle()).try_for_each(|(transfer, lane)| {
            self.lanes[lane].send(&transfer, self.step_bytes)?;
            let lane = &self.lanes[lane];
            self.launch(lane, Order::Sorted)?;
            lane.stream.download(&lane.results, transfer.results)
        });
        // Also after an error: the card may still be using the borrowed memory.
        let first = &self.lanes[0].stream;
        self.lanes.iter().try_for_each(|lane| first.wait_for(&lane.stream.mark()?))?;
        queued.and(first.mark()?.seconds_since(&start))
    }

    /// Fits the first lane's batch again where it lies, and returns the seconds that it took.
    pub fn repeat(&self, order: Order) -> Result<f64> {
        self.lanes[0].stream.time(|| self.launch(&self.lanes[0], order))
    }

    pub fn footprint(&self) -> Footprint {
        self.fit.footprint()
    }

    fn launch(&self, lane: &Lane, order: Order) -> Result<()> {
        let [surfaces, crossings, tracks] = lane.inputs.each_ref().map(Buffer::address);
        let (results, size) = (lane.results.address(), lane.tracks);
        let (batch, steps) =
            (View { surfaces, crossings, tracks, results, size, pad: 0 }, lane.steps.address());
        let sorts = order == Order::Sorted && size >= WORTH_ORDERING;
        let positions = if sorts { lane.order.address() } else { 0 };
        if sorts {
            let launch = lane.stream.launch(&self.sort).arg(&batch).arg(&positions);
            // SAFETY: these are its parameters, and `send` has sized the buffers.
            unsafe { launch.run(size.div_ceil(ORDER_TILE), self.sort.footprint().largest_block) }?;
        }
        // Few tracks go in smaller blocks, so that every multiprocessor gets some.
        let mut block = self.footprint().largest_block;
        while block > WARP && size.div_ceil(block) < self.multiprocessors {
            block /= 2;
        }
        let launch = lane.stream.launch(&self.fit).arg(&batch).arg(&positions).arg(&steps);
        // SAFETY: as above, and a `Batch` holds no position outside its arrays.
        unsafe { launch.arg(&self.arguments).run(size.div_ceil(block), block) }
    }
}

impl Lane {
    fn new(stream: Stream) -> Result<Self> {
        let empty = || stream.allocate(0);
        let inputs = [empty()?, empty()?, empty()?];
        Ok(Self { inputs, results: empty()?, order: empty()?, steps: empty()?, tracks: 0, stream })
    }

    fn send(
        &mut self,
        Transfer { inputs, crossings, results }: &Transfer,
        step_bytes: usize,
    ) -> Result<()> {
        let tracks = results.len() / size_of::<RawResult>();
        self.stream.reserve(&mut self.order, tracks * size_of::<u32>())?;
        self.stream.reserve(&mut self.steps, crossings * step_bytes)?;
        self.stream.reserve(&mut self.results, results.len())?;
        for (buffer, input) in self.inputs.iter_mut().zip(inputs) {
            self.stream.upload(input, buffer)?;
        }
        self.tracks = tracks as u32;
        Ok(())
    }
}
