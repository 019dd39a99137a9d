//! Takes one event after another through a card, on a stream and in buffers of its own.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use std::time::Instant;

use gainsmith_device::{self as device, Buffer, Gpu, Kernel, Pinned, Result, Stream};
use gainsmith_events::Event;
use gainsmith_reco::tables::{Pixel, Tables};
use gainsmith_reco::{Found, Overflow, ROUNDS};

use super::event::{
    ARRAYS, COUNTERS, Counters, FOUND, PIXELS, RawEvent, WORDS_PER_PIXEL, ntuplets,
};

const BINNING: [&str; 4] = ["clear_bins", "count_bins", "place_rows", "fill_bins"];
/// A kernel gets so many blocks for each multiprocessor, whose threads stride over its indices.
const BLOCKS: u32 = 8;

/// The kernels and the tables on a card, which all lanes share.
pub(super) struct Program {
    gpu: Gpu,
    binning: Vec<Kernel>,
    make_doublets: Kernel,
    connect: Kernel,
    bidding: [Kernel; 2],
    tables: [Buffer; 3],
}

pub(super) struct Lane {
    stream: Stream,
    event: RawEvent,
    /// The pixels for which the arrays have room.
    room: usize,
    arrays: Vec<Buffer>,
    /// The pixels on their way to the card, and the n-tuplets on their way back.
    staging: Pinned,
    counters: Pinned,
    /// After each of the stages.
    marks: [device::Event; 4],
}

impl Program {
    pub fn new(gpu: &Gpu, tables: &Tables) -> Result<Self> {
        let (module, stream) = (gpu.compile(&super::unit("device.cu"))?, gpu.stream()?);
        let kernel = |name: &str| module.kernel(&format!("{name}_kernel"));
        let [modules, layers, pairs] = super::bytes_of(tables).map(|bytes| stream.copy_of(bytes));
        Ok(Self {
            gpu: gpu.clone(),
            binning: BINNING.into_iter().map(kernel).collect::<Result<_>>()?,
            make_doublets: kernel("make_doublets")?,
            connect: kernel("connect")?,
            bidding: [kernel("propose")?, kernel("settle")?],
            tables: [modules?, layers?, pairs?],
        })
    }
}

impl Lane {
    pub fn new(program: &Program, tables: &Tables) -> Result<Self> {
        let (stream, mut event) = (program.gpu.stream()?, RawEvent::new(tables));
        event.detector.modules = program.tables.each_ref().map(Buffer::address);
        Ok(Self {
            event,
            room: 0,
            arrays: (0..ARRAYS).map(|_| stream.allocate(0)).collect::<Result<_>>()?,
            staging: Pinned::new(&program.gpu, size_of::<Pixel>())?,
            counters: Pinned::new(&program.gpu, size_of::<Counters>())?,
            marks: [stream.mark()?, stream.mark()?, stream.mark()?, stream.mark()?],
            stream,
        })
    }

    /// An event that needs more room than any before it grows the buffers, and is run again.
    pub fn find(
        &mut self,
        program: &Program,
        tables: &Tables,
        event: &Event,
    ) -> Result<std::result::Result<Found, Overflow>> {
        if event.hits.len() > self.room {
            self.room = event.hits.len() + event.hits.len() / 4;
            self.staging =
                Pinned::new(&program.gpu, self.room * size_of::<Pixel>().max(4 * WORDS_PER_PIXEL))?;
        }
        loop {
            for (array, bytes) in self.arrays.iter_mut().zip(self.event.arrays(self.room)) {
                self.stream.reserve(array, bytes)?;
            }
            self.event.pixels = std::array::from_fn(|array| self.arrays[array].address());
            let start = Instant::now();
            self.send(tables, event)?;
            // Also after an error: the card may still be using the page-locked memory.
            self.run(program).and(self.stream.finish())?;
            let counters: Counters = bytemuck::pod_read_unaligned(self.counters.bytes()?);
            match counters.fit_into(&mut self.event.room) {
                Ok(true) => return self.fetch(&counters, start).map(Ok),
                Ok(false) => {}
                Err(overflow) => return Ok(Err(overflow)),
            }
        }
    }

    fn send(&mut self, tables: &Tables, event: &Event) -> Result<()> {
        let staging = self.staging.bytes()?;
        let places = staging.chunks_exact_mut(size_of::<Pixel>()).zip(tables.pixels(event));
        let count =
            places.map(|(place, pixel)| place.copy_from_slice(bytemuck::bytes_of(&pixel))).count();
        self.event.pixel_count = count as u32;
        self.stream.upload(&staging[..count * size_of::<Pixel>()], &mut self.arrays[PIXELS])
    }

    /// In the order of `for_stages` in `find.cuh`.
    fn run(&mut self, program: &Program) -> Result<()> {
        let launch = |kernel: &Kernel, round: u32| {
            let (blocks, threads) =
                (BLOCKS * program.gpu.multiprocessors(), kernel.footprint().largest_block);
            // SAFETY: these are its parameters, and it writes no array past the room that the event states.
            unsafe { self.stream.launch(kernel).arg(&self.event).arg(&round).run(blocks, threads) }
        };
        program.binning.iter().try_for_each(|kernel| launch(kernel, 0))?;
        self.stream.mark_again(&self.marks[0])?;
        launch(&program.make_doublets, 0)?;
        self.stream.mark_again(&self.marks[1])?;
        launch(&program.connect, 0)?;
        self.stream.mark_again(&self.marks[2])?;
        (0..ROUNDS).try_for_each(|round| {
            program.bidding.iter().try_for_each(|kernel| launch(kernel, round))
        })?;
        self.stream.mark_again(&self.marks[3])?;
        self.stream.download(&self.arrays[COUNTERS], self.counters.bytes()?)
    }

    /// The time that the later stages did not take on the card counts as binning: it is mostly the copies.
    fn fetch(&mut self, counters: &Counters, start: Instant) -> Result<Found> {
        let words = &mut self.staging.bytes()?[..4 * counters.words as usize];
        self.stream.download(&self.arrays[FOUND], words).and(self.stream.finish())?;
        let mut found = Found::new(ntuplets(bytemuck::cast_slice(words)), counters.made, [0.0; 4]);
        for stage in 1..4 {
            found.seconds[stage] = self.marks[stage].seconds_since(&self.marks[stage - 1])?;
        }
        found.seconds[0] = start.elapsed().as_secs_f64() - found.seconds.iter().sum::<f64>();
        Ok(found)
    }
}
