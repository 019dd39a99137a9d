//! Finds n-tuplets in the pixels of each event, and fits them.

use std::path::PathBuf;
use std::time::Instant;

use gainsmith_events::{Folder, Matching};
use gainsmith_kernels::Target;
use gainsmith_reco::{HitFitter, STAGES};

use crate::chain::{Automaton, BATCH, Finding, Recorder, batches, tuning_file};
use crate::{Apparatus, Device, Progress, Result, TrackReport, Wanted, device};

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
    let Options { data, apparatus, tuning, wanted, device, out } = options;
    let (folder, setup) = (Folder::open(data)?, apparatus.load(progress)?);
    let card = device::gpu(*device, progress)?.map(Target::Gpu);
    let inputs = [apparatus.files(), Vec::from_iter(tuning.as_deref().map(tuning_file))].concat();
    let mut recorder = Recorder::new(out, folder.files().chain(&inputs))?;
    let (geometry, mut conditions) = (&setup.geometry, setup.conditions(&folder));
    if let Some(card) = &card {
        (conditions.device, conditions.device_name) = (card.kind(), card.description().to_owned());
    }
    let Finding { tables, material } =
        setup.finding((tuning.as_deref(), wanted), &folder, &mut conditions, progress)?;
    let mut automaton = Automaton::new(card.as_ref(), &tables, BATCH)?;
    let fitter = HitFitter::new(geometry, &setup.field, &material, HitFitter::PION_MASS);

    let (mut report, mut unused) = (TrackReport::new(conditions, Matching::Seeds), 0);
    for batch in batches(&folder, geometry, folder.has_truth(), progress) {
        let batch = batch?;
        let events = Vec::from_iter(batch.iter().map(|read| &read.event));
        for (read, found) in batch.iter().zip(automaton.find(&folder, &events)?) {
            let start = Instant::now();
            let tracks = Vec::from_iter((0..).zip(fitter.fit_ntuplets(&read.event, &found)));
            report.time(STAGES.into_iter().zip(found.seconds));
            report.time([("fit", start.elapsed().as_secs_f64())]);
            recorder.add((geometry, read), &tracks, &mut report, progress)?;
            report.count(found.counts.named());
            let pixels = read.event.hits.iter().filter(|hit| geometry.is_pixel(hit));
            unused += pixels.count() as u64 - found.counts.pixel_hits;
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
