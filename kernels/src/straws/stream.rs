//! Takes one batch after another through a GPU, on one stream.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use gainsmith_device::{Buffer, Gpu, Kernel, Pinned, Result};
use gainsmith_reco::straws::{Batch, Found, Tables};

use super::layouts::Array::*;
use super::layouts::{ARRAYS, Array, Counters, RawBatch};
use super::source::{arrays, device_unit};
use crate::fit;
use crate::fit::{Compiled, View};
use crate::workspace::Workspace;

/// A kernel gets so many blocks for each multiprocessor, whose threads stride over its indices.
const BLOCKS: u32 = 16;
/// The kernels, in the order of `straws::finder`. The arrays of each group are sized by what the one before has counted.
const LISTING: &[&str] = &["locate", "enlist"];
const FINDING: &[&str] =
    &["draw_lines", "judge_lines", "add_skewed", "follow_segments", "collect_tracks"];
/// The kernels before the fit's, and after it.
const FITTING: [&str; 2] = ["prepare_fit", "collect_fit"];

/// The array for what the fit's kernel stores, which follows those of a batch.
const STEPS: usize = ARRAYS;

/// The kernels and the tables, which all streams share.
pub(super) struct Program {
    gpu: Gpu,
    kernels: HashMap<&'static str, Kernel>,
    fit: Option<Compiled>,
    tables: Vec<Buffer>,
    planes: u32,
    walls: usize,
}

/// A CUDA stream with one batch of events.
pub(super) struct BatchStream {
    workspace: Workspace,
    batch: RawBatch,
    /// Whatever is on its way to the GPU or back.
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
        let names = [LISTING, FINDING, &FITTING].concat();
        let buffers = arrays(tables).into_iter().map(|bytes| stream.copy_of(bytes));
        Ok(Self {
            gpu: gpu.clone(),
            kernels: names.into_iter().map(kernel).collect::<Result<_>>()?,
            fit: fit?,
            tables: buffers.collect::<Result<_>>()?,
            planes: tables.settings.planes,
            walls: tables.walls.len(),
        })
    }
}

impl BatchStream {
    pub fn new(program: &Program) -> Result<Self> {
        let detector = std::array::from_fn(|k| program.tables[k].address());
        Ok(Self {
            workspace: Workspace::new(&program.gpu, STEPS + 1)?,
            batch: RawBatch { detector, planes: program.planes, ..Zeroable::zeroed() },
            staging: Pinned::new(&program.gpu, 0)?,
        })
    }

    pub fn find(&mut self, program: &Program, batch: &Batch) -> Result<Found> {
        // The stream finishes after an error too, since the GPU may still be using the page-locked memory.
        let count = self.run(program, batch);
        let count = self.workspace.stream.finish().and(count)?;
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
        let (starts, hits) = (cast_slice(batch.starts()), cast_slice(batch.hits()));
        self.send(program, [(Count, bytes_of(&zero)), (Starts, starts), (Hits, hits)])?;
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
        self.workspace.reserve(STEPS, crossings * fit.step_bytes())?;
        let [crossings, tracks, results] =
            [Crossings, Seeds, Results].map(|array| self.batch.starts[array as usize]);
        let surfaces = self.batch.detector[6];
        let view = View { surfaces, crossings, tracks, results, size: count.rows, pad: 0 };
        self.launch(program, &FITTING[..1])?;
        fit.launch(&self.workspace.stream, view, 0, &self.workspace[STEPS])?;
        self.launch(program, &FITTING[1..]).map(|()| count)
    }

    /// Makes room for so many elements in each array. One that is too small loses its contents.
    fn reserve(&mut self, elements: usize, arrays: &[Array]) -> Result<()> {
        for &array in arrays {
            let (index, bytes) = (array as usize, with_room(elements) * array.bytes());
            self.batch.starts[index] = self.workspace.reserve(index, bytes)?;
        }
        Ok(())
    }

    fn launch(&self, program: &Program, names: &[&str]) -> Result<()> {
        let blocks = BLOCKS * program.gpu.multiprocessors();
        for kernel in names.iter().map(|name| &program.kernels[name]) {
            let launch = self.workspace.stream.launch(kernel).arg(&self.batch);
            // SAFETY: this is its parameter, and each array has the room that `straws::batch` asks for.
            unsafe { launch.run(blocks, kernel.footprint().largest_block) }?;
        }
        Ok(())
    }

    /// Uploads through page-locked memory, into arrays that have the room.
    fn send(&mut self, program: &Program, contents: [(Array, &[u8]); 3]) -> Result<()> {
        let total = contents.iter().map(|(_, bytes)| bytes.len()).sum();
        let mut free = staged(&mut self.staging, program, total)?;
        for (array, bytes) in contents {
            let copy;
            (copy, free) = free.split_at_mut(bytes.len());
            copy.copy_from_slice(bytes);
            self.workspace.upload(array as usize, copy)?;
        }
        Ok(())
    }

    /// The first elements of an array, once all the work so far has ended.
    fn fetch<T: Pod>(&mut self, program: &Program, array: Array, count: u32) -> Result<Vec<T>> {
        let bytes = staged(&mut self.staging, program, count as usize * size_of::<T>())?;
        self.workspace.download(array as usize, bytes).and(self.workspace.stream.finish())?;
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
