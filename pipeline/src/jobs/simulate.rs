//! Simulates collisions into a folder of events, in the layout of ACTS.

use std::ops::Range;
use std::path::{Path, PathBuf};

use gainsmith_events::{Collisions, Folder, Simulation};
use gainsmith_files::{Invalid, Validate};

use crate::progress::Steps;
use crate::shard::{Job, Record, Work};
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
    /// With this, only its events are written, and `out` is a part for [`merge`](crate::merge::merge).
    pub shard: Option<Shard>,
}

impl Options {
    /// With every other option at its default.
    pub fn new(apparatus: Apparatus, count: u64, out: impl Into<PathBuf>) -> Self {
        Self { apparatus, collisions: Collisions::default(), count, out: out.into(), shard: None }
    }
}

/// Returns the number of hits. It replaces events of the same numbers, and refuses a folder that has others.
pub fn simulate(
    Options { apparatus, collisions, count, out, shard }: &Options,
    progress: &dyn Progress,
) -> Result<u64> {
    collisions.validate()?;
    let own = shard.unwrap_or(Shard::WHOLE);
    Invalid::unless_in("count", *count, own.count().into()..=1_000_000_000)?;
    let numbers = own.range(*count);
    refuse_others(out, numbers.clone())?;
    let setup = apparatus.load(progress)?;
    let simulation = Simulation::new(&setup.geometry, &setup.field, *collisions);
    let (steps, mut hits) = (Steps::begin(progress, numbers.end - numbers.start), 0);
    for (number, done) in numbers.zip(1..) {
        let simulated = simulation.event(number);
        simulated.write(out, &setup.geometry)?;
        hits += simulated.event().hits.len() as u64;
        steps.reach(done);
    }
    if let Some(shard) = *shard {
        let job = Job::new("simulate")
            .with("number of events", count)
            .with("seed or collisions", collisions)
            .with("detector or field", apparatus.identity()?);
        let written = Folder::open(out)?;
        let files = written.files().filter_map(|file| Some(file.file_name()?.to_str()?.to_owned()));
        Record::write(out, (shard, job), files, Work::Events { of_all_shards: *count, hits })?;
    }
    Ok(hits)
}

/// Fails if the folder holds files of events that simulated ones of these numbers would not replace.
pub(crate) fn refuse_others(folder: &Path, numbers: Range<u64>) -> Result<()> {
    let is_replaced = |file: &PathBuf| {
        let name = file.to_string_lossy();
        name.ends_with(".csv") && !name.ends_with("-cells.csv")
    };
    if Folder::open(folder).is_ok_and(|old| {
        old.numbers().any(|number| !numbers.contains(&number)) || !old.files().all(is_replaced)
    }) {
        let cause = "it holds other events, which would be mixed with these";
        return Err(Error::unsuitable(folder.display(), cause));
    }
    Ok(())
}
