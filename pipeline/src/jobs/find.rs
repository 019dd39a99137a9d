//! Finds n-tuplets in the pixels of each event, or tracks in the straws of a forward spectrometer, and fits them.

use std::path::{Path, PathBuf};

use gainsmith_events::{Folder, Matching, Spectrometer};
use gainsmith_files::sha256_of;
use gainsmith_kernels::Target;
use gainsmith_reco::Reconstruction;
use gainsmith_report::tracks::Conditions;

use crate::chain::{
    Automaton, BATCH, Engine, Events, Extras, Recorder, Setup, Straws, tuning_file,
};
use crate::jobs::fit::physics::Gain;
use crate::shard::{Job, Work};
use crate::{
    Apparatus, Device, Error, Progress, Result, Selection, Shard, TableFormat, TrackReport, Wanted,
    device, reconstruct,
};

/// What [`find`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// A folder of events, with or without truth.
    pub data: PathBuf,
    /// What they were recorded in.
    pub apparatus: Apparatus,
    /// A `tuning.toml` or its folder. Without one, it is derived from the apparatus and the first events.
    pub tuning: Option<PathBuf>,
    /// Which networks help the automaton's cuts.
    pub selector: Selection,
    /// The tracks to find.
    pub wanted: Wanted,
    /// Where the tracks are found. The last fit of [`find`] is always the CPU's.
    pub device: Device,
    /// The folder for `track_hits.csv`, `tracks.csv`, `metrics.json` and `report.html`.
    pub out: PathBuf,
    /// That of the tables.
    pub format: TableFormat,
    /// With this, only its events are taken, and `out` is a part for [`merge`](crate::merge::merge).
    pub shard: Option<Shard>,
}

impl Options {
    /// With every other option at its default.
    pub fn new(data: impl Into<PathBuf>, apparatus: Apparatus, out: impl Into<PathBuf>) -> Self {
        let (data, out) = (data.into(), out.into());
        Self {
            data,
            apparatus,
            tuning: None,
            selector: Selection::Tuned,
            wanted: Wanted::default(),
            device: Device::Cpu,
            out,
            format: TableFormat::Csv,
            shard: None,
        }
    }
}

/// Writes the tracks of every event, or nothing. The report says whether they [passed](TrackReport::passed) its checks.
pub fn find(options: &Options, progress: &dyn Progress) -> Result<TrackReport> {
    run(options, None, progress)
}

/// With the options of the whole chain, it runs that.
pub(crate) fn run(
    options: &Options,
    whole: Option<&reconstruct::Options>,
    progress: &dyn Progress,
) -> Result<TrackReport> {
    let Options { data, apparatus, tuning, selector, device, out, format, shard, .. } = options;
    let setup = apparatus.load(progress)?;
    let mut events = Events::open(data, &setup)?;
    events.shard = shard.unwrap_or(Shard::WHOLE);
    let folder = &events.folder;
    if events.shard.count() as usize > folder.numbers().len() {
        let cause = format!("has fewer events than the {} shards", events.shard.count());
        return Err(Error::unsuitable(data.display(), cause));
    }
    let card = device::gpu(*device, progress)?.map(Target::Gpu);
    let gain_file = whole.and_then(|whole| whole.gain.clone());
    let gain = Gain::read_for(gain_file.as_deref(), card.as_ref())?;
    let mut inputs = apparatus.files();
    inputs.extend(tuning.as_deref().map(tuning_file).into_iter().chain(gain_file.clone()));
    inputs.extend(selector.file());
    let extras = Extras {
        states: whole.is_some_and(|whole| whole.states),
        sides: setup.spectrometer.is_some(),
    };
    let mut recorder = Recorder::new(out, (*format, extras), folder.files().chain(&inputs))?;
    recorder.reserve_for(*shard)?;
    let mut conditions = setup.conditions(folder, card.as_ref());
    conditions.gain = gain_file.map(|file| file.display().to_string());

    let run = Run { options, whole, setup: &setup, events: &events, card: card.as_ref(), progress };
    let (mut report, unused_pixels) = match &setup.spectrometer {
        Some(spectrometer) => (run.in_straws(spectrometer, conditions, &mut recorder)?, 0),
        None => run.in_pixels(&gain, conditions, &mut recorder)?,
    };
    // Without the warning, which is for `merge` to give with the sum.
    let part = shard.map(|shard| (shard, Box::new(report.clone())));
    warn_of_unused(unused_pixels, &mut report, progress);
    let part = part.map(|(shard, report)| {
        let job = job(options, whole, folder, &report.conditions);
        job.map(|job| (shard, job, Work::Tracks { tables: *format, report, unused_pixels }))
    });
    recorder.finish(report, part.transpose()?, progress)
}

pub(crate) fn warn_of_unused(pixels: u64, report: &mut TrackReport, progress: &dyn Progress) {
    if pixels > 0 {
        let warning = format!(
            "the automaton did not use {pixels} pixel hits, since they lie on layers that the tuning has not"
        );
        progress.warn(&warning);
        report.conditions.warnings.push(warning);
    }
}

