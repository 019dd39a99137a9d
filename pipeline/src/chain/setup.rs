//! The detector and the field that events were recorded in.

use std::path::{Path, PathBuf};

use gainsmith_events::{Folder, Geometry, Spectrometer};
use gainsmith_files::{Validate, sha256_of};
use gainsmith_kernels::Target;
use gainsmith_physics::{Field, Vector3};
use gainsmith_reco::straws::Unfit;
use gainsmith_reco::{Pitches, Tuner, Unsuitable};
use gainsmith_report::tracks::Conditions;

use crate::progress::warn_of;
use crate::{Config, Error, FieldChoice, MapOptions, Progress, Result};

/// A detector lies within so many mm of the origin along each axis.
const WORLD: f64 = 1e5;
/// Where a forward track passes the beam is ill defined, and may be so many mm upstream of the origin.
const UPSTREAM: f64 = 2000.0;

/// A detector in a field.
#[derive(Clone, Debug)]
pub struct Setup {
    /// `silicon`, `straws`, `forward`, a `.toml` description, or a `detectors.csv`.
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
pub(crate) struct LoadedSetup<'a> {
    pub setup: &'a Setup,
    pub geometry: Geometry,
    pub field: Field,
    /// `None` unless the detector is a forward spectrometer.
    pub spectrometer: Option<Spectrometer>,
}

impl Setup {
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

    pub(crate) fn load(&self, progress: &dyn Progress) -> Result<LoadedSetup<'_>> {
        let geometry = self.geometry()?;
        let (mut field, mut warnings) =
            self.field.load(self.config.generate.solenoid, &self.map)?;
        let spectrometer = Spectrometer::of(&geometry);
        if let Some(padded) = spectrometer.as_ref().and_then(|own| padded(&field, own)) {
            field = padded;
            warnings.push(format!(
                "{}: the map does not cover all from the target to the last plane of straws, so the field outside it is taken as zero",
                self.field
            ).into());
        }
        warn_of(progress, &warnings);
        warn_of(progress, &geometry.detector().warnings_in(&field));
        Ok(LoadedSetup { setup: self, geometry, field, spectrometer })
    }

    pub(crate) fn geometry(&self) -> Result<Geometry> {
        let recipe = self.config().generate;
        recipe.validate()?;
        Geometry::new(recipe.load_detector()?)
            .map_err(|why| Error::unsuitable(self.detector.display(), why))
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

/// A dipole's map often covers little more than the magnet. `None` if the field needs no more.
fn padded(field: &Field, spectrometer: &Spectrometer) -> Option<Field> {
    let Field::Map(map) = field else { return None };
    let planes = spectrometer.planes().iter();
    let corners =
        planes.flat_map(|plane| [plane.reach, -plane.reach].map(|corner| corner.push(plane.z)));
    let is_short =
        corners.chain([Vector3::z() * -UPSTREAM]).any(|point| field.at(&point).is_none());
    is_short.then(|| map.padded_with_zeros(WORLD).map(Field::Map))?
}

impl LoadedSetup<'_> {
    pub fn tuner(&self, data: &Path) -> Result<Tuner<'_>> {
        if self.spectrometer.is_some() {
            let cause = "it is a forward spectrometer, and this job is for trackers of pixels: its own finder needs no \
                         tuning, and runs as `find`, `reconstruct` and `bench straws`";
            return Err(Error::unsuitable(self.setup.detector.display(), cause));
        }
        Tuner::new(&self.geometry, &self.field).map_err(|why| self.unsuitable(why, data))
    }

    /// Names what is at fault: the field, the events in `data`, or the detector.
    pub fn unsuitable(&self, why: Unsuitable, data: &Path) -> Error {
        let unfit = self.unused_straws().filter(|_| !matches!(why, Unsuitable::TooFewTracks(_)));
        if let Some(unfit) = unfit {
            return Error::unsuitable(
                self.setup.detector.display(),
                format!("{unfit}. As for pixels, {why}"),
            );
        }
        match why {
            Unsuitable::WeakField(_) => Error::unsuitable(&self.setup.field, why),
            Unsuitable::TooFewTracks(_) => Error::unsuitable(data.display(), why),
            _ => Error::unsuitable(self.setup.detector.display(), why),
        }
    }

    /// Why the straw finder does not take the detector, if that has straws and is no forward spectrometer.
    pub fn unused_straws(&self) -> Option<Unfit> {
        Some(Unfit::of(&self.geometry))
            .filter(|&why| self.spectrometer.is_none() && why != Unfit::NoStraws)
    }

    /// Without a tuning. No card stands for the CPU.
    pub fn conditions(&self, folder: &Folder, card: Option<&Target>) -> Conditions {
        let (mut conditions, threads) = (Conditions::default(), rayon::current_num_threads());
        conditions.data = folder.path().display().to_string();
        conditions.detector = self.setup.detector.display().to_string();
        conditions.field = self.setup.field.to_string();
        (conditions.device, conditions.device_name) = match card {
            Some(card) => (card.kind(), card.description().to_owned()),
            None => ("cpu", format!("{threads} CPU thread{}", if threads == 1 { "" } else { "s" })),
        };
        conditions
    }
}
