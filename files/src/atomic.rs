//! Writes that either happen whole or leave the earlier file as it was.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// A complete, synced file under a temporary name beside its destination.
///
/// Stage all outputs of a job before committing any, and a full disk replaces none of them.
/// Dropping it removes the temporary file.
#[must_use = "nothing is written to the destination until `commit`"]
pub struct Staged {
    file: NamedTempFile,
    path: PathBuf,
}

impl Staged {
    /// Stages `bytes` for `path`, creating its folder if need be.
    pub fn new(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::streamed(path.as_ref(), |out| out.write_all(bytes.as_ref()))
    }

    pub(crate) fn streamed(
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        let stage = || {
            // Through a symbolic link, to the file that the user means.
            let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
            if path.exists() && !path.is_file() {
                return Err(io::Error::other("it exists and is not a regular file"));
            }
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)] // Left to the umask like any new file; temporary files default to 0600.
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            let file = builder.prefix(".gainsmith-").tempfile_in(create_folder_of(&path)?)?;
            let mut out = BufWriter::new(file.as_file());
            fill(&mut out)?;
            out.into_inner()?.sync_all()?;
            Ok(Self { file, path })
        };
        stage().map_err(|e| unwritable(path, &e))
    }

    /// Renames the file into place.
    pub fn commit(self) -> Result<()> {
        self.file.persist(&self.path).map(drop).map_err(|e| unwritable(&self.path, &e.error))
    }
}

/// Replaces `path` with `bytes` in one step.
pub fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    Staged::new(path, bytes)?.commit()
}

/// Fails if writing `output` would destroy one of `inputs`.
pub fn refuse_overwrite(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let Ok(target) = fs::canonicalize(output) else { return Ok(()) };
    if inputs.into_iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == target)) {
        return Err(Error::new(output, "is also an input of this command: choose another output"));
    }
    Ok(())
}

pub(crate) fn create_folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    Ok(folder)
}

pub(crate) fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::new(path, format!("cannot write: {error}"))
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
    fn an_input_is_recognised_under_another_spelling() {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("new/data");
        write(&input, "rows").unwrap();
        assert!(refuse_overwrite(&folder.path().join("new/../new/data"), [&input]).is_err());
        assert!(refuse_overwrite(&folder.path().join("other"), [&input]).is_ok());
    }

    #[test]
    fn a_folder_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        assert!(write(&folder, "x").unwrap_err().to_string().contains("not a regular file"));
    }
}
