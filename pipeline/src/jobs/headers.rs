//! Writes the chain's C++ for a user's own program, with the tables of a detector and the standalone program.

use std::path::PathBuf;

use gainsmith_events::Event;
use gainsmith_kernels::chain::selector_header;
use gainsmith_kernels::standalone::{Job, Standalone};
use gainsmith_kernels::{CMAKE_PACKAGE, EXAMPLE, fit, straws};
use gainsmith_reco::{HitFitter, Selector};

use crate::chain::{Engine, Events, Finding, LoadedSetup, Straws, tuning_file};
use crate::gain::Gain;
use crate::outputs::EXAMPLE_FILE;
use crate::{Error, Progress, Result, Selection, Setup, Wanted, outputs};

/// What [`headers`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// The folder for `include/`, `cmake/`, `reconstruct.cu` and `tables.bin`.
    pub out: PathBuf,
    /// Without one, no tables are written.
    pub setup: Option<Setup>,
    /// A `tuning.toml` or its folder. Without one, it is derived from the apparatus and any events.
    pub tuning: Option<PathBuf>,
    /// A folder of events, which tell that simulation the resolutions of a `detectors.csv`.
    pub data: Option<PathBuf>,
    /// The networks that are written as `include/selector.cuh`.
    pub selector: Selection,
    /// The tracks to find.
    pub wanted: Wanted,
    /// A folder of events. With it `standalone/` is written too, and `sample.bin`, which holds their hits and the
    /// tracks that the CPU finds.
    pub events: Option<PathBuf>,
    /// The model of the gain in the standalone program's last fit. By default that is exact.
    pub gain: Option<PathBuf>,
}

impl Options {
    /// For the headers and the example alone.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self {
            out: out.into(),
            setup: None,
            tuning: None,
            data: None,
            selector: Selection::Tuned,
            wanted: Wanted::default(),
            events: None,
            gain: None,
        }
    }
}

/// Writes all the files or none, and returns their paths. An example that the user has edited stays.
pub fn headers(options: &Options, progress: &dyn Progress) -> Result<Vec<PathBuf>> {
    let Options { out, setup, tuning, data, selector, wanted, events: sample, gain } = options;
    match (setup, sample, gain) {
        (None, Some(path), _) => {
            return Err(Error::unsuitable(path.display(), "events need a detector and a field"));
        }
        (_, None, Some(path)) => {
            return Err(Error::unsuitable(
                path.display(),
                "a gain is for the standalone program, which needs events",
            ));
        }
        _ => {}
    }
    let included =
        gainsmith_kernels::headers().map(|(name, text)| (format!("include/{name}"), text));
    let texts = included.chain(CMAKE_PACKAGE.iter().map(|&(name, text)| (name.to_owned(), text)));
    let mut files = Vec::from_iter(texts.map(|(name, text)| (name, Vec::from(text))));
    let mut inputs = Vec::from_iter(tuning.as_deref().map(tuning_file));
    let (mut selected, mut example) = (Selector::default(), Some(EXAMPLE));
    if let Some(setup) = setup {
        let loaded = setup.load(progress)?;
        let open = |path: &Option<PathBuf>| {
            path.as_deref().map(|path| Events::open(path, &loaded)).transpose()
        };
        let (events, sample, model) = (open(data)?, open(sample)?, Gain::read(gain.as_deref())?);
        if let Gain::Header(_, path) = &model {
            return Err(Error::unsuitable(
                path.display(),
                "the CPU's tracks need this header's model: give that",
            ));
        }
        let (tables, program) = if loaded.spectrometer.is_some() {
            let own = Straws::with_options(
                &loaded,
                (tuning.is_some(), wanted, selector),
                gain.is_some(),
            )?;
            let program =
                sample.as_ref().map(|events| straw_standalone((&loaded, &own), events, progress));
            example = None;
            (straws::tables_file(&own.tables), program)
        } else {
            let finding = loaded.finding(
                (tuning.as_deref(), wanted, selector),
                events.as_ref().or(sample.as_ref()),
                &mut Default::default(),
                progress,
            )?;
            let program = sample
                .as_ref()
                .map(|events| standalone((&loaded, &finding), &model, events, progress));
            selected.clone_from(&finding.automaton.selector);
            (finding.tables().file(), program)
        };
        files.push(("tables.bin".into(), tables));
        if let Some((program, events)) = program.transpose()?.zip(sample) {
            files.extend(program.files().map(|(name, bytes)| (name.to_owned(), bytes)));
            inputs.extend(events.folder.files().chain(gain).cloned());
        }
        inputs.extend(setup.files());
    }
    files.push(("include/selector.cuh".into(), selector_header(&selected).into()));

    let mut folder = outputs::sources_folder(out, files.iter().map(|(name, _)| &name[..]), inputs)?;
    let is_users = example.is_some() && folder.reserve([EXAMPLE_FILE]).is_err();
    files.extend(example.filter(|_| !is_users).map(|text| (EXAMPLE_FILE.into(), text.into())));
    files.iter().try_for_each(|(name, bytes)| folder.write(name, bytes))?;
    outputs::commit_keeping(&mut folder, |name| is_users && name == EXAMPLE_FILE, progress)?;
    if is_users {
        let path = out.join(EXAMPLE_FILE);
        progress.warn(&format!(
            "{} differs from gainsmith's example, and stays as it is: remove it to get the example again",
            path.display()
        ));
    }
    Ok(files.into_iter().map(|(name, _)| out.join(name)).collect())
}

/// With every event of the folder.
fn standalone(
    (loaded, finding): (&LoadedSetup, &Finding),
    gain: &Gain,
    events: &Events,
    progress: &dyn Progress,
) -> Result<Standalone> {
    let model = if let Gain::Model(model) = gain { Some(&**model) } else { None };
    let physics = fit::Options::new(&loaded.field, HitFitter::PION_MASS);
    let mut program = Standalone::new(Job::Silicon(&finding.automaton.selector), &physics, model)?;
    let mut engine = Engine::whole((loaded, finding), gain, None)?;
    for batch in events.batches(false, progress) {
        let batch = batch?;
        let own = Vec::from_iter(batch.iter().map(|read| &read.event));
        for (&event, made) in own.iter().zip(engine.run(&events.folder, &own)?) {
            program.add_batch([(event, &made.tracks)])?;
        }
    }
    Ok(program)
}

/// The same in a forward spectrometer.
fn straw_standalone(
    (loaded, straws): (&LoadedSetup, &Straws),
    events: &Events,
    progress: &dyn Progress,
) -> Result<Standalone> {
    let physics = fit::Options::new(&loaded.field, HitFitter::PION_MASS);
    let mut program = Standalone::new(Job::Spectrometer, &physics, None)?;
    for batch in events.batches(false, progress) {
        let (batch, source) = (batch?, events.folder.path().display());
        let packed = straws.pack(&source, batch.iter().map(|read| &read.event))?;
        let in_order = batch.iter().enumerate().map(|(position, read)| {
            let mut event = read.event.clone();
            event.hits = packed
                .origins_of(position)
                .iter()
                .map(|&at| read.event.hits[usize::from(at)])
                .collect();
            event.hits.iter_mut().for_each(|hit| hit.local[0] = hit.local[0].abs());
            event
        });
        let unsigned: Vec<Event> = in_order.collect();
        let (packed, mut signed) = (straws.pack(&source, &unsigned)?, unsigned.clone());
        let made = straws.run(&packed, &mut Vec::from_iter(&mut signed), None)?;
        program.add_batch(unsigned.iter().zip(&made.tracks))?;
    }
    Ok(program)
}
