//! Takes one batch after another through a card, on a stream and in buffers of its own.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use gainsmith_device::{Buffer, Gpu, Kernel, Pinned, Result, Stream};
use gainsmith_reco::straws::{Batch, Found, Tables};

use super::layouts::Array::*;
use super::layouts::{ARRAYS, Array, Counters, RawBatch};
use super::source::{arrays, device_unit};
use crate::fit;
use crate::fit::{Compiled, View};

/// A kernel gets so many blocks for each multiprocessor, whose threads stride over its indices.
const BLOCKS: u32 = 16;
/// In the order of `straws::finder`. The arrays of each group are sized by what the one before has counted.
const LISTING: &[&str] = &["locate", "enlist"];
const FINDING: &[&str] =
    &["draw_lines", "judge_lines", "add_skewed", "follow_segments", "collect_tracks"];
/// Before the fit's own kernel, and after it.
const FITTING: [&str; 2] = ["prepare_fit", "collect_fit"];

/// The kernels and the tables, which all lanes share.
pub(super) struct Program {
    gpu: Gpu,
    kernels: HashMap<&'static str, Kernel>,
    fit: Option<Compiled>,
    tables: Vec<Buffer>,
    planes: u32,
    walls: usize,
}

pub(super) struct Lane {
    stream: Stream,
    batch: RawBatch,
    arrays: Vec<Buffer>,
    /// What the fit's kernel stores.
    steps: Buffer,
    /// Whatever is on its way to the card or back.
    staging: Pinned,
}

impl Program {
    pub fn new(gpu: &Gpu, tables: &Tables, fit: Option<&fit::Options>) -> Result<Self> {
        let (module, fit) = rayon::join(
            || gpu.compile(&device_unit()),
            || fit.map(|options| Compiled::new(gpu, options)).transpose(),
        );
        let (module, stream) = (module?, gpu.stream()?);
        let kernel = |name| Ok((name, module.kernel(&format!("{name}_kernel"))?));
        Ok(Self {
            gpu: gpu.clone(),
            kernels: [LISTING, FINDING, &FITTING]
                .concat()
                .into_iter()
                .map(kernel)
                .collect::<Result<_>>()?,
            fit: fit?,
            tables: arrays(tables)
                .iter()
                .map(|bytes| stream.copy_of(bytes))
                .collect::<Result<_>>()?,
            planes: tables.settings.planes,
            walls: tables.walls.len(),
        })
    }
}

impl Lane {
    pub fn new(program: &Program) -> Result<Self> {
        let (stream, detector) =
            (program.gpu.stream()?, std::array::from_fn(|k| program.tables[k].address()));
        Ok(Self {
            batch: RawBatch { detector, planes: program.planes, ..Zeroable::zeroed() },
            arrays: (0..ARRAYS).map(|_| stream.allocate(0)).collect::<Result<_>>()?,
            steps: stream.allocate(0)?,
            staging: Pinned::new(&program.gpu, 0)?,
            stream,
        })
    }

    pub fn find(&mut self, program: &Program, batch: &Batch) -> Result<Found> {
        // Also after an error: the card may still be using the page-locked memory.
        let count = self.run(program, batch);
        let count = self.stream.finish().and(count)?;
        let rows = self.fetch(program, Rows, count.rows)?;
        Ok(Found::new(rows, self.fetch(program, TrackHits, count.track_hits)?, count.made))
    }

    fn run(&mut self, program: &Program, batch: &Batch) -> Result<Counters> {
        let (events, hits) = (batch.events(), batch.hits().len());
        self.batch.events = events as u32;
        self.reserve(1, &[Count])?;
        self.reserve(events + 1, &[Starts, Front])?;
        self.reserve(events * (program.planes as usize + 1), &[PlaneStarts])?;
        self.reserve(hits, &[Hits, Places, LineBids, TrackBids, Anchors, TrackHits])?;
        let zero = Counters::zeroed();
        self.send(
            program,
            [
                (Count, bytes_of(&zero)),
                (Starts, cast_slice(batch.starts())),
                (Hits, cast_slice(batch.hits())),
            ],
        )?;
        self.launch(program, LISTING)?;

        let listed: Counters = self.fetch(program, Count, 1)?[0];
        self.reserve(listed.anchors as usize, &[Lines])?;
        self.reserve(listed.rear_anchors as usize, &[Segments, Candidates, Rows])?;
        self.launch(program, FINDING)?;

        let count: Counters = self.fetch(program, Count, 1)?[0];
        let Some(fit) = &program.fit else { return Ok(count) };
        let crossings = count.track_hits as usize + count.rows as usize * (program.walls + 1);
        self.reserve(crossings, &[Crossings])?;
        self.reserve(count.rows as usize, &[Seeds, Results])?;
        self.stream.reserve(&mut self.steps, crossings * fit.step_bytes())?;
        let [crossings, tracks, results] =
            [Crossings, Seeds, Results].map(|array| self.batch.starts[array as usize]);
        let view = View {
            surfaces: self.batch.detector[6],
            crossings,
            tracks,
            results,
            size: count.rows,
            pad: 0,
        };
        self.launch(program, &FITTING[..1])?;
        fit.launch(&self.stream, view, 0, &self.steps)?;
        self.launch(program, &FITTING[1..]).map(|()| count)
    }

    /// An array that is too small is replaced, and loses its contents.
    fn reserve(&mut self, elements: usize, arrays: &[Array]) -> Result<()> {
        for &array in arrays {
            let buffer = &mut self.arrays[array as usize];
            self.stream.reserve(buffer, with_room(elements) * array.bytes())?;
            self.batch.starts[array as usize] = buffer.address();
        }
        Ok(())
    }

    fn launch(&self, program: &Program, names: &[&str]) -> Result<()> {
        for kernel in names.iter().map(|name| &program.kernels[name]) {
            let (launch, blocks) = (
                self.stream.launch(kernel).arg(&self.batch),
                BLOCKS * program.gpu.multiprocessors(),
            );
            // SAFETY: this is its parameter, and each array has the room that `straws::batch` asks for.
            unsafe { launch.run(blocks, kernel.footprint().largest_block) }?;
        }
        Ok(())
    }

    /// Into arrays that have the room.
    fn send(&mut self, program: &Program, contents: [(Array, &[u8]); 3]) -> Result<()> {
        let mut free = staged(
            &mut self.staging,
            program,
            contents.iter().map(|(_, bytes)| bytes.len()).sum(),
        )?;
        for (array, bytes) in contents {
            let own;
            (own, free) = free.split_at_mut(bytes.len());
            own.copy_from_slice(bytes);
            self.stream.upload(own, &mut self.arrays[array as usize])?;
        }
        Ok(())
    }

    /// The first elements of an array, once all the work so far has ended.
    fn fetch<T: Pod>(&mut self, program: &Program, array: Array, count: u32) -> Result<Vec<T>> {
        let bytes = staged(&mut self.staging, program, count as usize * size_of::<T>())?;
        self.stream.download(&self.arrays[array as usize], bytes).and(self.stream.finish())?;
        Ok(cast_slice(bytes).to_vec())
    }
}

fn staged<'a>(staging: &'a mut Pinned, program: &Program, bytes: usize) -> Result<&'a mut [u8]> {
    if staging.bytes()?.len() < bytes {
        *staging = Pinned::new(&program.gpu, with_room(bytes))?;
    }
    Ok(&mut staging.bytes()?[..bytes])
}

/// Batches differ a little in size, and should not each need new arrays.
fn with_room(count: usize) -> usize {
    count.next_multiple_of((count.next_power_of_two() / 4).max(1))
}
