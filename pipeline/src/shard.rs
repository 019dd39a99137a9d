//! `shard.json`: what one part of a job leaves for [`merge`](crate::merge::merge).

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::Path;

use gainsmith_files::columnar::TableFormat;
use gainsmith_files::{
    Error, FolderState, OutputFolder, Result, Source, check_names, sha256, sha256_of,
};
use gainsmith_report::Trial;
use gainsmith_report::tracks::TrackReport;
use serde::{Deserialize, Serialize};

use crate::Shard;

pub(crate) const SHARD_FILE: &str = "shard.json";
const FORMAT: &str = "gainsmith shard";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    #[serde(flatten)]
    heading: Heading,
    pub shard: Shard,
    pub job: Job,
    /// The SHA-256 of each file that is merged, by its path within the shard's folder.
    pub files: BTreeMap<String, String>,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

/// A digest of each thing that the shards of one job must share, under the name that a user knows it by. No path
/// goes into one, since each machine may have the files in another place.
#[derive(Serialize, Deserialize)]
pub(crate) struct Job(BTreeMap<String, String>);

/// The work that a shard has done.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Work {
    Events { of_all_shards: u64, hits: u64 },
    Tracks { tables: TableFormat, report: Box<TrackReport>, unused_pixels: u64 },
    Trials { error: String, trials: Vec<Trial> },
}

impl Job {
    pub fn new(command: &str) -> Self {
        let version = env!("CARGO_PKG_VERSION");
        Self(BTreeMap::new()).with("command", command).with("version of gainsmith", version)
    }

    pub fn with(mut self, name: &str, value: impl Debug) -> Self {
        self.0.insert(name.into(), sha256(format!("{value:?}")));
        self
    }

    /// The names of what the two jobs do not share.
    pub fn differences<'a>(&'a self, other: &Self) -> Vec<&'a str> {
        let differing = self.0.iter().filter(|(name, digest)| other.0.get(*name) != Some(digest));
        let names = Vec::from_iter(differing.map(|(name, _)| &name[..]));
        if names.contains(&"command") { vec!["command"] } else { names }
    }
}

impl Record {
    /// Reserves the record's name. It fails if the folder holds another shard, whose work would be lost.
    pub fn reserve(folder: &OutputFolder, shard: Option<Shard>) -> Result<()> {
        let Some(shard) = shard else { return Ok(()) };
        match Self::read(folder.path()).map(|record| record.shard) {
            Ok(other) if other.count() == shard.count() && other != shard => {
                let cause = format!("holds shard {other}: give each shard a folder of its own");
                Err(Error::new(folder.path(), cause))
            }
            _ => folder.reserve([SHARD_FILE]),
        }
    }

    /// Stages the record of a shard that has these files to merge.
    pub fn write(
        folder: &OutputFolder,
        shard: Shard,
        job: Job,
        files: BTreeMap<String, String>,
        work: Work,
    ) -> Result<()> {
        let heading = Heading { format: FORMAT.into(), version: VERSION };
        let json = serde_json::to_string(&Self { heading, shard, job, files, work });
        folder.write(SHARD_FILE, json.expect("its keys are plain") + "\n")
    }

    pub fn read(folder: &Path) -> Result<Self> {
        FolderState::settle(folder)?;
        let path = folder.join(SHARD_FILE);
        if !path.exists() {
            let cause = format!("has no {SHARD_FILE}: it is no shard, or its job has not finished");
            return Err(Error::new(folder, cause));
        }
        let bytes = Source::open(&path)?.read_bytes(MAX_BYTES)?;
        let damaged = |why| Error::new(&path, format!("is damaged, so run its shard again: {why}"));
        let Heading { format, version } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if (&format[..], version) != (FORMAT, VERSION) {
            let cause = format!(
                "is a `{format}` of version {version}, and this gainsmith reads a `{FORMAT}` of version {VERSION}"
            );
            return Err(Error::new(&path, cause));
        }
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    /// Fails unless the folder holds each file as the shard wrote it.
    pub fn check_files(&self, folder: &Path) -> Result<()> {
        check_names(&folder.join(SHARD_FILE), self.files.keys())?;
        for (name, digest) in &self.files {
            let path = folder.join(name);
            if sha256_of(&path)? != *digest {
                let cause = format!("is not as shard {} wrote it: run that again", self.shard);
                return Err(Error::new(path, cause));
            }
        }
        Ok(())
    }
}
