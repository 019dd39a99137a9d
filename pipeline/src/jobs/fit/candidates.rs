//! Fits tracks that are given as lists of an event's hits.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use gainsmith_events::{Candidates, Event, Matching};
use gainsmith_files::Invalid;
use gainsmith_kernels::chain;
use gainsmith_physics::ParticleKind;
use gainsmith_physics::units::MASS_RANGE;
use gainsmith_reco::{Reconstruction, Track, fit_rows};
use rayon::prelude::*;

use crate::chain::{
    Events, Extras, FitTables, LastFit, MATERIAL_HITS, Recorder, TrackFiles, in_order, tuning_file,
};
use crate::gain::{CountedGain, Gain};
use crate::progress::{Steps, warn_of};
use crate::{Device, Progress, Result, Setup, Silent, TableFormat, TrackReport, device};

/// What [`fit_candidates`] needs.
#[derive(Clone, Debug)]
pub struct CandidateOptions {
    /// A file of `event,track,measurement_id`.
    pub candidates: PathBuf,
    /// The folder of the candidates' events.
    pub data: PathBuf,
    /// The detector and the field that the events were recorded in.
    pub setup: Setup,
    /// A `tuning.toml` or its folder, for its material. Without one, that is measured from the first tracks.
    pub tuning: Option<PathBuf>,
    /// What the tracks are taken to be.
    pub particle: ParticleKind,
    /// The mass in GeV of a particle that is no electron. By default it is the pion's.
    pub mass: Option<f64>,
    /// The gain, the kernel, and whether states are written.
    pub fit: LastFit,
    /// Where the tracks are fitted: on the CPU in double precision, or on a GPU in single. Electrons always have single.
    pub device: Device,
    /// The folder for `track_hits.csv`, `tracks.csv`, `metrics.json` and `report.html`.
    pub out: PathBuf,
    /// The format of the tables.
    pub format: TableFormat,
}

