//! Moves batches through a GPU.

use gainsmith_device::{Footprint, Gpu, Result};

use super::batch::{RawResult, View};
use super::compiled::{Compiled, ORDER_TILE};
use super::options::Options;
use crate::workspace::Workspace;

/// One batch can arrive while a second is fitted and a third leaves.
const STREAMS: usize = 3;
/// Fewer tracks all run at once, and take as long as the slowest in any order.
const WORTH_ORDERING: u32 = 4 * ORDER_TILE;

// A workspace holds the three arrays of a batch, and then these.
const RESULTS: usize = 3;
const ORDER: usize = 4;
const STEPS: usize = 5;

/// A batch on the host: its [arrays](super::Batch::arrays), and room for its results.
pub(super) struct Transfer<'a> {
    pub inputs: [&'a [u8]; 3],
    pub crossings: usize,
    pub results: &'a mut [u8],
}

/// Whether similar tracks are put side by side before they are fitted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    Sorted,
    AsGiven,
}

/// One compiled fit on one GPU.
pub(super) struct Launcher {
    fit: Compiled,
    workspaces: Vec<Workspace>,
    /// The number of tracks of the batch in each workspace.
    tracks: [usize; STREAMS],
}

impl Launcher {
    pub fn new(gpu: &Gpu, options: &Options) -> Result<Self> {
        let workspaces =
            (0..STREAMS).map(|_| Workspace::new(gpu, STEPS + 1)).collect::<Result<_>>()?;
        Ok(Self { fit: Compiled::new(gpu, options)?, workspaces, tracks: [0; STREAMS] })
    }

    /// Sends, fits and fetches each batch, and returns the seconds that all of it took. The three
    /// overlap if the host's memory is page-locked.
    pub fn run<'a>(&mut self, transfers: impl IntoIterator<Item = Transfer<'a>>) -> Result<f64> {
        let start = self.workspaces[0].stream.mark()?;
        self.workspaces.iter().try_for_each(|workspace| workspace.stream.wait_for(&start))?;
        let queued =
            transfers.into_iter().zip((0..STREAMS).cycle()).try_for_each(|(transfer, k)| {
                self.send(k, &transfer)?;
                self.launch(k, Order::Sorted)?;
                self.workspaces[k].download(RESULTS, transfer.results)
            });
        // The streams are joined after an error too, since the GPU may still be using the borrowed memory.
        let first = &self.workspaces[0].stream;
        self.workspaces.iter().try_for_each(|other| first.wait_for(&other.stream.mark()?))?;
        queued.and(first.mark()?.seconds_since(&start))
    }

    /// Fits the first stream's batch again where it lies, and returns the seconds that it took.
    pub fn repeat(&self, order: Order) -> Result<f64> {
        self.workspaces[0].stream.time(|| self.launch(0, order))
    }

    pub fn footprint(&self) -> Footprint {
        self.fit.footprint()
    }

    fn send(&mut self, stream: usize, transfer: &Transfer) -> Result<()> {
        let workspace = &mut self.workspaces[stream];
        let tracks = transfer.results.len() / size_of::<RawResult>();
        workspace.reserve(ORDER, tracks * size_of::<u32>())?;
        workspace.reserve(STEPS, transfer.crossings * self.fit.step_bytes())?;
        workspace.reserve(RESULTS, transfer.results.len())?;
        for (array, bytes) in transfer.inputs.into_iter().enumerate() {
            workspace.upload(array, bytes)?;
        }
        self.tracks[stream] = tracks;
        Ok(())
    }

    fn launch(&self, stream: usize, order: Order) -> Result<()> {
        let (workspace, size) = (&self.workspaces[stream], self.tracks[stream] as u32);
        let [surfaces, crossings, tracks, results] =
            std::array::from_fn(|k| workspace[k].address());
        let batch = View { surfaces, crossings, tracks, results, size, pad: 0 };
        let sorts = order == Order::Sorted && size >= WORTH_ORDERING;
        let order = if sorts { workspace[ORDER].address() } else { 0 };
        self.fit.launch(&workspace.stream, batch, order, &workspace[STEPS])
    }
}
