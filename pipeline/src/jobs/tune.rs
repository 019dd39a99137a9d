//! Derives the automaton's tables, the material, a network for electrons and, where events have truth, a selector.

use std::path::PathBuf;

use gainsmith_kernels::electron::standalone_header;
use gainsmith_reco::{Classifier, Physics, Sample, Selector, Site, Tuner, Tuning};
use gainsmith_report::tracks::Conditions;

use crate::chain::{
    ChainTables, Derivation, ElectronTrainer, Engine, EventData, Events, LoadedSetup,
    MATERIAL_HITS, SelectorTrainer, summaries,
};
use crate::gain::Gain;
use crate::outputs::{ELECTRON_FILES, SELECTOR_FILES, TUNING_FILE};
use crate::{
    Error, Matching, ParticleKind, Progress, Result, Score, Setup, Silent, TrackReport, Wanted,
    outputs,
};

/// What [`tune`] needs.
#[derive(Clone, Debug)]
pub struct Options {
    /// Folders of events. Their truth is used if they all have it.
    pub data: Vec<PathBuf>,
    /// The detector and the field that the events were recorded in.
    pub setup: Setup,
    /// The tracks to find. A beam spot that is not stated is measured.
    pub wanted: Wanted,
    /// Whether a selector is trained too.
    pub with_selector: bool,
    /// The folder for `tuning.toml` and its networks.
    pub out: PathBuf,
}

impl Options {
    /// With every other option at its default.
    pub fn new(data: Vec<PathBuf>, setup: Setup, out: impl Into<PathBuf>) -> Self {
        Self { data, setup, wanted: Wanted::default(), with_selector: true, out: out.into() }
    }
}

/// What a tuning was made from.
#[derive(Clone)]
pub struct Tuned {
    /// The `tuning.toml` that was written.
    pub file: PathBuf,
    /// The number of events that were read. Reading stops once there are enough.
    pub events: usize,
    /// The number of particles from near the beam or, without truth, the number of tracks.
    pub tracks: usize,
    /// The first pass's score on the events without its classifiers and with them, if it has any.
    pub selector: Option<[Score; 2]>,
    /// The names of the other sites that have a classifier, because it beat the cuts there.
    pub later_sites: Vec<&'static str>,
    /// The number of the events' electrons that the network for electrons learned from, if there is one.
    pub electrons: Option<usize>,
    /// The report of the first events, reconstructed with the new tuning. Its checks fail if the field or the detector
    /// is wrong.
    pub trial: TrackReport,
}

/// Writes `tuning.toml` and, if the events have enough true tracks, its selector.
pub fn tune(
    Options { data, setup, wanted, with_selector, out }: &Options,
    progress: &dyn Progress,
) -> Result<Tuned> {
    wanted.over(Physics::default())?;
    let (file, setup) = (out.join(TUNING_FILE), setup.load(progress)?);
    let folders = data.iter().map(|path| Events::open(path, &setup)).collect::<Result<Vec<_>>>()?;
    let first =
        &folders.first().ok_or_else(|| Error::options("there are no events to tune on"))?.folder;
    let written = outputs::tuning_folder(out, setup.spec.files())?;
    written.reserve(SELECTOR_FILES.into_iter().filter(|_| *with_selector).chain([TUNING_FILE]))?;
    let mut electrons = wanted.particle.radiates().then(ElectronTrainer::default);
    written.reserve(ELECTRON_FILES.into_iter().filter(|_| electrons.is_some()))?;
    let (mut tuner, mut conditions) = (setup.tuner(first.path())?, setup.conditions(first, None));
    let has_truth = folders.iter().all(|events| events.folder.has_truth());
    let first_events = Events::first_of(&folders, MATERIAL_HITS)?;
    let occupancy = &setup.occupancy(&folders, &first_events)?;
    let derivation =
        Derivation { setup: &setup, data: first.path(), events: &first_events, occupancy, wanted };
    let (mut tuning, sample, events) = if has_truth {
        from_truth(&derivation, &mut tuner, &folders, electrons.as_mut(), progress)?
    } else {
        progress.note("the events have no truth, so that their own tracks are tuned on, and there is no selector");
        let tuning = derivation.derive(&mut tuner, None, &mut conditions, progress)?;
        (tuning, Sample::default(), first_events.len())
    };
    setup.note_tuning(&tuning, &mut conditions);
    let trial = self_check(&ChainTables::new(&tuning, &setup), &folders, has_truth, conditions)?;
    let wants_selector = *with_selector && has_truth && !sample.usual_kind().radiates();
    let for_pions = tuning.clone().for_particle(ParticleKind::Pion);
    let trained = (wants_selector && trial.passed()).then(|| {
        let tables = ChainTables::new(&for_pions, &setup);
        SelectorTrainer { sample: &sample, tables, folder: out, progress }.train()
    });
    let (selector, scores) = trained.transpose()?.unzip();
    for (site, name) in Site::ALL.into_iter().zip(SELECTOR_FILES) {
        if let Some(classifier) = selector.as_ref().and_then(|selector| selector.at(site)) {
            tuning.selector.push(name.into());
            written.write(name, classifier.model().bytes())?;
        }
    }
    let trainer = electrons.filter(|_| trial.passed());
    let electrons = trainer.as_ref().map(ElectronTrainer::electrons);
    if let Some(trainer) = trainer {
        let [model, header] = ELECTRON_FILES;
        let network = trainer.train(&setup, &tuning, &first_events, progress)?;
        written.write(model, network.model().bytes())?;
        written.write(header, standalone_header(&network, None).text())?;
        tuning.electron = Some(model.into());
    }
    written.write(TUNING_FILE, tuning.to_string())?;
    outputs::commit(written, progress)?;
    let sites = || selector.iter().flat_map(Selector::classifiers).map(Classifier::site);
    let later_sites = sites().filter(|site| !site.is_in_first_pass()).map(Site::name).collect();
    let selector = scores.filter(|_| sites().any(Site::is_in_first_pass));
    let tracks = if has_truth { sample.tracks() } else { trial.tracks() };
    Ok(Tuned { file, events, tracks, selector, later_sites, electrons, trial })
}

