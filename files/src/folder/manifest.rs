//! `.gainsmith.json`, the record of the files that gainsmith has written into a folder.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Component, Path};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::unreadable;
use crate::{Error, Result};

/// The name of the manifest within its folder.
pub const MANIFEST_FILE: &str = ".gainsmith.json";
const FORMAT: &str = "gainsmith outputs";
const VERSION: u32 = 1;

/// The SHA-256 of each file, by its path within the folder.
pub(super) type Digests = BTreeMap<String, String>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    #[serde(flatten)]
    heading: Heading,
    /// The files of each kind of output.
    pub outputs: BTreeMap<String, Digests>,
}

/// What the manifest and the journal begin with.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Heading {
    format: String,
    version: u32,
}

impl Default for Heading {
    fn default() -> Self {
        Self { format: FORMAT.into(), version: VERSION }
    }
}

impl Manifest {
    /// A folder without a manifest gives an empty one.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST_FILE);
        let manifest: Self = read_record(&path)?.unwrap_or_default();
        check_names(&path, manifest.outputs.values().flat_map(Digests::keys))?;
        Ok(manifest)
    }
}

pub(super) fn to_json(record: &impl Serialize) -> String {
    serde_json::to_string_pretty(record).expect("its keys are strings") + "\n"
}

/// Reads a manifest or a journal, if the file exists.
pub(super) fn read_record<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match std::fs::read(path) {
        Err(why) if why.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(|why| unreadable(path, &why))?,
    };
    let damaged = |why| {
        let cause = "this record of gainsmith's outputs is damaged, so remove it and those outputs";
        Error::new(path, format!("{cause}: {why}"))
    };
    let heading: Heading = serde_json::from_slice(&bytes).map_err(damaged)?;
    if heading != Heading::default() {
        let Heading { format, version } = heading;
        let cause = format!(
            "is a `{format}` of version {version}, and this gainsmith reads a `{FORMAT}` of version {VERSION}"
        );
        return Err(Error::new(path, cause));
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

/// Fails if the record at `path` lists a name that leads out of its folder.
pub fn check_names<'a>(path: &Path, names: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let is_within = |name: &String| {
        !name.is_empty()
            && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
    };
    names.into_iter().find(|name| !is_within(name)).map_or(Ok(()), |name| {
        Err(Error::new(path, format!("lists {name:?}, which is no file within its folder")))
    })
}
