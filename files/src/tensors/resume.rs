//! The folder in which an unfinished tensor file outlives its process.
//!
//! It holds a spool for each tensor, and a `state` that gives their lengths and digests at the
//! last checkpoint. The spools are never synced: after a crash their digests say what survived.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::TensorFile;
use super::format::Format;
use super::partial::{FORMAT, Partial, STATE};
use super::write::{Growing, TensorWriter};
use crate::error::unwritable;
use crate::{Result, Sha256, Source};

#[derive(Serialize, Deserialize)]
struct State {
    job: String,
    progress: u64,
    tensors: BTreeMap<String, Saved>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: usize,
    sha256: String,
}

impl Partial {
    /// The tensors and the progress of the last checkpoint, if it is this job's and whole.
    pub(super) fn restore(&self) -> Option<(BTreeMap<String, Growing>, u64)> {
        let file = TensorFile::read(Source::open(self.folder.join(STATE)).ok()?, FORMAT).ok()?;
        let state = file.description::<State>().ok().filter(|state| state.job == self.job)?;
        let restore = |(name, Saved { dtype, shape, bytes, sha256 }): (String, Saved)| {
            let mut spool = self.spool(&name, bytes).ok()?;
            let hash = Sha256::of_reader(&mut spool).ok()?;
            let whole = hash.clone().finish() == sha256 && !shape.is_empty();
            whole.then(|| {
                (name, Growing { shape, bytes, hash, ..Growing::new(dtype, &[], Box::new(spool)) })
            })
        };
        Some((state.tensors.into_iter().map(restore).collect::<Option<_>>()?, state.progress))
    }

    pub(super) fn save(&self, tensors: &BTreeMap<String, Growing>, progress: u64) -> Result<()> {
        let saved = |(name, Growing { dtype, shape, bytes, hash, .. }): (&String, &Growing)| {
            let sha256 = hash.clone().finish();
            (name.clone(), Saved { dtype: *dtype, shape: shape.clone(), bytes: *bytes, sha256 })
        };
        let state =
            State { job: self.job.clone(), progress, tensors: tensors.iter().map(saved).collect() };
        TensorWriter::new(FORMAT, self.folder.join(STATE)).stage(&state)?.commit()
    }
}

impl TensorWriter {
    /// Begins a file whose [checkpoints](Self::checkpoint) lie in the folder `PATH.partial`, or
    /// takes up the last one if it is of the same `job`. Returns the progress made, or else 0.
    pub fn resumable(format: Format, path: impl Into<PathBuf>, job: &str) -> Result<(Self, u64)> {
        let path = path.into();
        let partial = Partial::open(&path, job)?;
        let (tensors, progress) = partial.restore().unwrap_or_default();
        Ok((Self { format, path, tensors, partial: Some(partial) }, progress))
    }

    /// Lets a later process go on from here, if this writer is resumable.
    pub fn checkpoint(&mut self, progress: u64) -> Result<()> {
        let Some(partial) = &self.partial else { return Ok(()) };
        let flushed = self.tensors.values_mut().try_for_each(|tensor| tensor.spool.flush());
        flushed.map_err(|e| unwritable(&self.path, &e))?;
        partial.save(&self.tensors, progress)
    }
}