/// Tunes on the truth. Returns the tuning, the sample that it was made from, and the number of events read.
fn from_truth(
    &Derivation { setup, data, events: first, occupancy, wanted }: &Derivation,
    tuner: &mut Tuner,
    folders: &[Events],
    mut electrons: Option<&mut ElectronTrainer>,
    progress: &dyn Progress,
) -> Result<(Tuning, Sample, usize)> {
    let (mut sample, mut events, mut has_enough) = (Sample::default(), 0, false);
    for batch in folders.iter().flat_map(|events| events.batches(true, progress)) {
        for EventData { event, truth, .. } in batch? {
            let truth = truth.expect("it was asked for")?;
            electrons.iter_mut().for_each(|trainer| trainer.add(setup, &event, &truth));
            if !has_enough {
                tuner.survey(&event);
                sample.add(&setup.geometry, event, truth);
            }
            events += 1;
        }
        // Electrons may be rare, so every event is searched for them.
        has_enough = sample.is_enough();
        if has_enough && electrons.is_none() {
            break;
        }
    }
    progress.note(&format!("tuning on {} particles", sample.tracks()));
    let physics =
        Physics { beam_spot: sample.beam_spot().unwrap_or_default(), ..Physics::default() };
    tuner.conditions = setup.known_conditions(None, occupancy);
    let tuning = tuner.from_events(wanted.over(physics)?, &sample);
    let mut tuning =
        tuning.map_err(|why| setup.unsuitable(why, data))?.for_particle(sample.usual_kind());
    setup.add_noisy(&mut tuning, occupancy, first);
    // The truth may cover only some of the layers, as TrackML's does. The found tracks show them all.
    let (tuning, _) = setup.calibrator().material(&tuning, first);
    Ok((tuning.for_particle(wanted.particle), sample, events))
}

/// Reconstructs the first events with the cuts alone.
fn self_check(
    tables: &ChainTables,
    folders: &[Events],
    has_truth: bool,
    conditions: Conditions,
) -> Result<TrackReport> {
    let LoadedSetup { geometry, field, .. } = tables.fit.setup;
    let mut engine = Engine::on_cpu(tables, &Gain::Exact);
    let (mut report, mut hits) = (TrackReport::new(conditions, Matching::Tracks), 0);
    for events in folders {
        for batch in events.batches(has_truth, &Silent) {
            for read in batch? {
                let tracks = engine.run(&events.folder, &[&read])?.remove(0).tracks;
                let EventData { event, truth, .. } = read;
                let (lists, truth) = (tracks.hits_in(&event), truth.transpose()?);
                let tracks = summaries(&lists, &tracks.rows);
                report.add((geometry, field), &event, &tracks, truth.as_ref());
                hits += event.hits.len();
                if hits >= MATERIAL_HITS {
                    return Ok(report);
                }
            }
        }
    }
    Ok(report)
}
