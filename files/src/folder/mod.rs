//! A folder of outputs. It takes one job at a time, goes from the old files to the new as a whole, and loses no file
//! that gainsmith did not write.

mod journal;
mod manifest;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

pub use self::journal::FolderState;
use self::journal::{Journal, STAGING, SetAside, Stamp};
use self::manifest::{Digests, Manifest};
pub use self::manifest::{MANIFEST_FILE, check_names};
use crate::atomic::{create_folder_of, remove_litter_in};
use crate::columnar::TableDraft;
use crate::error::unwritable;
use crate::outputs::{Taken, not_ours, refusal};
use crate::{Error, FolderLock, Result, sha256, sha256_of};

/// The most files that are synced at once.
const SYNCS: usize = 32;

/// A set of files that belong together, such as a model with its header and its report.
#[derive(Clone, Copy)]
pub struct OutputKind {
    /// The kind's key in the manifest, and its name in messages.
    pub name: &'static str,
    /// Tells from its content who wrote the file of this name in this folder.
    pub likeness: fn(&Path, &str) -> Likeness,
}

/// What a file's content says of who wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// Nothing shows that gainsmith wrote the file.
    Foreign,
    /// The file looks like such an output, which is enough where the manifest has no record of this kind.
    Similar,
    /// The file is [similar](Self::Similar), but users edit such files. So it is set aside, and not deleted.
    Editable,
    /// The file is certain to be as gainsmith wrote it, whatever the manifest says.
    Intact,
}

/// What a commit has done beside putting the new files in place.
#[derive(Debug, Default)]
pub struct Changes {
    /// The names of the earlier run's files that have gone with no successor.
    pub removed: Vec<String>,
    /// A warning for each file that stays though it is stale, and one for those that were set aside.
    pub warnings: Vec<String>,
}

/// A locked folder, and the new files that wait for [`commit`](Self::commit). Dropping it discards them.
pub struct OutputFolder {
    path: PathBuf,
    kind: OutputKind,
    manifest: Manifest,
    /// The earlier files that are known only as [`Likeness::Editable`].
    editable: BTreeSet<String>,
    taken: Taken,
    /// The names that may be written, each with the stamp of the file that was found there.
    reserved: Mutex<BTreeMap<String, Option<Stamp>>>,
    staged: Mutex<Digests>,
    _lock: FolderLock,
}

