//! Simulates collisions into a folder of events, in the layout of ACTS.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use gainsmith_events::{Collisions, ForwardGun, Simulated, Simulation};
use gainsmith_files::{Invalid, OutputFolder, Validate};
use rayon::prelude::*;

use crate::outputs::{self, Inputs};
use crate::progress::Steps;
use crate::shard::{Job, Record, Work};
use crate::{Error, ParticleKind, Progress, Result, Setup, Shard};

/// The most events that are simulated side by side, and the most collisions of all of them. An event's particles are
/// simulated in parallel too.
const AT_ONCE: (usize, usize) = (64, 200);

/// What [`simulate`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// The detector and the field.
    pub setup: Setup,
    /// What an event is made of.
    pub collisions: Collisions,
    /// The gun that replaces the pile-up in a forward spectrometer. `None` stands for the default gun there.
    pub gun: Option<ForwardGun>,
    /// The number of events. They are numbered from 0.
    pub count: u64,
    /// The folder to write.
    pub out: PathBuf,
    /// The part of the events to write. With one, `out` is an input of [`merge`](crate::merge::merge).
    pub shard: Option<Shard>,
    /// Whether a pile-up was asked for, and is not only the default.
    wants_pileup: bool,
}

impl Options {
    /// With every other option at its default.
    pub fn new(setup: Setup, count: u64, out: impl Into<PathBuf>) -> Self {
        Self {
            setup,
            collisions: Collisions::default(),
            gun: None,
            count,
            out: out.into(),
            shard: None,
            wants_pileup: false,
        }
    }

    /// Sets the particles of the hard collision. Electrons have no pile-up, unless one is set afterwards.
    pub fn set_particle(&mut self, particle: ParticleKind) {
        self.collisions.particle = particle;
        if particle.radiates() {
            self.set_pileup(0);
        }
    }

    /// Sets the pile-up of the collisions. A forward spectrometer refuses any but 0.
    pub fn set_pileup(&mut self, pileup: u32) {
        (self.collisions.pileup, self.wants_pileup) = (pileup, pileup > 0);
    }
}

/// Writes the events, and returns the number of hits. It replaces events of the same numbers that gainsmith simulated,
/// and refuses a folder that has any others.
pub fn simulate(
    Options { setup, collisions, gun, count, out, shard, wants_pileup }: &Options,
    progress: &dyn Progress,
) -> Result<u64> {
    collisions.validate().and(gun.unwrap_or_default().validate())?;
    let part = shard.unwrap_or(Shard::WHOLE);
    Invalid::unless_in("count", *count, part.count().into()..=1_000_000_000)?;
    let numbers = part.range(*count);
    let setup = setup.load(progress)?;
    let has_pileup =
        *wants_pileup || ![0, Collisions::default().pileup].contains(&collisions.pileup);
    let misfit = match setup.spectrometer {
        Some(_) if collisions.particle.radiates() || collisions.secondaries => Some("it is a forward spectrometer, whose events have only pions"),
        Some(_) => has_pileup.then_some("it is a forward spectrometer, whose events have no pile-up but a number of tracks"),
        None => gun.map(|_| "it is no forward spectrometer, so its events have a pile-up and no number of tracks or momentum"),
    };
    misfit.map_or(Ok(()), |cause| Err(setup.error(cause)))?;
    let folder = reserve(out, numbers.clone(), setup.spec.files())?;
    Record::reserve(&folder, *shard)?;
    let dead = BTreeSet::from_iter(setup.bad_modules.dead.iter().copied());
    let simulation =
        Simulation::new(&setup.geometry, &setup.field, *collisions).with_dead_modules(&dead);
    let (steps, mut hits) = (Steps::begin(progress, numbers.end - numbers.start), 0);
    let write = |number| {
        let simulated = match &setup.spectrometer {
            Some(spectrometer) => {
                simulation.forward_event(number, spectrometer, &gun.unwrap_or_default())
            }
            None => simulation.event(number),
        };
        let (names, texts) = (Simulated::file_names(number), simulated.texts(&setup.geometry));
        names.iter().zip(texts).try_for_each(|(name, text)| folder.write(name, text))?;
        Ok(simulated.event().hits.len() as u64)
    };
    let pileup = if setup.spectrometer.is_some() { 0 } else { collisions.pileup as usize };
    let size = (AT_ONCE.1 / pileup.max(1)).clamp(1, AT_ONCE.0);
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
            .with("detector or field", setup.spec.identity()?);
        let work = Work::Events { of_all_shards: *count, hits };
        Record::write(&folder, shard, job, folder.staged(), work)?;
    }
    outputs::commit(folder, progress)?;
    Ok(hits)
}

/// Opens a folder for simulated events of these numbers. It fails if any file of an event would remain beside them,
/// or if one that they would replace is not gainsmith's.
pub(crate) fn reserve(
    path: &Path,
    numbers: Range<u64>,
    inputs: impl Inputs,
) -> Result<OutputFolder> {
    let folder = outputs::events_folder(path, inputs)?;
    let of_events = outputs::entries(path).filter_map(|name| {
        let number = name.to_ascii_lowercase().strip_prefix("event")?.split_once('-')?.0.parse();
        Some((name, number.ok()?))
    });
    let of_events = BTreeMap::<String, u64>::from_iter(of_events);
    for (name, number) in &of_events {
        if !numbers.contains(number) || !Simulated::file_names(*number).contains(name) {
            let cause = format!("it holds other events, which would be mixed with these: {name}");
            return Err(Error::unsuitable(path.display(), cause));
        }
    }
    folder.reserve(of_events.into_keys())?;
    Ok(folder)
}