/// What either finder works with.
struct Run<'a> {
    options: &'a Options,
    whole: Option<&'a reconstruct::Options>,
    setup: &'a Setup<'a>,
    events: &'a Events<'a>,
    card: Option<&'a Target>,
    progress: &'a dyn Progress,
}

impl Run<'_> {
    /// With the number of pixel hits that were not used.
    fn in_pixels(
        self,
        gain: &Gain,
        mut conditions: Conditions,
        recorder: &mut Recorder,
    ) -> Result<(TrackReport, u64)> {
        let Self {
            options: Options { tuning, selector, wanted, .. },
            whole,
            setup,
            events,
            card,
            progress,
        } = self;
        let (folder, geometry) = (&events.folder, &setup.geometry);
        let finding = setup.finding(
            (tuning.as_deref(), wanted, selector),
            Some(events),
            &mut conditions,
            progress,
        )?;
        let fitter = finding.fitting.fitter(setup);
        let (mut engine, matching) = match whole {
            Some(whole) => {
                let card = card.map(|card| (card, whole.kernel, BATCH));
                (Engine::whole((setup, &finding), gain, card)?, Matching::Tracks)
            }
            None => {
                (Engine::Pixels(Automaton::new(card, &finding, BATCH)?, fitter), Matching::Seeds)
            }
        };

        let (mut report, mut pixels) = (TrackReport::new(conditions, matching), 0);
        for batch in events.batches(folder.has_truth(), progress) {
            let batch = batch?;
            let events = Vec::from_iter(batch.iter().map(|read| &read.event));
            for (read, made) in batch.iter().zip(engine.run(folder, &events)?) {
                recorder.add((setup, &fitter), read, (&made, 0..), (&mut report, progress))?;
                if setup.is_off_beam(&finding.physics, &made.tracks) {
                    report.count_off_beam();
                }
                pixels +=
                    read.event.hits.iter().filter(|hit| geometry.is_pixel(hit)).count() as u64;
            }
        }
        let unused = pixels.saturating_sub(report.counted("pixel_hits"));
        Ok((report, unused))
    }

    fn in_straws(
        self,
        spectrometer: &Spectrometer,
        mut conditions: Conditions,
        recorder: &mut Recorder,
    ) -> Result<TrackReport> {
        let Self {
            options: Options { tuning, selector, wanted, .. },
            whole,
            setup,
            events,
            card,
            progress,
        } = self;
        let straws = Straws::with_options(
            setup,
            (tuning.is_some(), wanted, selector),
            conditions.gain.is_some(),
        )?;
        let mut card = card
            .map(|card| straws.on_card(card, whole.map(|whole| whole.kernel), 1))
            .transpose()?;
        conditions.tuning = "derived from the detector's description".into();

        let (folder, mut report) =
            (&events.folder, TrackReport::of_spectrometer(conditions, spectrometer));
        for batch in events.batches(folder.has_truth(), progress) {
            let mut batch = batch?;
            let packed =
                straws.pack(folder.path().display(), batch.iter().map(|read| &read.event))?;
            let mut events = Vec::from_iter(batch.iter_mut().map(|read| &mut read.event));
            let all = straws.run(&packed, &mut events, card.as_mut())?;
            for (read, tracks) in batch.iter().zip(all.tracks) {
                let mut made = Reconstruction::default();
                made.tracks = tracks;
                recorder.add(
                    (setup, &straws.fitter()),
                    read,
                    (&made, 0..),
                    (&mut report, progress),
                )?;
            }
            report.count(all.counts);
            report.time(all.seconds);
        }
        Ok(report)
    }
}

/// All that shapes the tracks. The events are known by their files' names and sizes, since no shard reads them all.
fn job(
    Options { apparatus, tuning, wanted, format, .. }: &Options,
    whole: Option<&reconstruct::Options>,
    folder: &Folder,
    Conditions { selector, gain, device, .. }: &Conditions,
) -> Result<Job> {
    let sized = |file| (Path::file_name(file), file.metadata().map(|own| own.len()).ok());
    let selector = selector.values().map(sha256_of).collect::<gainsmith_files::Result<Vec<_>>>()?;
    Ok(Job::new(if whole.is_some() { "reconstruct" } else { "find" })
        .with("events", Vec::from_iter(folder.files().map(PathBuf::as_path).map(sized)))
        .with("detector or field", apparatus.identity()?)
        .with("tuning", (tuning.as_deref().map(tuning_file).map(sha256_of).transpose()?, wanted))
        .with("selector", selector)
        .with("gain", gain.as_ref().map(sha256_of).transpose()?)
        .with("device or kernel", (device, whole.map(|whole| whole.kernel)))
        .with("tables to write", (format, whole.map(|whole| whole.states))))
}
