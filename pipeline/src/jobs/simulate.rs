//! Simulates collisions into a folder of events, in the layout of ACTS.

use std::path::PathBuf;

use gainsmith_events::{Collisions, Folder, Simulation};
use gainsmith_files::{Invalid, Validate};

use crate::progress::Steps;
use crate::{Apparatus, Error, Progress, Result, Shard};

/// What [`simulate`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Where the particles fly.
    pub apparatus: Apparatus,
    /// What an event is made of.
    pub collisions: Collisions,
    /// The events, which are numbered from 0.
    pub count: u64,
    /// The folder to write.
    pub out: PathBuf,
    /// Those of the events to write. All shards may write into one folder.
    pub shard: Shard,
}

impl Options {
    /// With every other option at its default.
    pub fn new(apparatus: Apparatus, count: u64, out: impl Into<PathBuf>) -> Self {
        Self {
            apparatus,
            collisions: Collisions::default(),
            count,
            out: out.into(),
            shard: Shard::WHOLE,
        }
    }
}

/// Returns the number of hits. It replaces events of the same numbers, and refuses a folder that has others.
pub fn simulate(
    Options { apparatus, collisions, count, out, shard }: &Options,
    progress: &dyn Progress,
) -> Result<u64> {
    collisions.validate()?;
    Invalid::unless_in("count", *count, shard.count().into()..=1_000_000_000)?;
    let is_replaced = |file: &PathBuf| {
        let name = file.to_string_lossy();
        name.ends_with(".csv") && !name.ends_with("-cells.csv")
    };
    if Folder::open(out).is_ok_and(|old| {
        old.numbers().any(|number| number >= *count) || !old.files().all(is_replaced)
    }) {
        return Err(Error::unsuitable(
            out.display(),
            "it holds other events, which would be mixed with these",
        ));
    }
    let setup = apparatus.load(progress)?;
    let simulation = Simulation::new(&setup.geometry, &setup.field, *collisions);
    let numbers = shard.range(*count);
    let (steps, mut hits) = (Steps::begin(progress, numbers.end - numbers.start), 0);
    for (number, done) in numbers.zip(1..) {
        let simulated = simulation.event(number);
        simulated.write(out, &setup.geometry)?;
        hits += simulated.event().hits.len() as u64;
        steps.reach(done);
    }
    Ok(hits)
}
