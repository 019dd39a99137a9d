//! The field and the mass with which tracks are fitted.

use std::path::Path;

use gainsmith_datasets::{Layout, Track};
use gainsmith_files::Hint;
use gainsmith_physics::units::MUON_MASS;
use gainsmith_physics::{Field, Solenoid};

use crate::progress::warn_of;
use crate::{Error, FieldChoice, MapOptions, Progress, Result};

/// Reads the field that a user names, if any.
pub(crate) fn load_field(
    choice: Option<&FieldChoice>,
    map: &MapOptions,
    progress: &dyn Progress,
) -> Result<Option<Field>> {
    let Some(choice) = choice else {
        let cause =
            Hint::StateField.after("the units or the mirror of a map are given, but no map");
        return if map.is_default() { Ok(None) } else { Err(Error::options(cause)) };
    };
    let (field, warnings) = choice.load(Solenoid::default(), map)?;
    warn_of(progress, &warnings);
    Ok(Some(field))
}

#[derive(PartialEq)]
pub(crate) struct Physics {
    pub field: Field,
    pub mass: f64,
}

impl Physics {
    /// That of a file that starts with these tracks, unless another field or mass is given.
    pub fn of(
        (path, layout, tracks): (&Path, Layout, &[Track]),
        field: Option<&Field>,
        mass: Option<f64>,
    ) -> Result<Self> {
        let unsuitable = |cause: &str| Error::unsuitable(path.display(), cause);
        if layout == Layout::Updates {
            return Err(unsuitable(
                "an update log holds no hits to fit: give a `states` file or generated tracks",
            ));
        }
        let own = tracks.first().and_then(Track::physics);
        let unknown = || {
            Error::unsuitable(
                path.display(),
                Hint::StateField.after("the file does not say its magnetic field"),
            )
        };
        let field = field.or(own.map(|own| &own.field)).ok_or_else(unknown)?.clone();
        Ok(Self { field, mass: mass.or(own.map(|own| own.mass)).unwrap_or(MUON_MASS) })
    }
}
