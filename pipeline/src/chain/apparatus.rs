//! The detector and the field that events were recorded in.

use std::path::{Path, PathBuf};

use gainsmith_events::{Folder, Geometry};
use gainsmith_files::{Validate, sha256_of};
use gainsmith_kernels::Target;
use gainsmith_reco::{Pitches, Tuner, Unsuitable};
use gainsmith_report::tracks::Conditions;
use gainsmith_tracking::Field;

use crate::progress::warn_of;
use crate::{Config, Error, FieldChoice, MapOptions, Progress, Result};

/// A detector in a field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Apparatus {
    /// `silicon`, `straws`, a `.toml` description, or a `detectors.csv`.
    pub detector: PathBuf,
    /// The magnetic field.
    pub field: FieldChoice,
    /// What the file of a map does not say.
    pub map: MapOptions,
    /// The sizes of cells that the detector does not state. Any other is learned from the listed measurements.
    pub pitches: Pitches,
    /// Whether the listed measurements are taken as they are, even where an event has cells.
    pub ignore_cells: bool,
    /// Its `generate` table has the sensors' resolutions and the solenoid.
    config: Config,
}

/// An apparatus, loaded.
pub(crate) struct Setup<'a> {
    pub apparatus: &'a Apparatus,
    pub geometry: Geometry,
    pub field: Field,
}

impl Apparatus {
    /// With the resolutions of the detector's description.
    pub fn new(detector: impl Into<PathBuf>, field: FieldChoice) -> Self {
        Self { detector: detector.into(), field, ..Self::of(Config::default()) }
    }

    /// That of a config's `generate` table, with its resolutions and its solenoid.
    pub fn of(config: Config) -> Self {
        let own = config.generate.clone();
        Self {
            detector: own.detector,
            field: own.field,
            map: own.map,
            pitches: Pitches::default(),
            ignore_cells: false,
            config,
        }
    }

    pub(crate) fn load(&self, progress: &dyn Progress) -> Result<Setup<'_>> {
        let recipe = self.config().generate;
        recipe.validate()?;
        let (field, warnings) = self.field.load_with(recipe.solenoid, &self.map)?;
        let detector = recipe.load_detector()?;
        warn_of(progress, warnings.iter().chain(&detector.warnings_in(&field)));
        let geometry = Geometry::new(detector)
            .map_err(|why| Error::unsuitable(self.detector.display(), why))?;
        Ok(Setup { apparatus: self, geometry, field })
    }

    /// No output may replace one.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        self.config().files()
    }

    /// All that it is, with the digests of its files in place of their names.
    pub(crate) fn identity(&self) -> Result<impl std::fmt::Debug> {
        let mut recipe = self.config().generate;
        for file in recipe.files_mut() {
            *file = sha256_of(&file)?.into();
        }
        Ok((recipe, &self.map, &self.pitches, self.ignore_cells))
    }

    pub(crate) fn config(&self) -> Config {
        let mut config = self.config.clone();
        (config.generate.detector, config.generate.field) =
            (self.detector.clone(), self.field.clone());
        config
    }
}

impl Setup<'_> {
    pub fn tuner(&self, data: &Path) -> Result<Tuner<'_>> {
        Tuner::new(&self.geometry, &self.field).map_err(|why| self.unsuitable(why, data))
    }

    /// Names what is at fault: the field, the events in `data`, or the detector.
    pub fn unsuitable(&self, why: Unsuitable, data: &Path) -> Error {
        match why {
            Unsuitable::WeakField(_) => Error::unsuitable(&self.apparatus.field, why),
            Unsuitable::TooFewTracks(_) => Error::unsuitable(data.display(), why),
            _ => Error::unsuitable(self.apparatus.detector.display(), why),
        }
    }

    /// Without a tuning. No card stands for the CPU.
    pub fn conditions(&self, folder: &Folder, card: Option<&Target>) -> Conditions {
        let (mut conditions, threads) = (Conditions::default(), rayon::current_num_threads());
        conditions.data = folder.path().display().to_string();
        conditions.detector = self.apparatus.detector.display().to_string();
        conditions.field = self.apparatus.field.to_string();
        (conditions.device, conditions.device_name) = match card {
            Some(card) => (card.kind(), card.description().to_owned()),
            None => ("cpu", format!("{threads} CPU thread{}", if threads == 1 { "" } else { "s" })),
        };
        conditions
    }
}
