//! The tuning of a job: read from a file, or derived on the spot.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gainsmith_events::Event;
use gainsmith_files::Source;
use gainsmith_kernels::chain;
use gainsmith_reco::tables::Tables;
use gainsmith_reco::{HitFitter, LayerMaterial, Physics, Selector, Site, Tuner, Tuning, ckf};
use gainsmith_report::tracks::Conditions;
use gainsmith_surrogate::classifier::ClassifierFile;

use super::calibration::{BEAM_HITS, MATERIAL_HITS};
use super::wanted::{Selection, Wanted};
use super::{Events, LoadedSetup};
use crate::outputs::TUNING_FILE;
use crate::{Error, Progress, Result};

/// What the fit from hits needs, on the CPU and on a card.
#[derive(Clone)]
pub(crate) struct Fitting {
    pub material: LayerMaterial,
    pub following: ckf::Tables,
    ids: Vec<u64>,
}

/// What the whole chain needs.
#[derive(Clone)]
pub(crate) struct Finding {
    pub physics: Physics,
    pub automaton: Tables,
    pub fitting: Fitting,
}

impl Fitting {
    pub fn new(tuning: &Tuning, LoadedSetup { geometry, field, .. }: &LoadedSetup) -> Self {
        let following = tuning.follow_tables(geometry, field);
        let ids = (0..following.settings.modules).map(|module| geometry.id_of(module)).collect();
        Self { material: tuning.material(geometry), following, ids }
    }

    /// For pions.
    pub fn fitter<'a>(&'a self, loaded: &'a LoadedSetup) -> HitFitter<'a> {
        HitFitter::new(&loaded.geometry, &loaded.field, &self.material, HitFitter::PION_MASS)
    }

    pub fn tables(&self) -> chain::Tables<'_> {
        chain::Tables { ids: &self.ids, automaton: None, following: &self.following }
    }
}

impl Finding {
    /// With the cuts alone. The tuning must have an automaton.
    pub fn new(tuning: &Tuning, loaded: &LoadedSetup) -> Self {
        let automaton = tuning.tables(&loaded.geometry).expect("a whole tuning has an automaton");
        Self { physics: tuning.physics(), automaton, fitting: Fitting::new(tuning, loaded) }
    }

    pub fn tables(&self) -> chain::Tables<'_> {
        chain::Tables { automaton: Some(&self.automaton), ..self.fitting.tables() }
    }
}

/// The file that a user means by a file or a folder.
pub(crate) fn tuning_file(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(TUNING_FILE) } else { path.to_owned() }
}

/// Reads a classifier into its site.
pub(crate) fn insert_classifier(selector: &mut Selector, path: &Path) -> Result<Site> {
    selector.insert(ClassifierFile::read(path)?).ok_or_else(|| {
        let [triplets, ntuplets] = Site::ALL.map(|site| Vec::from_iter(site.features()).join(","));
        Error::unsuitable(
            path.display(),
            format!("it is no selector: its inputs must be {triplets} or {ntuplets}"),
        )
    })
}

