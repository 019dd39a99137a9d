//! What no output may replace: an input, another output, or a file that gainsmith did not write.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::atomic::folder_of;
use crate::{Error, Result, Staged};

/// Fails unless a file that stands alone may be written to `path`.
///
/// A file that is there must be empty, or one that `is_ours` knows by its content. By no path may it be the
/// standard output or one of `inputs`. The input `-` is whatever standard input reads.
pub fn check_output(
    path: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    is_ours: impl FnOnce(&Path) -> bool,
) -> Result<()> {
    drop(Staged::new(path, [])?);
    Taken::new(inputs).check(path)?;
    let is_free = path.symlink_metadata().is_err();
    if is_free || path.metadata().is_ok_and(|file| file.len() == 0 || is_ours(path)) {
        return Ok(());
    }
    Err(not_ours(path))
}

pub(crate) fn not_ours(path: &Path) -> Error {
    refusal(path, "is not known to be an earlier output of this command")
}

pub(crate) fn refusal(path: &Path, cause: &str) -> Error {
    let advice = "move it away, or choose another output";
    Error::new(path, format!("{cause}, so it is not replaced: {advice}"))
}

/// The files that have another role in a job.
pub(crate) struct Taken(HashMap<Identity, &'static str>);

impl Taken {
    pub fn new(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let input =
            |path: &Path| Identity::of(if path == "-" { "/dev/stdin".as_ref() } else { path });
        let inputs =
            inputs.into_iter().map(|path| (input(path.as_ref()), "an input or another output"));
        let stdout = (Identity::of("/dev/stdout".as_ref()), "the standard output");
        Self(inputs.chain([stdout]).collect())
    }

    pub fn check(&self, path: &Path) -> Result<()> {
        self.0.get(&Identity::of(path)).map_or(Ok(()), |role| {
            let cause = format!("is also {role} of this command: choose another output");
            Err(Error::new(path, cause))
        })
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    /// The device and the inode, which links share.
    #[cfg(unix)]
    Existing(u64, u64),
    Place(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Self {
        #[cfg(unix)]
        if let Ok(file) = fs::metadata(path) {
            use std::os::unix::fs::MetadataExt;
            return Self::Existing(file.dev(), file.ino());
        }
        let folder = fs::canonicalize(folder_of(path)).unwrap_or_else(|_| folder_of(path).into());
        Self::Place(folder.join(path.file_name().unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::write;

    #[test]
    fn only_an_empty_or_a_known_file_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/data");
        let is_free = |is_ours| check_output(&path, [""; 0], |_| is_ours).is_ok();
        assert!(is_free(false));
        write(&path, "").unwrap();
        assert!(is_free(false));
        write(&path, "rows").unwrap();
        assert!(is_free(true) && !is_free(false));
    }

    #[test]
    #[cfg(unix)]
    fn two_names_of_one_file_clash_whether_it_exists_or_not() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        let clash = |output, other| check_output(&at(output), [at(other)], |_| true).is_err();
        write(at("deep/data"), "rows").unwrap();
        fs::hard_link(at("deep/data"), at("hard")).unwrap();
        std::os::unix::fs::symlink(folder.path(), at("again")).unwrap();
        assert!(clash("hard", "deep/data") && clash("deep/../deep/data", "deep/data"));
        assert!(clash("new", "again/new") && !clash("new", "deep/data"));
    }
}
