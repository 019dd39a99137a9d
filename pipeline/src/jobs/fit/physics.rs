//! The field and the mass with which tracks are fitted.

use std::path::Path;

use gainsmith_datasets::Layout;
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
    /// Fails unless a file of this layout can be fitted and its field is known. The mass is the muon's by default.
    pub fn of(
        path: &Path,
        layout: Layout,
        field: Option<&Field>,
        mass: Option<f64>,
    ) -> Result<Self> {
        if layout == Layout::Updates {
            let cause =
                "an update log holds no hits to fit: give a `states` file or generated tracks";
            return Err(Error::unsuitable(path.display(), cause));
        }
        let Some(field) = field else {
            let cause = Hint::StateField.after("the file does not say its magnetic field");
            return Err(Error::unsuitable(path.display(), cause));
        };
        Ok(Self { field: field.clone(), mass: mass.unwrap_or(MUON_MASS) })
    }
}
