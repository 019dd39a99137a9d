//! The folder in which an unfinished tensor file outlives its process.
//!
//! It holds a spool for each tensor, and a `state` that gives their lengths and digests at the
//! last checkpoint. The spools are never synced: after a crash their digests say what survived.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use safetensors::Dtype;
use serde::{Deserialize, Serialize};

use super::write::Growing;
use super::{Format, TensorFile, TensorWriter};
use crate::outputs::not_ours;
use crate::{FolderLock, Result, Sha256, Source};

const FORMAT: Format = Format { name: "gainsmith partial file", version: 1, max_bytes: 1 << 24 };
const STATE: &str = "state.safetensors";
const SPOOL_EXTENSION: &str = ".spool";
/// A spool is named by so many hexadecimal digits.
const SPOOL_DIGITS: usize = 16;

pub(crate) struct Partial {
    folder: PathBuf,
    job: String,
    lock: Option<FolderLock>,
}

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
    pub(super) fn open(output: &Path, job: &str) -> Result<Self> {
        let folder = output.with_added_extension("partial");
        let lock = Some(FolderLock::new(&folder)?);
        // A damaged checkpoint is replaced, so only its start is looked at.
        let (state, mut head) = (folder.join(STATE), Vec::new());
        let _ =
            File::open(&state).and_then(|file| file.take(FORMAT.max_bytes).read_to_end(&mut head));
        if !head.is_empty() && memchr::memmem::find(&head, FORMAT.name.as_bytes()).is_none() {
            return Err(not_ours(&state));
        }
        Ok(Self { lock, folder, job: job.to_owned() })
    }

    /// The tensors and the progress of the last checkpoint, if it is this job's and whole.
    pub(super) fn restore(&self) -> Option<(BTreeMap<String, Growing>, u64)> {
        let file = TensorFile::read(Source::open(self.folder.join(STATE)).ok()?, FORMAT).ok()?;
        let state = file.description::<State>().ok().filter(|state| state.job == self.job)?;
        let restore = |(name, Saved { dtype, shape, bytes, sha256 }): (String, Saved)| {
            let (mut spool, mut hash) = (self.spool(&name, bytes).ok()?, Sha256::default());
            let mut reader = BufReader::with_capacity(1 << 20, &mut spool);
            while let block @ [_, ..] = reader.fill_buf().ok()? {
                let length = block.len();
                hash.update(block);
                reader.consume(length);
            }
            let whole = hash.clone().finish() == sha256 && !shape.is_empty();
            whole.then(|| {
                (name, Growing { shape, bytes, hash, ..Growing::new(dtype, &[], Box::new(spool)) })
            })
        };
        Some((state.tensors.into_iter().map(restore).collect::<Option<_>>()?, state.progress))
    }

    /// A tensor's spool, cut to so many bytes.
    pub(super) fn spool(&self, tensor: &str, bytes: usize) -> io::Result<File> {
        let name = format!("{}{SPOOL_EXTENSION}", &crate::sha256(tensor)[..SPOOL_DIGITS]);
        let mut options = File::options();
        let mut file = options.read(true).write(true).create(true).open(self.folder.join(name))?;
        file.set_len(file.metadata()?.len().min(bytes as u64))?;
        file.rewind()?;
        Ok(file)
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

    /// Gives up the checkpoint, so that the folder goes when this is dropped.
    pub fn finish(self) {
        crate::remove(&self.folder.join(STATE));
    }
}

impl Drop for Partial {
    /// Spools without a checkpoint are of no use. A failure here leaves litter, and no wrong file.
    fn drop(&mut self) {
        if self.folder.join(STATE).exists() {
            return;
        }
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let digits = name.to_str().and_then(|name| name.strip_suffix(SPOOL_EXTENSION));
            if digits.is_some_and(|digits| {
                digits.len() == SPOOL_DIGITS && u64::from_str_radix(digits, 16).is_ok()
            }) {
                let _ = fs::remove_file(entry.path());
            }
        }
        crate::remove(&self.folder.join(STATE));
        // The lock is a file in the folder.
        self.lock = None;
        let _ = fs::remove_dir(&self.folder);
    }
}
