//! Fits tracks that are given as lists of an event's hits.

use std::path::PathBuf;
use std::time::Instant;

use gainsmith_events::{Candidates, Event, Folder, Matching};
use gainsmith_files::Invalid;
use gainsmith_reco::HitFitter;
use gainsmith_tracking::units::MASS_RANGE;
use rayon::prelude::*;

use crate::chain::{Recorder, batches, tuning_file};
use crate::progress::warn_of;
use crate::{Apparatus, Progress, Result, TrackReport};

/// What [`fit_candidates`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CandidateOptions {
    /// A file of `event,track,measurement_id`.
    pub candidates: PathBuf,
    /// The folder of their events.
    pub data: PathBuf,
    /// What these were recorded in.
    pub apparatus: Apparatus,
    /// A `tuning.toml` or its folder, for its material. Without one, that of the detector's description is used.
    pub tuning: Option<PathBuf>,
    /// In GeV. By default the pion's.
    pub mass: f64,
    /// The folder for `track_hits.csv`, `tracks.csv`, `metrics.json` and `report.html`.
    pub out: PathBuf,
}

impl CandidateOptions {
    /// With every other option at its default.
    pub fn new(
        candidates: impl Into<PathBuf>,
        data: impl Into<PathBuf>,
        apparatus: Apparatus,
        out: impl Into<PathBuf>,
    ) -> Self {
        let (candidates, data, out) = (candidates.into(), data.into(), out.into());
        Self { candidates, data, apparatus, tuning: None, mass: HitFitter::PION_MASS, out }
    }
}

/// Writes every track under its own number, with or without a fit.
pub fn fit_candidates(options: &CandidateOptions, progress: &dyn Progress) -> Result<TrackReport> {
    let CandidateOptions { candidates: path, data, apparatus, tuning, mass, out } = options;
    Invalid::unless_in("mass", *mass, MASS_RANGE)?;
    let (folder, setup) = (Folder::open(data)?, apparatus.load(progress)?);
    let inputs = [path.clone()].into_iter().chain(tuning.as_deref().map(tuning_file));
    let inputs = Vec::from_iter(inputs.chain(apparatus.files()));
    let mut recorder = Recorder::new(out, folder.files().chain(&inputs))?;
    let (candidates, warnings) = Candidates::read(path, &folder)?;
    warn_of(progress, &warnings);
    let (geometry, mut conditions) = (&setup.geometry, setup.conditions(&folder));
    let material = setup.material(tuning.as_deref(), &folder, &mut conditions, progress)?;
    let fitter = HitFitter::new(geometry, &setup.field, &material, *mass);

    let hits_of = |event: &Event| {
        let hit =
            |&id: &u64| event.hit(id).copied().ok_or_else(|| candidates.unknown(event.number, id));
        let track = |(number, ids): (u64, &[u64])| {
            Ok((number, ids.iter().map(hit).collect::<gainsmith_files::Result<Vec<_>>>()?))
        };
        candidates.of(event.number).map(track).collect::<Result<Vec<_>>>()
    };
    // Candidates that stay in the pixels of a larger detector are judged as seeds.
    let mut matching = Matching::Tracks;
    if let Some(number) = folder.numbers().find(|&number| candidates.of(number).next().is_some()) {
        let event = folder.event(number, geometry, &mut Vec::new())?;
        let is_pixel = |hit| geometry.is_pixel(hit);
        let tracks = hits_of(&event)?;
        if tracks.iter().flat_map(|(_, hits)| hits).all(is_pixel)
            && !event.hits.iter().all(is_pixel)
        {
            matching = Matching::Seeds;
        }
    }

    let mut report = TrackReport::new(conditions, matching);
    for batch in batches(&folder, geometry, folder.has_truth(), progress) {
        for read in batch? {
            let (given, start) = (hits_of(&read.event)?, Instant::now());
            let tracks: Vec<_> = given
                .into_par_iter()
                .map(|(number, hits)| (number, fitter.fit(hits, None)))
                .collect();
            report.time([("fit", start.elapsed().as_secs_f64())]);
            recorder.add((geometry, &read), &tracks, &mut report, progress)?;
            report.count([("tracks", tracks.len() as u64)]);
        }
    }
    recorder.finish(&report).map(|()| report)
}
