//! Single tracks and their fields, from the generator and from ACTS.

use std::path::PathBuf;

use gainsmith_datasets::{Dataset, FieldChoice, Generator, Recipe, Shard};
use gainsmith_physics::{Field, Solenoid};

use super::sample;

/// So many tracks of the default recipe, after `change`.
pub fn generate(tracks: u64, change: impl FnOnce(&mut Recipe)) -> Dataset {
    let mut recipe = Recipe { tracks, ..Recipe::default() };
    change(&mut recipe);
    let generator = Generator::new(&recipe, Shard::WHOLE).expect("a recipe");
    generator.collect(|_| {}).expect("tracks")
}

/// The path of an ACTS sample, or of its larger namesake in the folder that `ACTS_FILES` names.
pub fn acts_file(name: &str) -> PathBuf {
    let folder = std::env::var_os("ACTS_FILES");
    folder.map_or_else(|| sample(name).into(), |folder| PathBuf::from(folder).join(name))
}

pub fn field_map(path: impl Into<PathBuf>) -> Field {
    FieldChoice::Map(path.into()).load(Solenoid::default(), &Default::default()).expect("a map").0
}
