//! The files that a job will write: each can be written, and none is another or an input.

use std::fs;
use std::path::{Path, PathBuf};

use crate::atomic::folder_of;
use crate::{Error, Result, Staged, advice};

/// The files that a job will write, found writable before the work begins.
pub struct Outputs<const N: usize>([PathBuf; N]);

impl<const N: usize> Outputs<N> {
    /// Fails as [`check_outputs`] does.
    pub fn new(
        paths: [PathBuf; N],
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self> {
        check_outputs(&paths, inputs).map(|()| Self(paths))
    }

    /// Stages them all before it replaces any, so that a full disk replaces none.
    pub fn write(self, contents: [&[u8]; N]) -> Result<()> {
        let staged = self.0.iter().zip(contents).map(|(path, bytes)| Staged::new(path, bytes));
        staged.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Staged::commit)
    }
}

/// Fails if one of `paths` cannot be written, or by any path is the same file as another, as
/// standard output or as one of `inputs`. The input `-` is whatever standard input reads.
pub fn check_outputs(
    paths: &[PathBuf],
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    let input = |path: &Path| Identity::of(if path == "-" { "/dev/stdin".as_ref() } else { path });
    let inputs = inputs.into_iter().map(|path| (input(path.as_ref()), "an input"));
    let mut taken = Vec::from_iter(
        inputs.chain([(Identity::of("/dev/stdout".as_ref()), "the standard output")]),
    );
    for path in paths {
        drop(Staged::new(path, [])?);
        let own = Identity::of(path);
        if let Some((_, role)) = taken.iter().find(|(other, _)| *other == own) {
            return Err(Error::new(
                path,
                format!("is also {role} of this command: {}", advice::CHOOSE_OUTPUT),
            ));
        }
        taken.push((own, "another output"));
    }
    Ok(())
}

#[derive(PartialEq)]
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
    fn an_input_is_recognised_under_another_spelling() {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("new/data");
        write(&input, "rows").unwrap();
        assert!(Outputs::new([folder.path().join("new/../new/data")], [&input]).is_err());
        assert!(Outputs::new([folder.path().join("other")], [&input]).is_ok());
    }

    #[test]
    fn if_one_output_fails_none_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["first", "second"].map(|name| folder.path().join(name));
        write(&paths[0], "old").unwrap();
        let outputs = Outputs::new(paths.clone(), [""; 0]).unwrap();
        fs::create_dir(&paths[1]).unwrap();
        assert!(outputs.write([b"new", b"new"]).is_err());
        assert_eq!(fs::read_to_string(&paths[0]).unwrap(), "old");
    }

    #[test]
    #[cfg(unix)]
    fn two_names_of_one_file_clash_whether_it_exists_or_not() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        write(at("data"), "rows").unwrap();
        fs::hard_link(at("data"), at("hard")).unwrap();
        std::os::unix::fs::symlink(folder.path(), at("again")).unwrap();
        assert!(check_outputs(&[at("hard")], [at("data")]).is_err());
        let refusal = check_outputs(&[at("new"), at("again/new")], [at("data")]).unwrap_err();
        assert!(refusal.to_string().contains("is also another output"));
    }
}
