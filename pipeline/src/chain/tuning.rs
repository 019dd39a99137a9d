//! The tuning of a job: read from a file, or derived on the spot.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gainsmith_events::{BeamSpot, Folder};
use gainsmith_files::{Source, Validate, advice};
use gainsmith_kernels::chain;
use gainsmith_reco::tables::Tables;
use gainsmith_reco::{HitFitter, LayerMaterial, Physics, Selector, Site, Tuning, follow};
use gainsmith_report::tracks::Conditions;
use gainsmith_surrogate::classifier::ClassifierFile;

use super::{Events, Setup};
use crate::{Error, Progress, Result, Silent};

pub(crate) const TUNING_FILE: &str = "tuning.toml";
/// A survey of which volumes have pixels reads at most so many events, or hits.
const SURVEY: (usize, usize) = (200, 50_000);

/// The tracks that a user wants found. What is `None` is left to the tuning, the events or the default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Wanted {
    /// The least pT, GeV.
    pub min_pt: Option<f64>,
    /// How far from the beam they may pass, mm.
    pub max_d0: Option<f64>,
    /// The beam spot's standard deviations across the beam and along it, mm.
    pub beam_size: Option<[f64; 2]>,
    /// Its centre, mm.
    pub beam_centre: Option<[f64; 3]>,
}

/// Which networks help the automaton's cuts.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Selection {
    /// Those of the tuning's selector, if it has one.
    #[default]
    Tuned,
    /// None.
    Cuts,
    /// The classifier in this file, in place of the tuning's at its site.
    Model(PathBuf),
}

/// What the fit from hits needs, on the CPU and on a card.
#[derive(Clone)]
pub(crate) struct Fitting {
    pub material: LayerMaterial,
    pub following: follow::Tables,
    ids: Vec<u64>,
}

/// What the whole chain needs.
#[derive(Clone)]
pub(crate) struct Finding {
    pub automaton: Tables,
    pub fitting: Fitting,
    pub physics: Physics,
}

impl Selection {
    /// No output may replace it.
    pub(crate) fn file(&self) -> Option<PathBuf> {
        if let Self::Model(file) = self { Some(file.clone()) } else { None }
    }
}

impl Fitting {
    fn new(tuning: &Tuning, Setup { geometry, field, .. }: &Setup) -> Self {
        let following = tuning.follow_tables(geometry, field);
        let ids = (0..following.settings.modules).map(|module| geometry.id_of(module)).collect();
        Self { material: tuning.material(geometry), following, ids }
    }

    /// For pions.
    pub fn fitter<'a>(&'a self, setup: &'a Setup) -> HitFitter<'a> {
        HitFitter::new(&setup.geometry, &setup.field, &self.material, HitFitter::PION_MASS)
    }

    pub fn tables(&self) -> chain::Tables<'_> {
        chain::Tables { ids: &self.ids, automaton: None, following: &self.following }
    }
}

impl Finding {
    pub fn tables(&self) -> chain::Tables<'_> {
        chain::Tables { automaton: Some(&self.automaton), ..self.fitting.tables() }
    }
}

impl Wanted {
    pub(crate) fn over(&self, mut physics: Physics) -> Result<Physics> {
        let BeamSpot { centre, width, length, .. } = &mut physics.beam_spot;
        [*width, *length] = self.beam_size.unwrap_or([*width, *length]);
        *centre = self.beam_centre.unwrap_or(*centre);
        physics.min_pt = self.min_pt.unwrap_or(physics.min_pt);
        physics.max_d0 = self.max_d0.unwrap_or(physics.max_d0);
        Ok(physics.validate().map(|()| physics)?)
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

impl Setup<'_> {
    /// It notes the tuning among the conditions. Without one, the events tell which volumes have pixels.
    pub fn finding(
        &self,
        (path, wanted, selection): (Option<&Path>, &Wanted, &Selection),
        events: Option<&Events>,
        conditions: &mut Conditions,
        progress: &dyn Progress,
    ) -> Result<Finding> {
        let data = events.map_or(&*self.apparatus.detector, |events| events.folder.path());
        let (mut tuner, stated) = (self.tuner(data)?, self.read_tuning(path, conditions)?);
        if let Some(why) = self.unused_straws() {
            let warning = format!(
                "{}: {why}. Its tracks are found from its pixels",
                self.apparatus.detector.display()
            );
            progress.warn(&warning);
            conditions.warnings.push(warning);
        }
        let tuned = stated
            .iter()
            .filter(|_| *selection != Selection::Cuts)
            .flat_map(|own| own.selector.clone());
        let (mut selector, mut files) = (Selector::default(), BTreeMap::new());
        for file in tuned.chain(selection.file()) {
            files.insert(
                insert_classifier(&mut selector, &file)?.name(),
                file.display().to_string(),
            );
        }
        conditions.selector = files;
        let physics = wanted.over(stated.as_ref().map(Tuning::physics).unwrap_or_default())?;
        let finding = |tuning: &Tuning| {
            let mut automaton = tuning.tables(&self.geometry)?;
            automaton.selector.clone_from(&selector);
            Some(Finding { automaton, fitting: Fitting::new(tuning, self), physics })
        };
        if let Some((whole, path)) = stated.as_ref().and_then(finding).zip(path) {
            if Some(physics) != stated.as_ref().map(Tuning::physics) {
                let cause = "it was made for another pT, d0 or beam spot: tune again for these";
                return Err(Error::unsuitable(path.display(), cause));
            }
            return Ok(whole);
        }

        progress.note("tuning on a simulation of the detector");
        let mut hits = 0;
        let first = events
            .into_iter()
            .flat_map(|all| all.folder.numbers().map(|number| all.event(number, &Silent)));
        for event in first.take(SURVEY.0) {
            let event = event?;
            tuner.survey(&event);
            hits += event.hits.len();
            if tuner.has_seen_all() || hits > SURVEY.1 {
                break;
            }
        }
        let tuning = match &stated {
            Some(stated) => tuner.complete(stated, physics),
            None => tuner.from_description(physics),
        };
        let tuning = tuning.map_err(|why| self.unsuitable(why, data))?;
        if stated.is_none() && !tuner.has_passive_material() {
            self.warn_of_material(conditions, progress);
        }
        Ok(finding(&tuning).expect("a derived tuning has an automaton"))
    }

    /// For the fit alone.
    pub fn fitting(
        &self,
        path: Option<&Path>,
        folder: &Folder,
        conditions: &mut Conditions,
        progress: &dyn Progress,
    ) -> Result<Fitting> {
        let (tuner, stated) = (self.tuner(folder.path())?, self.read_tuning(path, conditions)?);
        if stated.is_none() && !tuner.has_passive_material() {
            self.warn_of_material(conditions, progress);
        }
        Ok(Fitting::new(&stated.unwrap_or_else(|| tuner.material()), self))
    }

    fn read_tuning(
        &self,
        path: Option<&Path>,
        conditions: &mut Conditions,
    ) -> Result<Option<Tuning>> {
        let file = path.map(tuning_file);
        conditions.tuning = match &file {
            Some(file) => file.display().to_string(),
            None => "derived from the detector's description".into(),
        };
        Ok(file
            .map(|file| Tuning::read(Source::open(file)?, &self.geometry, &self.field))
            .transpose()?)
    }

    fn warn_of_material(&self, conditions: &mut Conditions, progress: &dyn Progress) {
        let fault = format!(
            "{} has no material but its sensors, so the fit's errors are too small if the real detector has more",
            self.apparatus.detector.display()
        );
        progress.warn(&format!("{fault}: {}", advice::GIVE_TUNING));
        conditions.warnings.push(fault);
    }
}
