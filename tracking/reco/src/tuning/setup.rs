//! What a tuning records of its detector and its field, so that another is noticed.

use std::collections::BTreeMap;

use gainsmith_events::{Geometry, Layer};
use gainsmith_files::Invalid;
use gainsmith_physics::{Field, Vector3};
use serde::Deserialize;

/// An alignment may move the ends of a layer by this many mm, and by this share of their distance from the centre.
const ALIGNMENT: (f64, f64) = (0.5, 0.002);
/// The field may differ by this share of its central value.
pub(super) const FIELD_TOLERANCE: f64 = 0.02;

/// The `[apparatus]` table of a tuning, by the names of the layers.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub(super) struct RecordedSetup(pub BTreeMap<String, Place>);

/// Where a layer is.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Place {
    pub r: [f64; 2],
    pub z: [f64; 2],
    /// Bz in tesla at the layer's outer radius, at each of its ends in z.
    pub field: [f64; 2],
}

impl RecordedSetup {
    pub fn new(geometry: &Geometry, field: &Field) -> Self {
        let layers = geometry.layers().iter();
        Self(layers.map(|layer| (layer.name.clone(), Place::new(layer, field))).collect())
    }

    /// Fails at the first recorded layer that lies elsewhere in this detector, or has another field.
    pub fn check(&self, geometry: &Geometry, field: &Field) -> Result<(), Invalid> {
        let tolerance = FIELD_TOLERANCE * central_field(field).abs();
        let has_moved =
            |(old, new): (f64, f64)| (old - new).abs() > ALIGNMENT.0 + ALIGNMENT.1 * new.abs();
        let has_changed = |(old, new): (f64, f64)| (old - new).abs() > tolerance;
        for layer in geometry.layers() {
            let Some(old) = self.0.get(&layer.name) else { continue };
            let new = Place::new(layer, field);
            let compare = |key, what, old: [f64; 2], new: [f64; 2], differs: &dyn Fn(_) -> bool| {
                if !old.into_iter().zip(new).any(differs) {
                    return Ok(());
                }
                let cause = format!("is {old:?}, and this {what} has {new:.2?}: tune again for it");
                Err(Invalid::new(format!("apparatus.\"{}\".{key}", layer.name), cause))
            };
            compare("r", "detector", old.r, new.r, &has_moved)?;
            compare("z", "detector", old.z, new.z, &has_moved)?;
            compare("field", "field", old.field, new.field, &has_changed)?;
        }
        Ok(())
    }
}

impl Place {
    fn new(&Layer { r, z, .. }: &Layer, field: &Field) -> Self {
        Self { r, z, field: z.map(|z| along_z(field, Vector3::new(r[1], 0.0, z))) }
    }
}

/// Bz at the origin in tesla.
pub(crate) fn central_field(field: &Field) -> f64 {
    along_z(field, Vector3::zeros())
}

fn along_z(field: &Field, point: Vector3<f64>) -> f64 {
    field.at(&point).map_or(0.0, |field| field.z)
}
