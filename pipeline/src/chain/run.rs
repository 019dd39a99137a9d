//! One pass over a folder of events, which `find` and `reconstruct` each drive with an engine of their own.

use std::path::{Path, PathBuf};

use gainsmith_device::Device;
use gainsmith_events::{Matching, Spectrometer};
use gainsmith_files::columnar::TableFormat;
use gainsmith_files::sha256_of;
use gainsmith_kernels::Target;
use gainsmith_kernels::fit::Kernel;
use gainsmith_reco::Reconstruction;
use gainsmith_report::tracks::{Conditions, TrackReport};

use super::{
    Engine, Events, Extras, Finding, LoadedSetup, Recorder, Selection, Setup, Straws, Wanted,
    tuning_file,
};
use crate::shard::{Job, Work};
use crate::{Error, Progress, Result, Shard, device};

/// The events in which tracks are to be found, and the folder that they go to.
#[derive(Clone, Debug)]
pub struct Options {
    /// A folder of events, with or without truth.
    pub data: PathBuf,
    /// What they were recorded in.
    pub setup: Setup,
    /// A `tuning.toml` or its folder. Without one, it is derived from the apparatus and the first events.
    pub tuning: Option<PathBuf>,
    /// Which networks help the automaton's cuts.
    pub selector: Selection,
    /// The tracks to find.
    pub wanted: Wanted,
    /// Where the tracks are found. The last fit of `find` is always the CPU's.
    pub device: Device,
    /// The folder for `track_hits.csv`, `tracks.csv`, `metrics.json` and `report.html`.
    pub out: PathBuf,
    /// The format of the tables.
    pub format: TableFormat,
    /// With this, only its events are taken, and `out` is a part for [`merge`](crate::merge::merge).
    pub shard: Option<Shard>,
}

