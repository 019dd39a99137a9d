//! `shard.json`: what one part of a job leaves for [`merge`](crate::merge::merge).

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::{Component, Path};

use gainsmith_files::columnar::TableFormat;
use gainsmith_files::{Error, Result, Source, sha256, sha256_of};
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

/// What a shard has done.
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

    /// The names of what the two do not share.
    pub fn differences<'a>(&'a self, other: &Self) -> Vec<&'a str> {
        let differing = self.0.iter().filter(|(name, own)| other.0.get(*name) != Some(own));
        let names = Vec::from_iter(differing.map(|(name, _)| &name[..]));
        if names.contains(&"command") { vec!["command"] } else { names }
    }
}

impl Record {
    /// To be called last, when these files of the folder are in place.
    pub fn write(
        folder: &Path,
        (shard, job): (Shard, Job),
        files: impl IntoIterator<Item = String>,
        work: Work,
    ) -> Result<()> {
        let digested = |name: String| sha256_of(folder.join(&name)).map(|digest| (name, digest));
        let files = files.into_iter().map(digested).collect::<Result<_>>()?;
        let heading = Heading { format: FORMAT.into(), version: VERSION };
        let json = serde_json::to_string(&Self { heading, shard, job, files, work });
        gainsmith_files::write(folder.join(SHARD_FILE), json.expect("its keys are plain") + "\n")
    }

    pub fn read(folder: &Path) -> Result<Self> {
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
        for (name, digest) in &self.files {
            if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
                let cause = format!("lists {name:?}, which is no file within its folder");
                return Err(Error::new(folder.join(SHARD_FILE), cause));
            }
            let path = folder.join(name);
            if sha256_of(&path)? != *digest {
                let cause = format!("is not as shard {} wrote it: run that again", self.shard);
                return Err(Error::new(path, cause));
            }
        }
        Ok(())
    }
}
