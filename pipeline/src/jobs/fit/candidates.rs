//! Fits tracks that are given as lists of an event's hits.

use std::path::PathBuf;
use std::time::Instant;

use gainsmith_events::{Candidates, Event, Matching};
use gainsmith_files::Invalid;
use gainsmith_kernels::{Target, chain, fit};
use gainsmith_physics::units::MASS_RANGE;
use gainsmith_reco::{HitFitter, Reconstruction, Track};
use rayon::prelude::*;

use crate::chain::{Events, Extras, Fitting, MATERIAL_HITS, Recorder, tuning_file};
use crate::gain::{CountedGain, Gain};
use crate::progress::warn_of;
use crate::{Device, Progress, Result, Setup, Silent, TableFormat, TrackReport, device};

/// What [`fit_candidates`] needs.
#[derive(Clone, Debug)]
pub struct CandidateOptions {
    /// A file of `event,track,measurement_id`.
    pub candidates: PathBuf,
    /// The folder of their events.
    pub data: PathBuf,
    /// What these were recorded in.
    pub setup: Setup,
    /// A `tuning.toml` or its folder, for its material. Without one, that is measured from the first tracks.
    pub tuning: Option<PathBuf>,
    /// In GeV. By default the pion's.
    pub mass: f64,
    /// A model or, on a GPU, an exported header. By default the gain is exact.
    pub gain: Option<PathBuf>,
    /// The CPU fits in double precision, and a GPU in single.
    pub device: Device,
    /// On a GPU: which code runs.
    pub kernel: fit::Kernel,
    /// Whether to write `track_states.csv`, with each hit's smoothed state and unbiased residual.
    pub states: bool,
    /// The folder for `track_hits.csv`, `tracks.csv`, `metrics.json` and `report.html`.
    pub out: PathBuf,
    /// That of the tables.
    pub format: TableFormat,
}

impl CandidateOptions {
    /// With every other option at its default.
    pub fn new(
        candidates: impl Into<PathBuf>,
        data: impl Into<PathBuf>,
        setup: Setup,
        out: impl Into<PathBuf>,
    ) -> Self {
        let (candidates, data, out) = (candidates.into(), data.into(), out.into());
        let (mass, device, kernel) = (HitFitter::PION_MASS, Device::Cpu, fit::Kernel::Tuned);
        Self {
            candidates,
            data,
            setup,
            tuning: None,
            mass,
            gain: None,
            device,
            kernel,
            states: false,
            out,
            format: TableFormat::Csv,
        }
    }
}

/// Writes every track under its own number, with or without a fit.
pub fn fit_candidates(options: &CandidateOptions, progress: &dyn Progress) -> Result<TrackReport> {
    let CandidateOptions {
        candidates: path,
        data,
        setup,
        tuning,
        mass,
        gain: gain_file,
        states,
        out,
        ..
    } = options;
    Invalid::unless_in("mass", *mass, MASS_RANGE)?;
    let loaded = setup.load(progress)?;
    let events = Events::open(data, &loaded)?;
    let folder = &events.folder;
    let card = device::gpu(options.device, progress)?.map(Target::Gpu);
    let (gain, mut inputs) = (Gain::read_for(gain_file.as_deref(), card.as_ref())?, setup.files());
    inputs.extend(
        [Some(path.clone()), gain_file.clone(), tuning.as_deref().map(tuning_file)]
            .into_iter()
            .flatten(),
    );
    let mut recorder = Recorder::new(
        out,
        (options.format, Extras { states: *states, sides: false }),
        folder.files().chain(&inputs),
    )?;
    let (candidates, warnings) = Candidates::read(path, folder)?;
    warn_of(progress, &warnings);
    let (geometry, mut conditions) = (&loaded.geometry, loaded.conditions(folder, card.as_ref()));
    conditions.gain = gain_file.as_ref().map(|file| file.display().to_string());
    conditions.candidates = Some(path.display().to_string());
    let hits_of = |event: &Event| {
        let position = |&id: &u64| {
            let found = event.hits.binary_search_by_key(&id, |hit| hit.id);
            found.map(|at| at as u32).map_err(|_| candidates.unknown(event.number, id))
        };
        let tracks = candidates.of(event.number).map(|(_, ids)| ids.iter().map(position).collect());
        tracks.collect::<gainsmith_files::Result<Vec<Vec<u32>>>>()
    };
    let (tuner, stated) =
        (loaded.tuner(folder.path())?, loaded.read_tuning(tuning.as_deref(), &mut conditions)?);
    let tuning = match stated {
        Some(stated) => stated,
        None => {
            let (assumed, first) = (tuner.material(), events.first(MATERIAL_HITS)?);
            let given = first.iter().map(|event| Ok((event, hits_of(event)?)));
            let given = given.collect::<Result<Vec<_>>>()?;
            let (measured, thickness) =
                loaded.calibrator().material_of_candidates(&assumed, &given, *mass);
            loaded.note_material(&tuner, Some(thickness), &mut conditions, progress);
            measured
        }
    };
    let fitting = Fitting::new(&tuning, &loaded);
    let fitter = HitFitter::new(geometry, &loaded.field, &fitting.material, *mass);
    let (header, mut single) =
        (card.as_ref().and_then(|_| gain.header()), fit::Options::new(&loaded.field, *mass));
    (single.header, single.kernel) = (header.as_ref(), options.kernel);
    let mut card =
        card.map(|card| chain::Chain::new(&card, &fitting.tables(), &single, 1)).transpose()?;

    // Candidates that stay in the pixels of a larger detector are judged as seeds.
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

    let mut report = TrackReport::new(conditions, matching);
    for batch in events.batches(folder.has_truth(), progress) {
        for read in batch? {
            let (event, given, start) = (&read.event, hits_of(&read.event)?, Instant::now());
            let (mut made, counted) = (Reconstruction::default(), CountedGain::new(&gain));
            let pass = |hits: &[u32], rows: &mut [Track]| match &mut card {
                Some(card) => card.fit(event, hits, rows),
                None => {
                    fitter.fit(event, hits, rows, &counted);
                    Ok(())
                }
            };
            made.tracks =
                fitter.fit_hits(event, given.par_iter().map(|hits| (&hits[..], f32::NAN)), pass)?;
            (made.seconds, made.counts) = (
                vec![("fit", start.elapsed().as_secs_f64())],
                vec![("tracks", given.len() as u64)],
            );
            made.counts.extend(counted.counts().filter(|_| card.is_none()));
            let numbers = candidates.of(event.number).map(|(number, _)| number);
            recorder.add((&loaded, &fitter), &read, (&made, numbers), (&mut report, progress))?;
        }
    }
    recorder.finish(report, None, progress)
}
