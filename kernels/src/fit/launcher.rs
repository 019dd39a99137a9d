//! Moves batches through a card.

use gainsmith_device::{Buffer, Footprint, Gpu, Result, Stream};

use super::batch::{RawResult, View};
use super::compiled::{Compiled, ORDER_TILE};
use super::options::Options;

/// One batch can arrive while a second is fitted and a third leaves.
const LANES: usize = 3;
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
    fit: Compiled,
    lanes: Vec<Lane>,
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
        let lanes = (0..LANES).map(|_| Lane::new(gpu.stream()?)).collect::<Result<_>>()?;
        Ok(Self { fit: Compiled::new(gpu, options)?, lanes })
    }

    /// Sends, fits and fetches each batch, and returns the seconds that all of it took. The three
    /// overlap if the host's memory is page-locked.
    pub fn stream<'a>(&mut self, transfers: impl Iterator<Item = Transfer<'a>>) -> Result<f64> {
        let start = self.lanes[0].stream.mark()?;
        self.lanes.iter().try_for_each(|lane| lane.stream.wait_for(&start))?;
        let queued = transfers.zip((0..LANES).cycle()).try_for_each(|(transfer, lane)| {
            self.lanes[lane].send(&transfer, self.fit.step_bytes())?;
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
        let batch = View { surfaces, crossings, tracks, results, size, pad: 0 };
        let sorts = order == Order::Sorted && size >= WORTH_ORDERING;
        self.fit.launch(
            &lane.stream,
            batch,
            if sorts { lane.order.address() } else { 0 },
            &lane.steps,
        )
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
