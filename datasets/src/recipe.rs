//! What to generate.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use gainsmith_files::{Invalid, Message, Source, Validate};
use gainsmith_physics::{Detector, Dipole, Field, FieldMap, Gun, MapOptions, Resolution, Solenoid};
use serde::{Deserialize, Serialize};

use crate::Error;

/// The `[generate]` table of a config.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// The number of tracks, over all shards.
    pub tracks: u64,
    /// The seed of the random numbers.
    pub seed: u64,
    /// `silicon`, `straws`, `forward`, a `.toml` description, or ACTS's `detectors.csv`.
    pub detector: PathBuf,
    /// Replaces the resolutions of the detector's sensors, by name.
    pub resolutions: BTreeMap<String, Resolution>,
    /// The magnetic field.
    pub field: FieldChoice,
    /// The units and the symmetry of a field map, where its file does not state them.
    #[serde(skip_serializing_if = "MapOptions::is_default")]
    pub map: MapOptions,
    /// The coil that `field = "solenoid"` means.
    pub solenoid: Solenoid,
    /// The particles and their seeds.
    pub gun: Gun,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            tracks: 50_000,
            seed: 0,
            detector: "silicon".into(),
            resolutions: BTreeMap::new(),
            field: FieldChoice::Solenoid,
            map: MapOptions::default(),
            solenoid: Solenoid::default(),
            gun: Gun::default(),
        }
    }
}

impl Validate for Recipe {
    fn validate(&self) -> Result<(), Invalid> {
        Invalid::unless_in("tracks", self.tracks, 1..=1 << 40)?;
        for (name, resolution) in &self.resolutions {
            resolution.validate().map_err(|invalid| invalid.within(name).within("resolutions"))?;
        }
        self.solenoid.validate().map_err(|invalid| invalid.within("solenoid"))?;
        self.gun.validate().map_err(|invalid| invalid.within("gun"))
    }
}

impl Recipe {
    /// The detector's and the field's files, where they are files.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let detector = bundled(&self.detector).is_none().then_some(&mut self.detector);
        let map = if let FieldChoice::Map(path) = &mut self.field { Some(path) } else { None };
        detector.into_iter().chain(map)
    }

    /// Builds or reads the detector, and gives its sensors the recipe's resolutions.
    pub fn load_detector(&self) -> Result<Detector, Error> {
        let is =
            |ending| self.detector.extension().is_some_and(|end| end.eq_ignore_ascii_case(ending));
        let mut detector = match bundled(&self.detector) {
            Some(build) => build(),
            None => match Source::open(&self.detector)? {
                source if is("toml") => Detector::from_toml(source)?,
                // ACTS's writer of surfaces names its JSON `detector.csv`.
                source if is("json") || source.is_json() => Detector::from_acts_json(source)?,
                source => Detector::from_acts_csv(source)?,
            },
        };
        detector.set_resolutions(&self.resolutions).map_err(|fault| fault.within("resolutions"))?;
        Ok(detector)
    }
}

fn bundled(name: &Path) -> Option<fn() -> Detector> {
    match name.to_str()? {
        "silicon" => Some(Detector::silicon),
        "straws" => Some(Detector::straws),
        "forward" => Some(Detector::forward),
        _ => None,
    }
}

/// A field as a user names it: `2T`, `solenoid`, `dipole`, or the path of a map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum FieldChoice {
    /// A uniform field along z, in tesla.
    Uniform(f64),
    /// The analytic field of a coil.
    Solenoid,
    /// An r–z or x–y–z map.
    Map(PathBuf),
    /// The magnet of a forward spectrometer.
    Dipole(Dipole),
}

impl FieldChoice {
    /// Gives the field, and what the user should know of it. `coil` serves [`Self::Solenoid`], and the options give what a
    /// map's file does not say.
    pub fn load(
        &self,
        coil: Solenoid,
        options: &MapOptions,
    ) -> gainsmith_files::Result<(Field, Vec<Message>)> {
        match self {
            Self::Map(path) => FieldMap::read(Source::open(path)?, options)
                .map(|(map, warnings)| (Field::Map(map), warnings)),
            _ if !options.is_default() => Err(gainsmith_files::Error::new(
                self.to_string(),
                "is no map, so it takes neither units nor a mirror",
            )),
            Self::Uniform(tesla) => Ok((Field::along_z(*tesla), Vec::new())),
            Self::Solenoid => Ok((Field::Solenoid(coil), Vec::new())),
            Self::Dipole(magnet) => Ok((Field::Map(magnet.map()), Vec::new())),
        }
    }
}

impl FromStr for FieldChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_suffix(['T', 't']).unwrap_or(text).trim().parse::<f64>() {
            Ok(tesla) if tesla.abs() <= 100.0 => Ok(Self::Uniform(tesla)),
            Ok(_) => Err(format!("a uniform field must lie between -100T and 100T, but is {text}")),
            Err(_) if text == "solenoid" => Ok(Self::Solenoid),
            Err(_) if text == "dipole" || text.starts_with("dipole:") => {
                text.parse().map(Self::Dipole)
            }
            Err(_) => Ok(Self::Map(text.into())),
        }
    }
}

impl Display for FieldChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uniform(tesla) => write!(f, "{tesla}T"),
            Self::Solenoid => f.write_str("solenoid"),
            Self::Dipole(magnet) => magnet.fmt(f),
            Self::Map(path) => path.display().fmt(f),
        }
    }
}

impl TryFrom<String> for FieldChoice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<FieldChoice> for String {
    fn from(choice: FieldChoice) -> Self {
        choice.to_string()
    }
}
