//! The names of stages, counts and qualities are constants of the program. Those that are read back from a shard
//! are kept for as long as it runs, each once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer};

/// An alias, under which serde does not try to borrow a name from its input.
pub(super) type Name = &'static str;

fn keep(name: String) -> Name {
    static KEPT: Mutex<BTreeSet<Name>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let name = kept.get(&name[..]).copied().unwrap_or_else(|| name.leak());
    kept.insert(name);
    name
}

pub(super) fn one<'a, D: Deserializer<'a>>(json: D) -> Result<Name, D::Error> {
    String::deserialize(json).map(keep)
}

pub(super) fn pairs<'a, D: Deserializer<'a>, T: Deserialize<'a>>(
    json: D,
) -> Result<Vec<(Name, T)>, D::Error> {
    Ok(Vec::deserialize(json)?.into_iter().map(|(name, value)| (keep(name), value)).collect())
}

pub(super) fn keys<'a, D: Deserializer<'a>, T: Deserialize<'a>>(
    json: D,
) -> Result<BTreeMap<Name, T>, D::Error> {
    Ok(BTreeMap::deserialize(json)?.into_iter().map(|(name, value)| (keep(name), value)).collect())
}
