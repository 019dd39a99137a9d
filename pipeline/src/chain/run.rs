//! One pass over a folder of events, which `find` and `reconstruct` drive with different engines.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use gainsmith_device::Device;
use gainsmith_events::{Acceptance, Matching, Spectrometer};
use gainsmith_files::columnar::TableFormat;
use gainsmith_files::{Validate, sha256_of};
use gainsmith_kernels::Target;
use gainsmith_kernels::fit::Kernel;
use gainsmith_physics::ParticleKind;
use gainsmith_reco::Reconstruction;
use gainsmith_report::tracks::{Conditions, TrackReport};

use super::{
    ChainTables, Engine, Events, Extras, FinderOptions, LoadedSetup, Recorder, Selection, Setup,
    Straws, TrackFiles, Wanted, in_order,
};
use crate::device::Opening;
use crate::progress::Steps;
use crate::shard::{Job, Work};
use crate::{Error, Progress, Result, Shard};

/// Each event adds about a megabyte to the report.
const MOST_SHOWN: usize = 20;

/// The events in which tracks are to be found, and the folder that they go to.
#[derive(Clone, Debug)]
pub struct Options {
    /// A folder of events, with or without truth.
    pub data: PathBuf,
    /// The detector and the field that the events were recorded in.
    pub setup: Setup,
    /// A `tuning.toml` or its folder. Without one, a tuning is derived from the setup and the first events.
    pub tuning: Option<PathBuf>,
    /// Which networks help the automaton's cuts.
    pub selector: Selection,
    /// The tracks to find.
    pub wanted: Wanted,
    /// The cuts that define the efficiencies, where the events have truth.
    pub acceptance: Acceptance,
    /// Where the tracks are found. The last fit of `find` is always the CPU's.
    pub device: Device,
    /// The folder for `track_hits.csv`, `tracks.csv`, `metrics.json` and `report.html`.
    pub out: PathBuf,
    /// The format of the tables.
    pub format: TableFormat,
    /// Whether to write the tracks in ColliderML's layout too, as `colliderml_tracks.parquet`.
    pub colliderml: bool,
    /// The numbers of the events that the report draws. Without any, it draws the first.
    pub show: Vec<u64>,
    /// The part of the events to take. With one, `out` is an input of [`merge`](crate::merge::merge).
    pub shard: Option<Shard>,
}

impl Options {
    /// With every other option at its default.
    pub fn new(data: impl Into<PathBuf>, setup: Setup, out: impl Into<PathBuf>) -> Self {
        Self {
            data: data.into(),
            setup,
            tuning: None,
            selector: Selection::default(),
            wanted: Wanted::default(),
            acceptance: Acceptance::default(),
            device: Device::Cpu,
            out: out.into(),
            format: TableFormat::Csv,
            colliderml: false,
            show: Vec::new(),
            shard: None,
        }
    }
}

/// The settings of the fit that gives the tracks their final parameters.
#[derive(Clone, Debug, Default)]
pub struct LastFit {
    /// The source of the gain: a model or, on a GPU, an exported header. By default the gain is exact.
    pub gain: Option<PathBuf>,
    /// The code that runs on a GPU.
    pub kernel: Kernel,
    /// Whether to write `track_states.csv`, with each hit's smoothed state and unbiased residual.
    pub states: bool,
}

impl LastFit {
    /// Fails unless this fit can take the particle. `None` stands for the fit of seeds.
    pub(crate) fn check(fit: Option<&Self>, particle: ParticleKind) -> Result<()> {
        let lacking = match fit {
            None => "are fitted only as whole tracks, so reconstruct them",
            Some(Self { gain: Some(_), .. }) => {
                "have a fit of their own, which takes no other gain"
            }
            Some(Self { states: true, .. }) => {
                "have no smoothed states, since the smoother knows no bremsstrahlung"
            }
            Some(fit) if fit.kernel != Kernel::Tuned => {
                "have a fit of their own, which takes no other kernel"
            }
            Some(_) => return Ok(()),
        };
        if particle.radiates() {
            Err(Error::options(format!("electrons {lacking}")))
        } else {
            Ok(())
        }
    }
}

