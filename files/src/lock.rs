//! Keeps two jobs out of one folder.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::unwritable;
use crate::{Error, Result};

/// NFS locks no folder, and only a file that is open for writing.
const LOCK_FILE: &str = ".gainsmith.lock";

/// The claim of this process on a folder. It ends with the value or with the process, so the file
/// that a killed job leaves keeps nobody out.
#[must_use = "the claim ends when this is dropped"]
pub struct FolderLock {
    path: PathBuf,
    _held: File,
}

impl FolderLock {
    /// Creates the folder if need be. On a file system without locks every claim succeeds.
    pub fn new(folder: &Path) -> Result<Self> {
        let path = folder.join(LOCK_FILE);
        loop {
            let open = |()| File::options().append(true).create(true).open(&path);
            let file =
                fs::create_dir_all(folder).and_then(open).map_err(|e| unwritable(folder, &e))?;
            if is_held_elsewhere(&file) {
                let cause =
                    "another gainsmith is writing here: wait for it, or choose another output";
                return Err(Error::new(folder, cause));
            }
            // The last holder may have removed this very file between the two calls.
            if is_at(&file, &path) {
                return Ok(Self { path, _held: file });
            }
        }
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.metadata().ok().map(|held| held.ino()) == fs::metadata(path).ok().map(|there| there.ino())
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> bool {
    path.exists()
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
        let file = File::open(folder.path().join(LOCK_FILE)).unwrap();
        assert!(is_held_elsewhere(&file), "the lock is on a file");
        drop(first);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
        assert!(FolderLock::new(folder.path()).is_ok());
    }
}
