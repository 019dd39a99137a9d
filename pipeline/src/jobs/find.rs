//! Finds n-tuplets in the pixels of each event, and fits them.

use std::path::PathBuf;
use std::time::Instant;

use gainsmith_events::{Event, Folder, Matching};
use gainsmith_reco::{Finder, Found, HitFitter, Ntuplet, Overflow, STAGES, Track};
use rayon::prelude::*;

use crate::chain::{Finding, Recorder, batches, tuning_file};
use crate::{Apparatus, Device, Error, Progress, Result, TrackReport, Wanted};

/// What [`find`] needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// A folder of events, with or without truth.
    pub data: PathBuf,
    /// What they were recorded in.
    pub apparatus: Apparatus,
    /// A `tuning.toml` or its folder. Without one, a simulation of the apparatus is tuned on.
    pub tuning: Option<PathBuf>,
    /// The tracks to find.
    pub wanted: Wanted,
    /// Where the automaton runs. The last fit is the CPU's.
    pub device: Device,
    /// The folder for `track_hits.csv`, `tracks.csv`, `metrics.json` and `report.html`.
    pub out: PathBuf,
}

impl Options {
    /// With every other option at its default.
    pub fn new(data: impl Into<PathBuf>, apparatus: Apparatus, out: impl Into<PathBuf>) -> Self {
        let (data, out) = (data.into(), out.into());
        Self { data, apparatus, tuning: None, wanted: Wanted::default(), device: Device::Cpu, out }
    }
}

/// Writes the tracks of every event, or nothing.
pub fn find(options: &Options, progress: &dyn Progress) -> Result<TrackReport> {
    let Options { data, apparatus, tuning, wanted, device: _, out } = options;
    let (folder, setup) = (Folder::open(data)?, apparatus.load(progress)?);
    let inputs = [apparatus.files(), Vec::from_iter(tuning.as_deref().map(tuning_file))].concat();
    let mut recorder = Recorder::new(out, folder.files().chain(&inputs))?;
    let (geometry, mut conditions) = (&setup.geometry, setup.conditions(&folder));
    let Finding { tables, material } =
        setup.finding((tuning.as_deref(), wanted), &folder, &mut conditions, progress)?;
    let mut finder = Finder::new(&tables);
    let fitter = HitFitter::new(geometry, &setup.field, &material, HitFitter::PION_MASS);

    let (mut report, mut unused) = (TrackReport::new(conditions, Matching::Seeds), 0);
    for batch in batches(&folder, geometry, folder.has_truth(), progress) {
        for read in batch? {
            let found =
                finder.find(&read.event).map_err(|why| refused(&folder, &read.event, why))?;
            let start = Instant::now();
            let tracks = fit(&fitter, &read.event, &found);
            report.time(
                STAGES
                    .into_iter()
                    .zip(found.seconds)
                    .chain([("fit", start.elapsed().as_secs_f64())]),
            );
            recorder.add(
                (geometry, &read),
                &Vec::from_iter((0..).zip(tracks)),
                &mut report,
                progress,
            )?;
            report.count(found.counts.named());
            unused += read.event.hits.iter().filter(|hit| geometry.is_pixel(hit)).count() as u64
                - found.counts.pixel_hits;
        }
    }
    if unused > 0 {
        let warning = format!(
            "{unused} pixel hits were not used, since they lie on layers that the tuning has not"
        );
        progress.warn(&warning);
        report.conditions.warnings.push(warning);
    }
    recorder.finish(&report).map(|()| report)
}

pub(crate) fn fit(fitter: &HitFitter, event: &Event, found: &Found) -> Vec<Track> {
    let fit = |Ntuplet { hits, score }: &Ntuplet| {
        fitter.fit(hits.iter().map(|&hit| event.hits[hit as usize]).collect(), Some(*score))
    };
    found.ntuplets.par_iter().map(fit).collect()
}

pub(crate) fn refused(folder: &Folder, event: &Event, why: Overflow) -> Error {
    Error::unsuitable(folder.path().display(), format!("event {} is refused: {why}", event.number))
}
