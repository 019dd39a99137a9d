//! The folder that holds the tensors of an unfinished file.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::format::Format;
use crate::outputs::not_ours;
use crate::{FolderLock, Result};

pub(super) const FORMAT: Format =
    Format { name: "gainsmith partial file", version: 1, max_bytes: 1 << 24 };
pub(super) const STATE: &str = "state.safetensors";
const SPOOL_EXTENSION: &str = ".spool";
/// The number of hexadecimal digits in a spool's name.
const SPOOL_DIGITS: usize = 16;

pub(crate) struct Partial {
    pub(crate) folder: PathBuf,
    pub(crate) job: String,
    lock: Option<FolderLock>,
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

    /// Opens a tensor's spool, and cuts it to at most `bytes`.
    pub(super) fn spool(&self, tensor: &str, bytes: usize) -> io::Result<File> {
        let name = format!("{}{SPOOL_EXTENSION}", &crate::sha256(tensor)[..SPOOL_DIGITS]);
        let mut options = File::options();
        let mut file = options.read(true).write(true).create(true).open(self.folder.join(name))?;
        file.set_len(file.metadata()?.len().min(bytes as u64))?;
        file.rewind()?;
        Ok(file)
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
            let digits = digits.filter(|digits| digits.len() == SPOOL_DIGITS);
            if digits.is_some_and(|digits| u64::from_str_radix(digits, 16).is_ok()) {
                let _ = fs::remove_file(entry.path());
            }
        }
        crate::remove(&self.folder.join(STATE));
        // The lock is a file in the folder.
        self.lock = None;
        let _ = fs::remove_dir(&self.folder);
    }
}
