//! `shard.json`: what one part of a job leaves for [`merge`](crate::merge::merge).

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gainsmith_files::columnar::TableFormat;
use gainsmith_files::{Error, Result, Sha256, Source};
use gainsmith_report::Trial;
use gainsmith_report::tracks::TrackReport;
use serde::{Deserialize, Serialize};

use crate::Shard;
use crate::chain::Listing;

pub(crate) const SHARD_FILE: &str = "shard.json";
const FORMAT: &str = "gainsmith shard";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    #[serde(flatten)]
    heading: Heading,
    pub shard: Shard,
    /// A digest of all that the shards of one job must share.
    pub job: String,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

/// What a shard has done.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Work {
    Tracks { tables: TableFormat, rows: BTreeMap<Listing, u64>, report: Box<TrackReport> },
    Trials { error: String, trials: Vec<Trial> },
}

impl Record {
    pub fn new(shard: Shard, job: String, work: Work) -> Self {
        Self { heading: Heading { format: FORMAT.into(), version: VERSION }, shard, job, work }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(SHARD_FILE);
        if !path.exists() {
            let cause = format!("has no {SHARD_FILE}: it is no shard, or its job has not finished");
            return Err(Error::new(folder, cause));
        }
        let (bytes, damaged) = (Source::open(&path)?.read_bytes(MAX_BYTES)?, |why| {
            Error::new(&path, format!("is damaged, so run this shard again: {why}"))
        });
        match serde_json::from_slice(&bytes).map_err(damaged)? {
            Heading { format, version: VERSION } if format == FORMAT => {
                serde_json::from_slice(&bytes).map_err(damaged)
            }
            Heading { format, version } => Err(Error::new(
                &path,
                format!(
                    "is a `{format}` of version {version}, and this gainsmith reads a `{FORMAT}` of version {VERSION}"
                ),
            )),
        }
    }

    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("its keys are words and numbers") + "\n"
    }
}

/// Of some settings and of the contents of some files.
pub(crate) fn digest(settings: impl std::fmt::Debug, files: &[PathBuf]) -> Result<String> {
    let mut hash = Sha256::default();
    hash.update(format!("{settings:?}"));
    for path in files.iter().filter(|path| path.is_file()) {
        hash.update(
            std::fs::read(path).map_err(|e| Error::new(path, format!("cannot read: {e}")))?,
        );
    }
    Ok(hash.finish())
}
