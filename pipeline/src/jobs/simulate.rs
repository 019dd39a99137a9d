//! Simulates collisions into a folder of events, in the layout of ACTS.

use std::ops::Range;
use std::path::{Path, PathBuf};

use gainsmith_events::{Collisions, Folder, ForwardGun, Simulation};
use gainsmith_files::{Invalid, Validate, remove_litter_in};
use rayon::prelude::*;

use crate::progress::Steps;
use crate::shard::{Job, Record, Work};
use crate::{Apparatus, Error, Progress, Result, Shard};

/// So many events of a forward spectrometer are made side by side. In any other an event's particles are.
const SMALL_EVENTS: usize = 64;

/// What [`simulate`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Where the particles fly.
    pub apparatus: Apparatus,
    /// What an event is made of.
    pub collisions: Collisions,
    /// In a forward spectrometer it takes the place of the pile-up. `None` stands for the default one there.
    pub gun: Option<ForwardGun>,
    /// The events, which are numbered from 0.
    pub count: u64,
    /// The folder to write.
    pub out: PathBuf,
    /// With this, only its events are written, and `out` is a part for [`merge`](crate::merge::merge).
    pub shard: Option<Shard>,
    /// Tells a pile-up that was asked for from the default one.
    wants_pileup: bool,
}

impl Options {
    /// With every other option at its default.
    pub fn new(apparatus: Apparatus, count: u64, out: impl Into<PathBuf>) -> Self {
        Self {
            apparatus,
            collisions: Collisions::default(),
            gun: None,
            count,
            out: out.into(),
            shard: None,
            wants_pileup: false,
        }
    }

    /// Sets that of the collisions. A forward spectrometer refuses any but 0.
    pub fn set_pileup(&mut self, pileup: u32) {
        (self.collisions.pileup, self.wants_pileup) = (pileup, pileup > 0);
    }
}

/// Returns the number of hits. It replaces events of the same numbers, and refuses a folder that has others.
pub fn simulate(
    Options { apparatus, collisions, gun, count, out, shard, wants_pileup }: &Options,
    progress: &dyn Progress,
) -> Result<u64> {
    collisions.validate().and(gun.unwrap_or_default().validate())?;
    let own = shard.unwrap_or(Shard::WHOLE);
    Invalid::unless_in("count", *count, own.count().into()..=1_000_000_000)?;
    let numbers = own.range(*count);
    refuse_others(out, numbers.clone())?;
    let setup = apparatus.load(progress)?;
    let has_pileup =
        *wants_pileup || ![0, Collisions::default().pileup].contains(&collisions.pileup);
    let misfit = match setup.spectrometer {
        Some(_) => has_pileup.then_some("it is a forward spectrometer, whose events have no pile-up but a number of tracks"),
        None => gun.map(|_| "it is no forward spectrometer, so its events have a pile-up and no number of tracks or momentum"),
    };
    misfit.map_or(Ok(()), |cause| Err(Error::unsuitable(apparatus.detector.display(), cause)))?;
    remove_litter_in(out);
    let simulation = Simulation::new(&setup.geometry, &setup.field, *collisions);
    let (steps, mut hits) = (Steps::begin(progress, numbers.end - numbers.start), 0);
    let write = |number| {
        let simulated = match &setup.spectrometer {
            Some(spectrometer) => {
                simulation.forward_event(number, spectrometer, &gun.unwrap_or_default())
            }
            None => simulation.event(number),
        };
        simulated.write(out, &setup.geometry).map(|()| simulated.event().hits.len() as u64)
    };
    let size = if setup.spectrometer.is_some() { SMALL_EVENTS } else { 1 };
    for first in numbers.clone().step_by(size) {
        let end = numbers.end.min(first + size as u64);
        hits += (first..end).into_par_iter().map(write).sum::<gainsmith_files::Result<u64>>()?;
        steps.reach(end - numbers.start);
    }
    if let Some(shard) = *shard {
        let job = Job::new("simulate")
            .with("number of events", count)
            .with("seed or collisions", collisions)
            .with("tracks or momentum", gun.unwrap_or_default())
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
