//! Keeps two jobs out of one folder.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use crate::atomic::unwritable;
use crate::{Error, Result};

/// The claim of this process on a folder. It ends with the value or with the process, so a job
/// that was killed leaves none behind.
#[must_use = "the claim ends when this is dropped"]
pub struct FolderLock {
    _held: Option<File>,
}

impl FolderLock {
    /// Creates the folder if need be. On a file system without locks every claim succeeds.
    pub fn new(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(|e| unwritable(folder, &e))?;
        let handle = File::open(folder).ok();
        if handle.as_ref().is_some_and(is_held_elsewhere) {
            let cause = "another gainsmith is writing here: wait for it, or choose another `--out`";
            return Err(Error::new(folder, cause));
        }
        Ok(Self { _held: handle })
    }
}

/// Takes the lock if it is free.
pub(crate) fn is_held_elsewhere(file: &File) -> bool {
    matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_folder_takes_one_job_at_a_time() {
        let folder = tempfile::tempdir().unwrap();
        let first = FolderLock::new(folder.path()).unwrap();
        let refusal = FolderLock::new(folder.path()).err().unwrap();
        assert!(refusal.to_string().contains("another gainsmith is writing here"));
        drop(first);
        assert!(FolderLock::new(folder.path()).is_ok());
    }
}
