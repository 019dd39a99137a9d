//! Exchanges a folder's old files for the staged ones, so that any process can complete an exchange that was cut short.
//!
//! All the old files go before the first new one comes. So even a program that knows nothing of the journal never
//! finds files of both runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::manifest::{Heading, MANIFEST_FILE, Manifest, check_names, read_record, to_json};
use crate::atomic::{create_folder_of, folder_of, sync_folder};
use crate::error::unwritable;
use crate::{Error, FolderLock, Result, Staged};

/// The folder in which new files wait, under the names that they will have.
pub(super) const STAGING: &str = ".gainsmith.new";
/// The journal lies among the staged files from the moment that all are complete until all are in place.
const JOURNAL_FILE: &str = ".gainsmith.journal";

/// The size and the time of a file, which show without reading it that it has changed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp(u64, i128);

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = fs::metadata(path).ok()?;
        let nanoseconds = match file.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        Some(Self(file.len(), nanoseconds))
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Journal {
    #[serde(flatten)]
    heading: Heading,
    /// The files that go. One that does not have this stamp may hold a user's work, and is set aside.
    pub old: BTreeMap<String, Option<Stamp>>,
    /// The staged files, each of which is among `old` too.
    pub new: BTreeSet<String>,
}

/// Files that were moved into a new folder, where they would otherwise have been lost.
pub(super) struct SetAside {
    pub folder: PathBuf,
    pub names: Vec<String>,
}

impl Journal {
    /// Writes the manifest and the journal among the staged files. An error before the journal is written leaves the
    /// old files as they were.
    pub fn begin(&self, folder: &Path, manifest: &Manifest) -> Result<()> {
        let staging = folder.join(STAGING);
        let one_in_each_folder =
            BTreeMap::from_iter(self.new.iter().map(|name| (folder_of(name.as_ref()), name)));
        for (within, name) in one_in_each_folder {
            drop(Staged::new(folder.join(name), [])?);
            sync_folder(&staging.join(within));
        }
        crate::write(staging.join(MANIFEST_FILE), to_json(manifest))?;
        crate::write(staging.join(JOURNAL_FILE), to_json(self))
    }

    /// Exchanges the files. The call can be cut short at any point, and made again.
    pub fn complete(&self, folder: &Path) -> Result<SetAside> {
        let staging = folder.join(STAGING);
        let is_waiting = |name: &str| staging.join(name).exists();
        let mut names = (1..).map(|number| folder.join(format!("replaced-{number}")));
        let unused = names.find(|path| path.symlink_metadata().is_err());
        let mut aside = SetAside { folder: unused.unwrap_or_default(), names: Vec::new() };
        let failed = |name: &str, why: io::Error| {
            let cause = format!(
                "cannot replace it: {why}. The new files are complete, and the next gainsmith that uses the folder \
                 will put them in place"
            );
            Error::new(folder.join(name), cause)
        };

        // The manifest is the last to move.
        let old = self.old.iter().filter(|_| is_waiting(MANIFEST_FILE));
        for (name, stamp) in old.filter(|(name, _)| !self.new.contains(*name) || is_waiting(name)) {
            let path = folder.join(name);
            let mut clear = || match Stamp::of(&path) {
                None => Ok(()),
                found if found != *stamp => {
                    let kept = aside.folder.join(name);
                    aside.names.push(name.clone());
                    create_folder_of(&kept).and_then(|_| move_file(&path, &kept))
                }
                // The first is replaced in one step, so a lone output is never missing.
                Some(_) if self.new.first() == Some(name) => Ok(()),
                Some(_) if self.new.contains(name) && path.is_symlink() => Ok(()),
                Some(_) => fs::remove_file(&path),
            };
            clear().map_err(|why| failed(name, why))?;
            if !self.new.contains(name) && name.contains('/') {
                // This removes only a folder that has become empty.
                let _ = fs::remove_dir(folder_of(&path));
            }
        }
        let new = self.new.iter().map(String::as_str).chain([MANIFEST_FILE]);
        for name in new.filter(|name| is_waiting(name)) {
            // A symbolic link is followed to the file that the user means.
            let path = fs::canonicalize(folder.join(name)).unwrap_or_else(|_| folder.join(name));
            let moved = create_folder_of(&path).and_then(|_| move_file(&staging.join(name), &path));
            moved.map_err(|why| failed(name, why))?;
        }
        let within = BTreeSet::from_iter(self.old.keys().map(|name| folder_of(name.as_ref())));
        within.into_iter().for_each(|within| sync_folder(&folder.join(within)));
        sync_folder(folder);
        let journal = staging.join(JOURNAL_FILE);
        fs::remove_file(&journal).map_err(|why| unwritable(&journal, &why))?;
        Ok(aside)
    }
}

fn move_file(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(why) if why.kind() == ErrorKind::CrossesDevices => {
            let copy =
                Staged::streamed(to, |out| io::copy(&mut fs::File::open(from)?, out).map(drop));
            copy.and_then(Staged::commit).map_err(io::Error::other)?;
        }
        moved => moved?,
    }
    // Renaming leaves `from` too if both were already links to one file.
    fs::remove_file(from).or_else(|why| if from.exists() { Err(why) } else { Ok(()) })
}

fn is_unfinished(folder: &Path) -> bool {
    folder.join(STAGING).join(JOURNAL_FILE).exists()
}

/// Completes the exchange that a killed job began, and removes its other litter. The caller holds the lock.
pub(super) fn recover(folder: &Path) -> Result<()> {
    let path = folder.join(STAGING).join(JOURNAL_FILE);
    if let Some(journal) = read_record::<Journal>(&path)? {
        check_names(&path, journal.old.keys().chain(&journal.new))?;
        journal.complete(folder)?;
    }
    remove_staging(folder);
    Ok(())
}

/// Removes the staged files, unless a journal has promised them.
pub(super) fn remove_staging(folder: &Path) {
    if !is_unfinished(folder) {
        let _ = fs::remove_dir_all(folder.join(STAGING));
    }
}

/// Lets the reader of a folder be sure that it reads the whole output of one job.
#[derive(Clone, Debug)]
pub struct FolderState {
    folder: PathBuf,
    manifest: Option<Stamp>,
}

impl FolderState {
    /// Puts in place what a killed job had finished, and fails if it cannot. Call it before listing the folder.
    pub fn settle(folder: &Path) -> Result<Self> {
        if is_unfinished(folder) {
            let recovered = FolderLock::new(folder).and_then(|_lock| recover(folder));
            let unfinished = |why| format!("its files are only partly in place: {why}");
            recovered.map_err(|why| Error::new(folder, unfinished(why)))?;
        }
        Ok(Self { folder: folder.to_owned(), manifest: Stamp::of(&folder.join(MANIFEST_FILE)) })
    }

    /// Fails if gainsmith has begun to replace the files since [`Self::settle`]. Call it after reading.
    pub fn check(&self) -> Result<()> {
        let Self { folder, manifest } = self;
        if is_unfinished(folder) || Stamp::of(&folder.join(MANIFEST_FILE)) != *manifest {
            let cause = "another gainsmith has replaced its files while they were being read";
            return Err(Error::new(folder, cause));
        }
        Ok(())
    }
}
