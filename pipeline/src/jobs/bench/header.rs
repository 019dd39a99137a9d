//! Times a model's header beside the closed form.

use std::path::Path;

use gainsmith_kernels::Benchmark;

use crate::data::Sample;
use crate::{Data, Device, Progress, Result, device};

/// The tracks, or the rows of a table, on which a header is timed without data.
const MADE_UP: [usize; 2] = [5000, 4096];

/// Times the header on a GPU, or gainsmith's own inference on one core. Without files, it takes
/// generated tracks, or random points of a table's ranges.
pub fn header(
    model: impl AsRef<Path>,
    data: &Data,
    device: Device,
    progress: &dyn Progress,
) -> Result<Benchmark> {
    let (model, gpu) = (&*gainsmith_surrogate::read(model)?, device::gpu(device, progress)?);
    let sample = if data.files.is_empty() {
        Sample::made_up(model, MADE_UP, 0, progress)
    } else {
        Sample::read(data, model, progress)
    };
    Ok(sample?.with(model, |inputs| match &gpu {
        Some(gpu) => Benchmark::gpu(gpu, model, inputs),
        None => Benchmark::cpu(model, inputs),
    })?)
}