/// Writes every track under the number that it came with, with or without a fit.
pub fn fit_candidates(options: &CandidateOptions, progress: &dyn Progress) -> Result<TrackReport> {
    let CandidateOptions { candidates: path, data, tuning, particle, out, format, .. } = options;
    let LastFit { gain: gain_file, kernel, states } = &options.fit;
    LastFit::check(Some(&options.fit), *particle)?;
    if particle.radiates() && options.mass.is_some() {
        return Err(Invalid::new("mass", "cannot be stated for electrons").into());
    }
    let mass = options.mass.unwrap_or(particle.mass());
    Invalid::unless_in("mass", mass, MASS_RANGE)?;
    let setup = &options.setup.load(progress)?;
    let events = Events::open(data, setup)?;
    let folder = &events.folder;
    let gpu = device::gpu_target(options.device, progress)?;
    let gain = Gain::read_for(gain_file.as_deref(), gpu.as_ref())?;
    let (tuning_file, setup_files) = (tuning.as_deref().map(tuning_file), setup.spec.files());
    let inputs =
        folder.files().chain(&setup_files).chain([path]).chain(gain_file).chain(&tuning_file);
    let mut files = TrackFiles::new(
        out,
        *format,
        Extras { states: *states, electrons: particle.radiates(), ..Extras::default() },
        inputs,
    )?;
    let (candidates, warnings) = Candidates::read(path, folder)?;
    warn_of(progress, &warnings);
    let (geometry, mut conditions) = (&setup.geometry, setup.conditions(folder, gpu.as_ref()));
    conditions.gain = gain_file.as_ref().map(|file| file.display().to_string());
    conditions.candidates = Some(path.display().to_string());
    let hits_of = |event: &Event| {
        let position = |&id: &u64| {
            event
                .position(id)
                .map(|at| at as u32)
                .ok_or_else(|| candidates.unknown(event.number, id))
        };
        let tracks = candidates.of(event.number).map(|(_, ids)| ids.iter().map(position).collect());
        tracks.collect::<gainsmith_files::Result<Vec<Vec<u32>>>>()
    };
    let tuner = setup.tuner(folder.path())?;
    let stated = setup.read_tuning(tuning.as_deref(), *particle, &mut conditions)?;
    let is_ready =
        stated.as_ref().is_some_and(|tuning| !particle.radiates() || tuning.electron.is_some());
    let first = if is_ready { Vec::new() } else { events.first(MATERIAL_HITS)? };
    let tuning = match stated {
        Some(stated) => stated,
        None => {
            let assumed = tuner.material().for_particle(*particle);
            let given = first.iter().map(|event| Ok((event, hits_of(event)?)));
            let given = given.collect::<Result<Vec<_>>>()?;
            let (measured, thickness) =
                setup.calibrator().material_of_candidates(&assumed, &given, mass);
            setup.note_material(&tuner, Some(thickness), &mut conditions, progress);
            measured
        }
    };
    conditions.modules = setup.module_report(&tuning.conditions);
    let mut tables = FitTables::new(&tuning, setup).with_mass(mass);
    tables.ckf.network = setup.electron_network(&tuning, &first, &mut conditions, progress)?;
    let fitter = tables.fitter().for_particle(*particle);
    let header = gpu.as_ref().and_then(|_| gain.header());
    let mut settings = tables.fit_options();
    (settings.header, settings.kernel) = (header.as_ref(), *kernel);
    let gpu = gpu
        .map(|gpu| {
            chain::Chain::new(&gpu, &tables.view(), &settings, chain::Job::Fit, 1).map(Mutex::new)
        })
        .transpose()?;

    // Candidates that stay in the pixels of a larger detector are scored as seeds.
    let mut matching = Matching::Tracks;
    if let Some(number) = folder.numbers().find(|&number| candidates.of(number).next().is_some()) {
        let event = events.event(number, &Silent)?;
        let is_pixel = |hit| geometry.is_pixel(hit);
        if hits_of(&event)?.iter().flatten().all(|&at| is_pixel(&event.hits[at as usize]))
            && !event.hits.iter().all(is_pixel)
        {
            matching = Matching::Seeds;
        }
    }

    let report = TrackReport::new(conditions, matching);
    let mut recorder = Recorder::new(&mut files, (setup, fitter), report, progress);
    let (renderer, numbers) = (recorder.renderer.clone(), events.numbers());
    let work = |_, &number: &u64| {
        let read = events.load(number, folder.has_truth())?;
        let (event, given, start) = (&read.event, hits_of(&read.event)?, Instant::now());
        let counted = CountedGain::new(&gain);
        let pass = |hits: &[u32], rows: &mut [Track]| match &gpu {
            Some(gpu) => {
                gpu.lock().unwrap_or_else(PoisonError::into_inner).fit(&read.hits, hits, rows)
            }
            None if particle.radiates() => {
                fit_rows(&tables.ckf, &setup.field, &read.hits, hits, rows);
                Ok(())
            }
            None => {
                fitter.fit(event, hits, rows, &counted);
                Ok(())
            }
        };
        let lists = given.par_iter().map(|hits| (&hits[..], f32::NAN));
        let tracks = fitter.fit_hits(event, lists, pass)?;
        let seconds = vec![("fit", start.elapsed().as_secs_f64())];
        let mut counts = vec![("tracks", given.len() as u64)];
        counts.extend(counted.counts().filter(|_| gpu.is_none()));
        let (made, own) = (Reconstruction { tracks, counts, seconds }, candidates.of(number));
        let rendered =
            renderer.render(&read, &made, own.map(|(number, _)| number), number == numbers[0]);
        Ok((read.warnings, rendered))
    };
    let steps = Steps::begin(progress, numbers.len() as u64);
    in_order(&numbers, work, |(warnings, rendered)| {
        steps.reach(recorder.report.events() as u64);
        events.warn_of(&warnings, progress);
        recorder.add(rendered)
    })?;
    drop(steps);
    let report = recorder.report;
    files.finish(report, None, progress)
}