impl LoadedSetup<'_> {
    /// It notes the tuning among the conditions. The first events tell where the beam is, and whatever
    /// else no tuning states.
    pub fn finding(
        &self,
        (path, wanted, selection): (Option<&Path>, &Wanted, &Selection),
        events: Option<&Events>,
        conditions: &mut Conditions,
        progress: &dyn Progress,
    ) -> Result<Finding> {
        let data = events.map_or(&*self.setup.detector, |events| events.folder.path());
        let (mut tuner, stated) = (self.tuner(data)?, self.read_tuning(path, conditions)?);
        if let Some(why) = self.unused_straws() {
            let warning = format!(
                "{}: {why}. Its tracks are found from its pixels",
                self.setup.detector.display()
            );
            progress.warn(&warning);
            conditions.warnings.push(warning);
        }
        let tuned = stated
            .iter()
            .filter(|_| *selection != Selection::Cuts)
            .flat_map(|tuning| tuning.selector.clone());
        let (mut selector, mut files) = (Selector::default(), BTreeMap::new());
        for file in tuned.chain(selection.file()) {
            files.insert(
                insert_classifier(&mut selector, &file)?.name(),
                file.display().to_string(),
            );
        }
        conditions.selector = files;
        let physics = wanted.over(stated.as_ref().map(Tuning::physics).unwrap_or_default())?;
        let hits = if stated.is_some() { BEAM_HITS } else { MATERIAL_HITS };
        let first = events.map(|events| events.first(hits)).transpose()?.unwrap_or_default();
        let tuning = match stated.as_ref().filter(|tuning| tuning.has_automaton()).zip(path) {
            Some((whole, path)) => {
                let made_for = whole.physics();
                if (made_for.min_pt, made_for.max_d0) != (physics.min_pt, physics.max_d0) {
                    let cause = "it was made for another pT or d0: tune again for these";
                    return Err(Error::unsuitable(path.display(), cause));
                }
                let whole = whole.with_beam_spot(physics.beam_spot, &self.geometry);
                whole.with_beam_spot(self.beam_spot(&whole, wanted, &first)?, &self.geometry)
            }
            None => {
                let derivation = Derivation { loaded: self, data, events: &first, wanted };
                derivation.derive(&mut tuner, stated.as_ref(), conditions, progress)?
            }
        };
        let mut finding = Finding::new(&tuning, self);
        finding.automaton.selector = selector;
        conditions.min_pt = Some(physics.min_pt);
        conditions.beam_spot = Some(finding.physics.beam_spot);
        Ok(finding)
    }

    pub fn read_tuning(
        &self,
        path: Option<&Path>,
        conditions: &mut Conditions,
    ) -> Result<Option<Tuning>> {
        let file = path.map(tuning_file);
        conditions.tuning = match &file {
            Some(file) => file.display().to_string(),
            None => "derived from the detector's description and the first events".into(),
        };
        Ok(file
            .map(|file| Tuning::read(Source::open(file)?, &self.geometry, &self.field))
            .transpose()?)
    }
}

/// What a tuning is derived from without truth.
pub(crate) struct Derivation<'a> {
    pub loaded: &'a LoadedSetup<'a>,
    /// What an error calls the events.
    pub data: &'a Path,
    /// There may be none.
    pub events: &'a [Event],
    pub wanted: &'a Wanted,
}

impl Derivation<'_> {
    /// The automaton is tuned on a simulation. The events show the beam spot, and the material unless that is `stated`.
    pub fn derive(
        &self,
        tuner: &mut Tuner,
        stated: Option<&Tuning>,
        conditions: &mut Conditions,
        progress: &dyn Progress,
    ) -> Result<Tuning> {
        let &Self { loaded, data, events, wanted } = self;
        progress.note("tuning on a simulation of the detector");
        events.iter().for_each(|event| tuner.survey(event));
        let material = stated.cloned().unwrap_or_else(|| tuner.material());
        let simulate = |physics| {
            tuner.complete(&material, physics).map_err(|why| loaded.unsuitable(why, data))
        };
        let mut physics = wanted.over(material.physics())?;
        let mut tuning = simulate(physics)?;

        let spot = loaded.beam_spot(&tuning, wanted, events)?;
        let assumed = std::mem::replace(&mut physics.beam_spot, spot);
        // A beam that has moved along z takes tracks through other pairs of layers.
        let is_elsewhere = (spot.centre[2], spot.length) != (assumed.centre[2], assumed.length);
        tuning = if is_elsewhere {
            simulate(physics)?
        } else {
            tuning.with_beam_spot(spot, &loaded.geometry)
        };
        if stated.is_none() {
            let measured =
                (!events.is_empty()).then(|| loaded.calibrator().material(&tuning, events));
            let (measured, thickness) = measured.unzip();
            loaded.note_material(tuner, thickness, conditions, progress);
            tuning = measured.unwrap_or(tuning);
        }
        Ok(tuning)
    }
}
