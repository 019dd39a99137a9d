//! A detector: a table of modules and a spatial index over it.

mod acts_csv;
mod acts_json;
mod assembly;
mod bounds;
mod layout;
mod module;

use gainsmith_files::{Result, Source, read_toml};

pub use self::assembly::{Detector, Resolution};
use self::layout::Layout;
pub use self::module::{Module, Placement};

impl Detector {
    /// The bundled silicon tracker: pixel and strip barrels and endcaps of tilted modules.
    pub fn silicon() -> Self {
        Self::bundled(include_str!("../../detectors/silicon.toml"))
    }

    /// The bundled straw tracker, around a small pixel barrel.
    pub fn straws() -> Self {
        Self::bundled(include_str!("../../detectors/straws.toml"))
    }

    /// The bundled forward spectrometer: six stations of straws around the default [`Dipole`](crate::Dipole).
    pub fn forward() -> Self {
        Self::bundled(include_str!("../../detectors/forward.toml"))
    }

    /// Reads a description in gainsmith's TOML.
    pub fn from_toml(source: Source) -> Result<Self> {
        read_toml(source).map(|layout: Layout| layout.build())
    }

    /// Reads the modules of a `detectors.csv`, in any layout of ACTS or in TrackML's. The modules of volume N carry a
    /// sensor named `volumeN`. A module starts with the resolution of its pitch, or else as a 15 µm pixel or a 150 µm
    /// straw.
    pub fn from_acts_csv(source: Source) -> Result<Self> {
        acts_csv::read(source)
    }

    /// Reads ACTS's JSON, of its surfaces or of a whole geometry. The sensors are those of [`Self::from_acts_csv`], and
    /// any other surface that has material is passive.
    pub fn from_acts_json(source: Source) -> Result<Self> {
        acts_json::read(source)
    }

    fn bundled(text: &str) -> Self {
        Self::from_toml(Source::from_bytes("bundled detector", text))
            .expect("the tests load each bundled detector")
    }
}
