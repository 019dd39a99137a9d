//! The detector and the field that events were recorded in.

use std::path::{Path, PathBuf};

use gainsmith_datasets::Recipe;
use gainsmith_events::{BadModules, Folder, Geometry, Spectrometer};
use gainsmith_files::{Message, Source, Validate, sha256_of};
use gainsmith_kernels::{Target, fit};
use gainsmith_physics::{Field, Vector3};
use gainsmith_reco::straws::Unfit;
use gainsmith_reco::{HitFitter, Pitches, Tuner, Unsuitable};
use gainsmith_report::tracks::Conditions;

use crate::progress::warn_of;
use crate::{Config, Error, FieldChoice, MapOptions, Progress, Result};

/// The largest distance of a detector from the origin along any axis, in mm.
const WORLD: f64 = 1e5;
/// How far upstream of the origin a forward track's perigee may lie, in mm, since it is ill defined.
const UPSTREAM: f64 = 2000.0;

/// A detector in a field.
#[derive(Clone, Debug)]
pub struct Setup {
    /// `silicon`, `straws`, `forward`, a `.toml` description, or a `detectors.csv`.
    pub detector: PathBuf,
    /// The magnetic field.
    pub field: FieldChoice,
    /// The units and the symmetry of a field map, where its file does not state them.
    pub map: MapOptions,
    /// The sizes of cells that the detector does not state. Any other is learned from the listed measurements.
    pub pitches: Pitches,
    /// Whether the listed measurements are taken as they are, even where an event has cells.
    pub ignore_cells: bool,
    /// A table of dead and noisy modules, beside those that the events show.
    pub bad_modules: Option<PathBuf>,
    /// The config whose `generate` table has the sensors' resolutions and the solenoid.
    config: Config,
}

/// A setup whose geometry and field are in memory.
pub(crate) struct LoadedSetup<'a> {
    /// The description that it was loaded from.
    pub spec: &'a Setup,
    pub geometry: Geometry,
    pub field: Field,
    /// `None` unless the detector is a forward spectrometer.
    pub spectrometer: Option<Spectrometer>,
    /// The modules that the user has listed.
    pub bad_modules: BadModules,
}

impl Setup {
    /// A setup with the resolutions of the detector's description.
    pub fn new(detector: impl Into<PathBuf>, field: FieldChoice) -> Self {
        Self { detector: detector.into(), field, ..Self::of(Config::default()) }
    }

    /// The setup of a config's `generate` table, with its resolutions and its solenoid.
    pub fn of(config: Config) -> Self {
        let Recipe { detector, field, map, .. } = config.generate.clone();
        Self {
            detector,
            field,
            map,
            pitches: Pitches::default(),
            ignore_cells: false,
            bad_modules: None,
            config,
        }
    }

    pub(crate) fn load(&self, progress: &dyn Progress) -> Result<LoadedSetup<'_>> {
        let geometry = self.geometry()?;
        let (mut field, mut warnings) =
            self.field.load(self.config.generate.solenoid, &self.map)?;
        let spectrometer = Spectrometer::of(&geometry);
        if let Some(padded) = spectrometer.as_ref().and_then(|arm| padded(&field, arm)) {
            field = padded;
            warnings.push(format!(
                "{}: the map does not cover all from the target to the last plane of straws, so the field outside it is taken as zero",
                self.field
            ).into());
        }
        warn_of(progress, &warnings);
        warn_of(progress, &geometry.detector().warnings_in(&field));
        let mut bad_modules = BadModules::default();
        if let Some(path) = &self.bad_modules {
            if spectrometer.is_some() {
                return Err(Error::unsuitable(
                    path.display(),
                    "a forward spectrometer takes no list of modules",
                ));
            }
            let warnings;
            (bad_modules, warnings) = BadModules::read(Source::open(path)?, &geometry)?;
            warn_of(progress, &warnings);
        }
        Ok(LoadedSetup { spec: self, geometry, field, spectrometer, bad_modules })
    }

    pub(crate) fn geometry(&self) -> Result<Geometry> {
        let recipe = self.config().generate;
        recipe.validate()?;
        Geometry::new(recipe.load_detector()?)
            .map_err(|why| Error::unsuitable(self.detector.display(), why))
    }

    /// The files that the setup is read from, which no output may replace.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        self.config().files().into_iter().chain(self.bad_modules.clone()).collect()
    }

    /// The whole setup, with the digests of its files in place of their names.
    pub(crate) fn identity(&self) -> Result<impl std::fmt::Debug> {
        let mut recipe = self.config().generate;
        for file in recipe.files_mut() {
            *file = sha256_of(&file)?.into();
        }
        let bad_modules = self.bad_modules.as_ref().map(sha256_of).transpose()?;
        Ok((recipe, &self.map, &self.pitches, self.ignore_cells, bad_modules))
    }

    pub(crate) fn config(&self) -> Config {
        let mut config = self.config.clone();
        config.generate.detector.clone_from(&self.detector);
        config.generate.field.clone_from(&self.field);
        config
    }
}

/// Pads a map with zeros, since a dipole's often covers little more than the magnet. Returns `None` if the field covers
/// the spectrometer already.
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
    /// An error that names the detector.
    pub fn error(&self, cause: impl Into<Message>) -> Error {
        Error::unsuitable(self.spec.detector.display(), cause)
    }

    /// The default options of a GPU's fit of pions in this field.
    pub fn fit_options(&self) -> fit::Options<'_> {
        fit::Options::new(&self.field, HitFitter::PION_MASS)
    }

    pub fn tuner(&self, data: &Path) -> Result<Tuner<'_>> {
        if self.spectrometer.is_some() {
            let cause = "it is a forward spectrometer, and this job is for trackers of pixels: its own finder needs no \
                         tuning, and runs as `find`, `reconstruct` and `bench straws`";
            return Err(self.error(cause));
        }
        Tuner::new(&self.geometry, &self.field).map_err(|why| self.unsuitable(why, data))
    }

    /// Names what is at fault: the field, the events in `data`, or the detector.
    pub fn unsuitable(&self, why: Unsuitable, data: &Path) -> Error {
        match (&why, self.unused_straws()) {
            (Unsuitable::TooFewTracks(_), _) => Error::unsuitable(data.display(), why),
            (_, Some(unfit)) => self.error(format!("{unfit}. As for pixels, {why}")),
            (Unsuitable::WeakField(_), _) => Error::unsuitable(&self.spec.field, why),
            _ => self.error(why),
        }
    }

    /// Why the straw finder does not take the detector, if that has straws and is no forward spectrometer.
    pub fn unused_straws(&self) -> Option<Unfit> {
        Some(Unfit::of(&self.geometry))
            .filter(|&why| self.spectrometer.is_none() && why != Unfit::NoStraws)
    }

    /// The conditions of a run on this folder, so far without a tuning. No GPU stands for the CPU.
    pub fn conditions(&self, folder: &Folder, gpu: Option<&Target>) -> Conditions {
        let (mut conditions, threads) = (Conditions::default(), rayon::current_num_threads());
        conditions.data = folder.path().display().to_string();
        conditions.detector = self.spec.detector.display().to_string();
        conditions.field = self.spec.field.to_string();
        (conditions.device, conditions.device_name) = match gpu {
            Some(gpu) => (gpu.kind(), gpu.description().to_owned()),
            None => ("cpu", format!("{threads} CPU thread{}", if threads == 1 { "" } else { "s" })),
        };
        conditions
    }
}
