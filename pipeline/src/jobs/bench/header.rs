//! Times a model's header beside the closed form.

use std::path::Path;

use gainsmith_kernels::Benchmark;

use crate::data::Sample;
use crate::{Data, Device, Progress, Result, device};

/// The number of tracks on which a gain's header is timed without data.
const TRACKS: usize = 5000;
/// The number of rows on which a table's header is timed without data.
const ROWS: usize = 4096;

/// Times the header on a GPU, or gainsmith's inference on one core. Without files, it takes generated tracks, or random
/// points of a table's ranges.
pub fn header(
    model: impl AsRef<Path>,
    data: &Data,
    device: Device,
    progress: &dyn Progress,
) -> Result<Benchmark> {
    let (model, gpu) = (&*gainsmith_surrogate::read(model)?, device::gpu(device, progress)?);
    let sample = if data.files.is_empty() {
        Sample::made_up(model, TRACKS, ROWS, 0, progress)
    } else {
        Sample::read(data, model, progress)
    };
    Ok(sample?.with(model, |inputs| match &gpu {
        Some(gpu) => Benchmark::gpu(gpu, model, inputs),
        None => Benchmark::cpu(model, inputs),
    })?)
}