/// A pass whose inputs are open and whose outputs are reserved.
pub(crate) struct Run<'a> {
    options: &'a Options,
    /// The last fit, or `None` if only seeds are found.
    last_fit: Option<&'a LastFit>,
    setup: &'a LoadedSetup<'a>,
    finder: FinderOptions,
    events: Events<'a>,
    pub gpu: Option<Target>,
    files: TrackFiles,
    conditions: Conditions,
    progress: &'a dyn Progress,
}

impl<'a> Run<'a> {
    pub fn new(
        options: &'a Options,
        last_fit: Option<&'a LastFit>,
        setup: &'a LoadedSetup,
        opening: Opening,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let Options { data, tuning, selector, wanted, out, format, shard, .. } = options;
        let finder =
            FinderOptions { tuning: tuning.clone(), selector: selector.clone(), wanted: *wanted };
        let mut events = Events::open(data, setup)?;
        events.shard = shard.unwrap_or(Shard::WHOLE);
        if events.shard.count() as usize > events.folder.numbers().len() {
            let cause = format!("has fewer events than the {} shards", events.shard.count());
            return Err(Error::unsuitable(data.display(), cause));
        }
        if options.show.len() > MOST_SHOWN {
            return Err(Error::options(format!("a report shows at most {MOST_SHOWN} events")));
        }
        if let Some(number) = options
            .show
            .iter()
            .find(|&&shown| events.folder.numbers().all(|number| number != shown))
        {
            return Err(Error::unsuitable(
                data.display(),
                format!("has no event {number} to show"),
            ));
        }
        LastFit::check(last_fit, wanted.particle)?;
        options.acceptance.validate()?;
        events.read_ahead(|| opening.is_under_way());
        let gpu = opening.finish(progress)?.map(Target::Gpu);
        let LastFit { gain, states, .. } = last_fit.cloned().unwrap_or_default();
        let mut conditions = setup.conditions(&events.folder, gpu.as_ref());
        (conditions.acceptance, conditions.shown_events) =
            (options.acceptance, options.show.clone());
        conditions.gain = gain.as_ref().map(|file| file.display().to_string());

        let mut inputs = setup.spec.files();
        inputs.extend(finder.files().chain(gain));
        let extras = Extras {
            states,
            sides: setup.spectrometer.is_some(),
            electrons: wanted.particle.radiates(),
            vertices: wanted.vertices,
            passes: last_fit.is_some() && setup.spectrometer.is_none(),
            colliderml: options.colliderml,
        };
        let files = TrackFiles::new(out, *format, extras, events.folder.files().chain(&inputs))?;
        files.reserve_for(*shard)?;
        Ok(Self { options, last_fit, setup, finder, events, gpu, files, conditions, progress })
    }