impl Options {
    /// With every other option at its default.
    pub fn new(data: impl Into<PathBuf>, setup: Setup, out: impl Into<PathBuf>) -> Self {
        let (data, out) = (data.into(), out.into());
        Self {
            data,
            setup,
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

/// The last fit of the whole chain.
#[derive(Clone, Debug, Default)]
pub struct LastFit {
    /// A model or, on a GPU, an exported header. By default the gain is exact.
    pub gain: Option<PathBuf>,
    /// The code that runs on a GPU.
    pub kernel: Kernel,
    /// Whether to write `track_states.csv`, with each hit's smoothed state and unbiased residual.
    pub states: bool,
}

/// A pass whose inputs are open and whose outputs are reserved.
pub(crate) struct Run<'a> {
    options: &'a Options,
    /// It is `None` if only seeds are found.
    last_fit: Option<&'a LastFit>,
    loaded: &'a LoadedSetup<'a>,
    events: Events<'a>,
    pub gpu: Option<Target>,
    recorder: Recorder,
    conditions: Conditions,
    progress: &'a dyn Progress,
}

impl<'a> Run<'a> {
    pub fn new(
        options: &'a Options,
        last_fit: Option<&'a LastFit>,
        loaded: &'a LoadedSetup,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let Options { data, setup, tuning, selector, device, out, format, shard, .. } = options;
        let mut events = Events::open(data, loaded)?;
        events.shard = shard.unwrap_or(Shard::WHOLE);
        if events.shard.count() as usize > events.folder.numbers().len() {
            let cause = format!("has fewer events than the {} shards", events.shard.count());
            return Err(Error::unsuitable(data.display(), cause));
        }
        let gpu = device::gpu(*device, progress)?.map(Target::Gpu);
        let LastFit { gain, states, .. } = last_fit.cloned().unwrap_or_default();
        let mut conditions = loaded.conditions(&events.folder, gpu.as_ref());
        conditions.gain = gain.as_ref().map(|file| file.display().to_string());

        let mut inputs = setup.files();
        inputs.extend(
            [tuning.as_deref().map(tuning_file), gain, selector.file()].into_iter().flatten(),
        );
        let extras = Extras { states, sides: loaded.spectrometer.is_some() };
        let recorder = Recorder::new(out, (*format, extras), events.folder.files().chain(&inputs))?;
        recorder.reserve_for(*shard)?;
        Ok(Self { options, last_fit, loaded, events, gpu, recorder, conditions, progress })
    }

    /// Reads or derives the tuning of a tracker of pixels.
    pub fn finding(&mut self) -> Result<Finding> {
        let Options { tuning, selector, wanted, .. } = self.options;
        let asked = (tuning.as_deref(), wanted, selector);
        self.loaded.finding(asked, Some(&self.events), &mut self.conditions, self.progress)
    }

    pub fn in_pixels(
        mut self,
        finding: &Finding,
        mut engine: Engine,
        matching: Matching,
    ) -> Result<TrackReport> {
        let (loaded, progress, folder) = (self.loaded, self.progress, &self.events.folder);
        let fitter = finding.fitting.fitter(loaded);
        let (mut report, mut pixels) = (TrackReport::new(self.conditions.clone(), matching), 0);
        for batch in self.events.batches(folder.has_truth(), progress) {
            let batch = batch?;
            let events = Vec::from_iter(batch.iter().map(|read| &read.event));
            for (read, made) in batch.iter().zip(engine.run(folder, &events)?) {
                self.recorder.add(
                    (loaded, &fitter),
                    read,
                    (&made, 0..),
                    (&mut report, progress),
                )?;
                if loaded.is_off_beam(&finding.physics, &made.tracks) {
                    report.count_off_beam();
                }
                pixels += read.event.hits.iter().filter(|hit| loaded.geometry.is_pixel(hit)).count()
                    as u64;
            }
        }
        let unused = pixels.saturating_sub(report.counted("pixel_hits"));
        self.finish(report, unused)
    }

    /// In a forward spectrometer the seeds are whole tracks already, so both jobs do the same.
    pub fn in_straws(mut self, spectrometer: &Spectrometer) -> Result<TrackReport> {
        let (loaded, progress, folder) = (self.loaded, self.progress, &self.events.folder);
        let Options { tuning, selector, wanted, .. } = self.options;
        let straws = Straws::with_options(
            loaded,
            (tuning.is_some(), wanted, selector),
            self.conditions.gain.is_some(),
        )?;
        let kernel = self.last_fit.map(|fit| fit.kernel);
        let mut gpu = self.gpu.as_ref().map(|gpu| straws.on_gpu(gpu, kernel, 1)).transpose()?;
        self.conditions.tuning = "derived from the detector's description".into();
        let mut report = TrackReport::of_spectrometer(self.conditions.clone(), spectrometer);
        for batch in self.events.batches(folder.has_truth(), progress) {
            let mut batch = batch?;
            let packed =
                straws.pack(folder.path().display(), batch.iter().map(|read| &read.event))?;
            let mut events = Vec::from_iter(batch.iter_mut().map(|read| &mut read.event));
            let all = straws.run(&packed, &mut events, gpu.as_mut())?;
            for (read, tracks) in batch.iter().zip(all.tracks) {
                let made = Reconstruction { tracks, ..Default::default() };
                self.recorder.add(
                    (loaded, &straws.fitter()),
                    read,
                    (&made, 0..),
                    (&mut report, progress),
                )?;
            }
            report.count(all.counts);
            report.time(all.seconds);
        }
        self.finish(report, 0)
    }

    fn finish(self, mut report: TrackReport, unused_pixels: u64) -> Result<TrackReport> {
        // A shard's record lacks the warning, which is for `merge` to give with the sum.
        let part = self.options.shard.map(|shard| {
            let work = Work::Tracks {
                tables: self.options.format,
                report: report.clone().into(),
                unused_pixels,
            };
            self.job().map(|job| (shard, job, work))
        });
        warn_of_unused(unused_pixels, &mut report, self.progress);
        self.recorder.finish(report, part.transpose()?, self.progress)
    }

    /// All that shapes the tracks. The events are known by their files' names and sizes, since no shard reads them all.
    fn job(&self) -> Result<Job> {
        let Options { setup, tuning, wanted, format, .. } = self.options;
        let (Conditions { selector, gain, device, .. }, fit) = (&self.conditions, self.last_fit);
        let sized = |file| (Path::file_name(file), file.metadata().map(|file| file.len()).ok());
        let selector =
            selector.values().map(sha256_of).collect::<gainsmith_files::Result<Vec<_>>>()?;
        Ok(Job::new(if fit.is_some() { "reconstruct" } else { "find" })
            .with(
                "events",
                Vec::from_iter(self.events.folder.files().map(PathBuf::as_path).map(sized)),
            )
            .with("detector or field", setup.identity()?)
            .with(
                "tuning",
                (tuning.as_deref().map(tuning_file).map(sha256_of).transpose()?, wanted),
            )
            .with("selector", selector)
            .with("gain", gain.as_ref().map(sha256_of).transpose()?)
            .with("device or kernel", (device, fit.map(|fit| fit.kernel)))
            .with("tables to write", (format, fit.map(|fit| fit.states))))
    }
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
