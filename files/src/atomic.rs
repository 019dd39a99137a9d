//! Writes that either happen whole or leave the earlier file as it was.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use tempfile::NamedTempFile;

use crate::error::unwritable;
use crate::lock::is_held_elsewhere;
use crate::{Result, sha256};

/// How the name of every temporary file begins.
const TEMPORARY: &str = ".gainsmith-";

/// A draft begins to sync in the background whenever it has grown by so many bytes, so that little is left for its end.
const SYNC_BYTES: usize = 8 << 20;

/// A complete, synced file under a temporary name beside its destination.
/// Dropping it removes the temporary file.
#[must_use = "nothing is written to the destination until `commit`"]
pub struct Staged {
    file: NamedTempFile,
    path: PathBuf,
    /// Gives up what the file was made from, once it is in place.
    pub(crate) on_commit: Option<Box<dyn FnOnce() + Send + Sync>>,
}

/// A file that is still being written, under a temporary name. Dropping it removes the temporary file.
pub(crate) struct Draft {
    out: BufWriter<NamedTempFile>,
    path: PathBuf,
    syncing: Option<JoinHandle<io::Result<()>>>,
    /// The bytes that have been appended since the latest sync began.
    unsynced: usize,
}

impl Draft {
    /// Creates the folder of `path` if need be.
    pub fn new(path: &Path) -> Result<Self> {
        let begin = || {
            // A symbolic link is followed to the file that the user means.
            let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
            if path.exists() && !path.is_file() {
                return Err(io::Error::other("it exists and is not a regular file"));
            }
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)] // Left to the umask like any new file; temporary files default to 0600.
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            remove_litter_of(&path);
            let file =
                builder.prefix(&temporary_prefix(&path)).tempfile_in(create_folder_of(&path)?)?;
            // The lock tells other processes that this is no litter.
            let _ = file.as_file().try_lock();
            Ok(Self { out: BufWriter::new(file), path, syncing: None, unsynced: 0 })
        };
        begin().map_err(|e| unwritable(path, &e))
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.unsynced += bytes.len();
        let written = self.out.write_all(bytes).and_then(|()| self.sync_ahead());
        written.map_err(|e| unwritable(&self.path, &e))
    }

    fn sync_ahead(&mut self) -> io::Result<()> {
        if self.unsynced >= SYNC_BYTES && self.syncing.as_ref().is_none_or(JoinHandle::is_finished)
        {
            self.await_sync()?;
            let file = self.out.get_ref().as_file().try_clone()?;
            self.syncing = Some(thread::Builder::new().spawn(move || file.sync_data())?);
            self.unsynced = 0;
        }
        Ok(())
    }

    /// The system reports a failed write to one sync only, so no sync's result may be dropped.
    fn await_sync(&mut self) -> io::Result<()> {
        self.syncing
            .take()
            .map_or(Ok(()), |sync| sync.join().unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// Flushes and syncs the file.
    pub(crate) fn finish(mut self) -> Result<Staged> {
        self.await_sync().map_err(|e| unwritable(&self.path, &e))?;
        let Self { out, path, .. } = self;
        let file = out.into_inner().map_err(|e| unwritable(&path, e.error()))?;
        file.as_file().sync_all().map_err(|e| unwritable(&path, &e))?;
        Ok(Staged { file, path, on_commit: None })
    }
}

impl Staged {
    pub(crate) fn new(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::streamed(path.as_ref(), |out| out.write_all(bytes.as_ref()))
    }

    pub(crate) fn streamed(
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        let mut draft = Draft::new(path)?;
        fill(&mut draft.out).map_err(|e| unwritable(path, &e))?;
        draft.finish()
    }

    /// Renames the file into place.
    pub fn commit(self) -> Result<()> {
        self.file.persist(&self.path).map_err(|e| unwritable(&self.path, &e.error))?;
        sync_folder(folder_of(&self.path));
        self.on_commit.into_iter().for_each(|finish| finish());
        Ok(())
    }
}

/// Replaces `path` with `bytes` in one step.
pub fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    Staged::new(path, bytes)?.commit()
}

/// Removes the temporary files that any killed writer has left in a folder.
pub(crate) fn remove_litter_in(folder: &Path) {
    remove_litter(folder, TEMPORARY);
}

/// Removes a file that has served, with what killed writers of it have left. A failure leaves
/// litter and nothing worse, so it is not reported.
pub fn remove(path: &Path) {
    let _ = fs::remove_file(path);
    remove_litter_of(path);
}

fn temporary_prefix(path: &Path) -> String {
    format!("{TEMPORARY}{}-", &sha256(path.file_name().unwrap_or_default().as_encoded_bytes())[..8])
}

/// Removes the temporary files that killed writers of `path` have left beside it.
fn remove_litter_of(path: &Path) {
    remove_litter(folder_of(path), &temporary_prefix(path));
}

fn remove_litter(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let open = || File::options().write(true).open(entry.path());
        if name.as_encoded_bytes().starts_with(prefix.as_bytes())
            && open().is_ok_and(|file| !is_held_elsewhere(&file))
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Not every file system can sync a folder, and its files are in place either way.
pub(crate) fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn create_folder_of(path: &Path) -> io::Result<&Path> {
    fs::create_dir_all(folder_of(path)).map(|()| folder_of(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_no_litter() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        write(&path, "old").unwrap();
        let failed = Staged::streamed(&path, |out| {
            out.write_all(b"half")?;
            Err(io::ErrorKind::StorageFull.into())
        });
        assert!(failed.is_err());
        drop(Staged::new(&path, "never committed").unwrap());
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn the_litter_of_a_killed_writer_goes_and_the_file_of_a_live_one_stays() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        fs::write(folder.path().join(temporary_prefix(&path) + "killed"), "half").unwrap();
        let live = Staged::new(&path, "second").unwrap();
        write(&path, "first").unwrap();
        live.commit().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "second");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

    #[test]
    fn a_folder_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        assert!(write(&folder, "x").unwrap_err().to_string().contains("not a regular file"));
    }
}