    /// Reads or derives the tuning of a tracker of pixels.
    pub fn tables(&mut self) -> Result<ChainTables<'a>> {
        let Self { setup, finder, events, conditions, progress, .. } = self;
        match self.last_fit {
            Some(_) => setup.chain_tables(finder, Some(events), conditions, *progress),
            None => setup.seeding_tables(finder, events, conditions, *progress),
        }
    }

    pub fn in_pixels(
        mut self,
        tables: &ChainTables,
        engine: Engine,
        matching: Matching,
    ) -> Result<TrackReport> {
        let (setup, progress, events) = (self.setup, self.progress, &self.events);
        let report = TrackReport::new(self.conditions.clone(), matching);
        let mut recorder =
            Recorder::new(&mut self.files, (setup, tables.fit.fitter()), report, progress);
        let (renderer, numbers) = (recorder.renderer.clone(), events.numbers());
        let is_on_gpu = matches!(engine, Engine::Gpu(_));
        let engines =
            Vec::from_iter(engine.for_workers(numbers.len())?.into_iter().map(Mutex::new));
        let work = |worker: usize, &number: &u64| {
            let (read, made) =
                Engine::load_and_run(&engines[worker % engines.len()], is_on_gpu, events, number)?;
            let mut rendered = renderer.render(&read, &made, 0.., number == numbers[0]);
            if setup.is_off_beam(&tables.physics, &made.tracks) {
                rendered.report.count_off_beam();
            }
            let pixels = read.event.hits.iter().filter(|hit| setup.geometry.is_pixel(hit));
            let pixels =
                pixels.filter(|hit| !tables.fit.ckf.conditions.is_noisy(hit.module)).count();
            Ok((read.warnings, rendered, pixels))
        };
        let (steps, mut pixels) = (Steps::begin(progress, numbers.len() as u64), 0);
        in_order(&numbers, work, |(warnings, rendered, more)| {
            steps.reach(recorder.report.events() as u64);
            events.warn_of(&warnings, progress);
            pixels += more;
            recorder.add(rendered)
        })?;
        drop(steps);
        let report = recorder.report;
        let unused = (pixels as u64).saturating_sub(report.counted("pixel_hits"));
        self.finish(report, unused)
    }

    /// In a forward spectrometer the seeds are whole tracks already, so both jobs do the same.
    pub fn in_straws(mut self, spectrometer: &Spectrometer) -> Result<TrackReport> {
        let (setup, progress, folder) = (self.setup, self.progress, &self.events.folder);
        let straws = Straws::with_options(setup, &self.finder, self.conditions.gain.is_some())?;
        let kernel = self.last_fit.map(|fit| fit.kernel);
        let mut gpu = self.gpu.as_ref().map(|gpu| straws.on_gpu(gpu, kernel, 1)).transpose()?;
        self.conditions.tuning = "derived from the detector's description".into();
        let report = TrackReport::of_spectrometer(self.conditions.clone(), spectrometer);
        let fitter = straws.fitter();
        let mut recorder = Recorder::new(&mut self.files, (setup, fitter), report, progress);
        for batch in self.events.batches(folder.has_truth(), progress) {
            let mut batch = batch?;
            let packed =
                straws.pack(folder.path().display(), batch.iter().map(|read| &read.event))?;
            let mut events = Vec::from_iter(batch.iter_mut().map(|read| &mut read.event));
            let all = straws.run(&packed, &mut events, gpu.as_mut())?;
            for (read, tracks) in batch.iter().zip(all.tracks) {
                recorder.render_and_add(
                    read,
                    &Reconstruction { tracks, ..Default::default() },
                    0..,
                )?;
            }
            recorder.report.count(all.counts);
            recorder.report.time(all.seconds);
        }
        let report = recorder.report;
        self.finish(report, 0)
    }

    fn finish(self, mut report: TrackReport, unused_pixels: u64) -> Result<TrackReport> {
        // A shard's record lacks the warning, which is for `merge` to give with the sum.
        let part = self.options.shard.map(|shard| {
            let (tables, report) = (self.options.format, report.clone().into());
            let work = Work::Tracks { tables, report, unused_pixels };
            self.job().map(|job| (shard, job, work))
        });
        warn_of_unused(unused_pixels, &mut report, self.progress);
        self.files.finish(report, part.transpose()?, self.progress)
    }

    /// Digests all that shapes the tracks. The events count by their files' names and sizes, since no shard reads them
    /// all.
    fn job(&self) -> Result<Job> {
        let Options { setup, wanted, format, colliderml, show, .. } = self.options;
        let (Conditions { selector, gain, device, .. }, fit) = (&self.conditions, self.last_fit);
        let network =
            self.conditions.electron_network.iter().filter(|file| Path::new(file).is_file());
        let sized = |file| (Path::file_name(file), file.metadata().map(|file| file.len()).ok());
        let selector = selector
            .values()
            .chain(network)
            .map(sha256_of)
            .collect::<gainsmith_files::Result<Vec<_>>>()?;
        let events = Vec::from_iter(self.events.folder.files().map(PathBuf::as_path).map(sized));
        Ok(Job::new(if fit.is_some() { "reconstruct" } else { "find" })
            .with("events", events)
            .with("detector or field", setup.identity()?)
            .with("tuning", (self.finder.tuning_file().map(sha256_of).transpose()?, wanted))
            .with("cuts of the score", self.options.acceptance)
            .with("selector", selector)
            .with("gain", gain.as_ref().map(sha256_of).transpose()?)
            .with("device or kernel", (device, fit.map(|fit| fit.kernel)))
            .with("tables to write", (format, colliderml, fit.map(|fit| fit.states)))
            .with("events to show", show))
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