impl OutputFolder {
    /// Creates and locks the folder. None of `inputs` will be replaced or removed.
    ///
    /// Where no manifest records this kind, those of `usual_names` that have its likeness count as the earlier run's.
    pub fn open(
        path: &Path,
        kind: OutputKind,
        usual_names: impl IntoIterator<Item = impl Into<String>>,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Self> {
        let _lock = FolderLock::new(path)?;
        journal::recover(path)?;
        remove_litter_in(path);
        let (mut manifest, mut editable) = (Manifest::read(path)?, BTreeSet::new());
        if !manifest.outputs.contains_key(kind.name) {
            let mut earlier = Digests::new();
            for name in usual_names.into_iter().map(Into::into) {
                let is_recorded = manifest.outputs.values().any(|files| files.contains_key(&name));
                if is_recorded || !path.join(&name).is_file() {
                    continue;
                }
                match (kind.likeness)(path, &name) {
                    Likeness::Foreign => continue,
                    Likeness::Editable => drop(editable.insert(name.clone())),
                    Likeness::Similar | Likeness::Intact => {}
                }
                earlier.insert(name.clone(), sha256_of(path.join(name))?);
            }
            manifest.outputs.insert(kind.name.into(), earlier);
        }
        let (reserved, staged) = Default::default();
        let (path, taken) = (path.to_owned(), Taken::new(inputs));
        Ok(Self { path, kind, manifest, editable, taken, reserved, staged, _lock })
    }

    /// The folder's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails unless files of these names may be written. Call it before the work, so that none is done in vain.
    pub fn reserve(&self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<()> {
        let mut names = Vec::from_iter(names.into_iter().map(Into::into));
        names.retain(|name| !lock(&self.reserved).contains_key(name));
        let stamps: Vec<_> = names.par_iter().map(|name| self.check_replaceable(name)).collect();
        for (name, stamp) in names.into_iter().zip(stamps) {
            lock(&self.reserved).insert(name, stamp?);
        }
        Ok(())
    }

    /// Stages a file.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.stage(name, sha256(&bytes), |path| File::create_new(path)?.write_all(bytes.as_ref()))
    }

    /// Stages a hard link to a file with this SHA-256, or a copy where no link can be made.
    pub fn link(&self, name: &str, original: &Path, digest: &str) -> Result<()> {
        self.stage(name, digest.into(), |path| {
            let original = fs::canonicalize(original)?;
            fs::hard_link(&original, path).or_else(|_| {
                io::copy(&mut File::open(original)?, &mut File::create_new(path)?).map(drop)
            })
        })
    }

    /// Where to begin a table, which is then for [`Self::add`].
    pub fn staging_path(&self, name: &str) -> Result<PathBuf> {
        self.reserve([name]).map(|()| self.path.join(STAGING).join(name))
    }

    /// Completes and stages the table that was begun at [`Self::staging_path`].
    pub fn add(&self, name: &str, table: TableDraft) -> Result<()> {
        let (staged, digest) = table.finish_with_digest()?;
        staged.commit().and_then(|()| self.stage(name, digest, |_| Ok(())))
    }

    /// The SHA-256 of each file that waits for the commit, by its name.
    pub fn staged(&self) -> BTreeMap<String, String> {
        lock(&self.staged).clone()
    }

    /// The SHA-256 of each file of this kind that has been committed, in this run or an earlier one.
    pub fn recorded(&self) -> &BTreeMap<String, String> {
        &self.manifest.outputs[self.kind.name]
    }

    /// Puts the staged files in place, and removes the other files of this kind unless `keep` holds for their names.
    pub fn commit(&mut self, keep: impl Fn(&str) -> bool) -> Result<Changes> {
        self.sync_staged()?;
        let (journal, manifest, mut changes) = self.plan(keep);
        journal.begin(&self.path, &manifest)?;
        let SetAside { folder, names } = journal.complete(&self.path)?;
        if !names.is_empty() {
            changes.warnings.push(format!(
                "{}: holds the earlier {}, which may have been edited",
                folder.display(),
                names.join(", ")
            ));
        }
        self.manifest = manifest;
        lock(&self.staged).clear();
        lock(&self.reserved).retain(|name, _| !journal.old.contains_key(name));
        self.editable.retain(|name| !journal.old.contains_key(name));
        Ok(changes)
    }

    /// A file system serves the syncs that wait together with one flush, so many threads ask at once.
    fn sync_staged(&self) -> Result<()> {
        let names = Vec::from_iter(self.staged().into_keys());
        let sync = |name: &String| {
            let synced =
                File::open(self.path.join(STAGING).join(name)).and_then(|file| file.sync_all());
            synced.map_err(|why| unwritable(&self.path.join(name), &why))
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(names.len().clamp(1, SYNCS)).build();
        let pool = pool.map_err(|why| unwritable(&self.path, &io::Error::other(why)))?;
        pool.install(|| names.par_iter().try_for_each(sync))
    }

    fn plan(&self, keep: impl Fn(&str) -> bool) -> (Journal, Manifest, Changes) {
        let (mut journal, mut changes) = (Journal::default(), Changes::default());
        let (mut files, earlier) = (self.staged(), self.recorded());
        for (name, digest) in &files {
            let is_safe = !self.editable.contains(name) || earlier.get(name) == Some(digest);
            journal.old.insert(name.clone(), lock(&self.reserved)[name].filter(|_| is_safe));
            journal.new.insert(name.clone());
        }
        for (name, digest) in earlier.iter().filter(|(name, _)| !journal.new.contains(*name)) {
            let path = self.path.join(name);
            if !path.exists() {
                continue;
            }
            if keep(name) {
                files.insert(name.clone(), digest.clone());
            } else if let Ok(stamp) = self.check_replaceable(name) {
                journal.old.insert(name.clone(), stamp.filter(|_| !self.editable.contains(name)));
                changes.removed.push(name.clone());
            } else {
                let reason = if self.taken.check(&path).is_err() {
                    files.insert(name.clone(), digest.clone());
                    "this command reads it"
                } else {
                    "it has been changed"
                };
                changes.warnings.push(format!(
                    "{}: is of an earlier run, and does not go with the new files. It stays because {reason}",
                    path.display()
                ));
            }
        }
        let mut manifest = self.manifest.clone();
        // Another kind loses its claim to a name whose file had been removed.
        let claims = manifest.outputs.values_mut();
        claims.for_each(|others| others.retain(|name, _| !journal.new.contains(name)));
        manifest.outputs.insert(self.kind.name.into(), files);
        (journal, manifest, changes)
    }

    fn stage(
        &self,
        name: &str,
        digest: String,
        make: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<()> {
        let path = self.staging_path(name)?;
        let made = create_folder_of(&path).and_then(|_| make(&path));
        made.map_err(|why| unwritable(&self.path.join(name), &why))?;
        lock(&self.staged).insert(name.into(), digest);
        Ok(())
    }

    /// Fails unless the name is free, or its file is gainsmith's and of this kind. Gives that file's stamp.
    fn check_replaceable(&self, name: &str) -> Result<Option<Stamp>> {
        let path = self.path.join(name);
        self.taken.check(&path)?;
        match path.symlink_metadata() {
            Err(why) if why.kind() == ErrorKind::NotFound => return Ok(None),
            Err(why) => return Err(unwritable(&path, &why)),
            Ok(_) if path.is_file() => {}
            Ok(_) => {
                return Err(Error::new(path, "cannot write: it exists and is not a regular file"));
            }
        }
        let stamp = Stamp::of(&path);
        let mut kinds = self.manifest.outputs.iter();
        let record = kinds.find_map(|(kind, files)| Some((kind, files.get(name)?)));
        let is_expendable = || {
            path.metadata().is_ok_and(|file| file.len() == 0)
                || (self.kind.likeness)(&self.path, name) == Likeness::Intact
        };
        match record {
            Some((kind, _)) if kind != self.kind.name => {
                Err(refusal(&path, &format!("belongs to the {kind} in this folder")))
            }
            Some((_, digest)) if sha256_of(&path)? == *digest => Ok(stamp),
            _ if is_expendable() => Ok(stamp),
            Some(_) => Err(refusal(&path, "has been changed since gainsmith wrote it")),
            None => Err(not_ours(&path)),
        }
    }
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        journal::remove_staging(&self.path);
    }
}

/// A map stays whole even if a thread panics while it holds the lock.
fn lock<T>(map: &Mutex<T>) -> MutexGuard<'_, T> {
    map.lock().unwrap_or_else(PoisonError::into_inner)
}
