//! Takes one batch after another through a GPU, on one stream.

use std::sync::Arc;

use bytemuck::Zeroable;
use gainsmith_device::{Buffer, Gpu, Result};
use gainsmith_formulas::device::straws::{StrawBatch, StrawCounters};
use gainsmith_reco::straws::{Batch, Found, Tables};

use super::source::{arrays, device_unit, stages};
use crate::fit::{self, Compiled};
use crate::plan::{Kernels, PlannedStream};

/// The kernels and the tables, which all streams share.
pub(super) struct Program {
    kernels: Arc<Kernels>,
    fit: Option<Compiled>,
    /// A batch without hits, which points to the tables.
    empty: StrawBatch,
    walls: u32,
    _tables: Vec<Buffer>,
}

/// A CUDA stream with one batch of events.
pub(super) struct BatchStream {
    stream: PlannedStream,
    batch: StrawBatch,
}

impl Program {
    pub fn new(gpu: &Gpu, tables: &Tables, fit: Option<&fit::Options>) -> Result<Self> {
        let (kernels, fit) = rayon::join(
            || Kernels::new(gpu, &device_unit(), &stages(), None),
            || fit.map(|options| Compiled::new(gpu, options)).transpose(),
        );
        let stream = gpu.stream()?;
        let buffers = arrays(tables)
            .into_iter()
            .map(|bytes| stream.copy_of(bytes))
            .collect::<Result<Vec<_>>>()?;
        let detector = bytemuck::cast::<[u64; 7], _>(std::array::from_fn(|k| buffers[k].address()));
        let empty = StrawBatch { detector, planes: tables.settings.planes, ..Zeroable::zeroed() };
        Ok(Self {
            kernels: kernels?,
            fit: fit?,
            empty,
            walls: tables.settings.walls,
            _tables: buffers,
        })
    }
}

impl BatchStream {
    pub fn new(program: &Program) -> Result<Self> {
        Ok(Self { stream: PlannedStream::new(&program.kernels)?, batch: program.empty })
    }

    pub fn find(&mut self, program: &Program, events: &Batch) -> Result<Found> {
        let Self { stream, batch } = self;
        stream.upload(&mut batch.hits, &[events.hits()], false);
        stream.upload(&mut batch.starts, &[events.starts()], false);
        stream.upload(&mut batch.count, &[&[StrawCounters::zeroed()]], false);
        batch.list(stream, events.events() as u32, events.hits().len() as u64);
        let listed = stream.fetch(batch.count, 1, |counters| counters[0])?;
        batch.find(stream, &listed);
        let found = stream.fetch(batch.count, 1, |counters| counters[0])?;
        if let Some(fit) = &program.fit {
            batch.prepare_generic_fit(stream, &found, program.walls);
            stream.fit_generically(fit, batch.detector.surfaces, &batch.generic);
            batch.collect_generic_fit(stream);
        }
        let rows = stream.fetch(batch.rows, found.rows.into(), <[_]>::to_vec)?;
        Ok(Found::new(
            rows,
            stream.fetch(batch.track_hits, found.track_hits.into(), <[_]>::to_vec)?,
            found.made,
        ))
    }
}
