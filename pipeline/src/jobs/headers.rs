//! Writes the chain's C++ for a user's program, with the tables of a detector and the standalone program.

use std::path::PathBuf;

use gainsmith_events::Event;
use gainsmith_kernels::chain::{field_header, selector_header};
use gainsmith_kernels::standalone::{Job, Standalone};
use gainsmith_kernels::{CMAKE_PACKAGE, EXAMPLE, straws};
use gainsmith_physics::Field;
use gainsmith_reco::Selector;

use crate::chain::{ChainTables, Engine, Events, LastFit, Straws};
use crate::gain::Gain;
use crate::outputs::EXAMPLE_FILE;
use crate::{Error, FinderOptions, Progress, Result, Setup, outputs};

/// What [`headers`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// The folder for `include/`, `cmake/`, `reconstruct.cu` and `tables.bin`.
    pub out: PathBuf,
    /// The detector and the field. Without them, no tables are written.
    pub setup: Option<Setup>,
    /// The settings of the finder. Its selector is written as `include/selector.cuh`.
    pub finder: FinderOptions,
    /// A folder of events, which give a derived tuning the resolutions of a `detectors.csv`.
    pub data: Option<PathBuf>,
    /// A folder of events. With it `standalone/` is written too, and `sample.bin`, which holds their hits and the
    /// tracks that the CPU finds.
    pub events: Option<PathBuf>,
    /// The model of the gain in the standalone program's last fit. By default that is exact.
    pub gain: Option<PathBuf>,
}

/// Writes all the files or none, and returns their paths. An example that the user has edited stays.
pub fn headers(options: &Options, progress: &dyn Progress) -> Result<Vec<PathBuf>> {
    let Options { out, setup, finder, data, events: sample, gain } = options;
    if let (None, Some(path)) = (setup, sample) {
        return Err(Error::unsuitable(path.display(), "events need a detector and a field"));
    }
    if let (None, Some(path)) = (sample, gain) {
        let cause = "a gain is for the standalone program, which needs events";
        return Err(Error::unsuitable(path.display(), cause));
    }
    LastFit::check(
        Some(&LastFit { gain: gain.clone(), ..LastFit::default() }),
        finder.wanted.particle,
    )?;
    let included =
        gainsmith_kernels::headers().map(|(name, text)| (format!("include/{name}"), text));
    let texts = included.chain(CMAKE_PACKAGE.iter().map(|&(name, text)| (name.to_owned(), text)));
    let mut files = Vec::from_iter(texts.map(|(name, text)| (name, Vec::from(text))));
    let mut inputs = Vec::from_iter(finder.files());
    let (mut networks, mut example) = (selector_header(&Selector::default(), None), Some(EXAMPLE));
    let mut field = field_header(&Field::along_z(2.0));
    if let Some(setup) = setup {
        let setup = setup.load(progress)?;
        field = field_header(&setup.field);
        let open = |path: &Option<PathBuf>| {
            path.as_deref().map(|path| Events::open(path, &setup)).transpose()
        };
        let (events, sample, model) = (open(data)?, open(sample)?, Gain::read(gain.as_deref())?);
        if let Gain::Header(_, path) = &model {
            let cause = "the CPU's tracks need this header's model: give that";
            return Err(Error::unsuitable(path.display(), cause));
        }
        inputs.extend(events.iter().flat_map(|events| events.folder.files()).cloned());
        let (tables, program) = if setup.spectrometer.is_some() {
            let straws = Straws::with_options(&setup, finder, gain.is_some())?;
            let program = sample.as_ref().map(|events| straw_standalone(&straws, events, progress));
            example = None;
            (straws::tables_file(&straws.tables), program)
        } else {
            let events = events.as_ref().or(sample.as_ref());
            let tables = setup.chain_tables(finder, events, &mut Default::default(), progress)?;
            let program =
                sample.as_ref().map(|events| standalone(&tables, &model, events, progress));
            networks = tables.view().networks_header();
            (tables.view().file(&tables.fit.fit_options())?, program)
        };
        files.push(("tables.bin".into(), tables));
        if let Some((program, events)) = program.transpose()?.zip(sample) {
            files.extend(program.files().map(|(name, bytes)| (name.to_owned(), bytes)));
            inputs.extend(events.folder.files().chain(gain).cloned());
        }
        inputs.extend(setup.spec.files());
    }
    files.push(("include/selector.cuh".into(), networks.into()));
    files.push(("include/field.cuh".into(), field.into()));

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

/// Builds the standalone program, whose sample is every event of the folder.
fn standalone(
    tables: &ChainTables,
    gain: &Gain,
    events: &Events,
    progress: &dyn Progress,
) -> Result<Standalone> {
    let (job, options) = (Job::Silicon(&tables.seeding.selector), tables.fit.fit_options());
    let mut program = Standalone::new(job, &options, gain.model())?;
    let mut engine = Engine::on_cpu(tables, gain);
    for batch in events.batches(false, progress) {
        let batch = batch?;
        for (read, made) in batch.iter().zip(engine.run(&events.folder, &Vec::from_iter(&batch))?) {
            program.add_batch([(&read.event, &made.tracks)])?;
        }
    }
    Ok(program)
}

/// Builds the standalone program of a forward spectrometer, whose sample is every event of the folder.
fn straw_standalone(
    straws: &Straws,
    events: &Events,
    progress: &dyn Progress,
) -> Result<Standalone> {
    let mut program = Standalone::new(Job::Spectrometer, &straws.setup.fit_options(), None)?;
    for batch in events.batches(false, progress) {
        let (batch, source) = (batch?, events.folder.path().display());
        let packed = straws.pack(&source, batch.iter().map(|read| &read.event))?;
        let in_order = batch.iter().enumerate().map(|(position, read)| {
            let (mut event, origins) = (read.event.clone(), packed.origins_of(position));
            event.hits = origins.iter().map(|&at| read.event.hits[usize::from(at)]).collect();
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
