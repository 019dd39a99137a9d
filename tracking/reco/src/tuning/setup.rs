//! What a tuning records of its detector and its field, so that another is noticed.

use std::collections::BTreeMap;

use gainsmith_events::{Geometry, Layer};
use gainsmith_files::Invalid;
use gainsmith_physics::{Field, Vector3};
use serde::Deserialize;

/// An alignment may move the ends of a layer by so many mm, and by this share of their distance from the centre.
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
    /// Along z, at the layer's outer radius and each of its ends.
    pub field: [f64; 2],
}

impl RecordedSetup {
    pub fn new(geometry: &Geometry, field: &Field) -> Self {
        let layers = geometry.layers().iter();
        Self(layers.map(|layer| (layer.name.clone(), Place::new(layer, field))).collect())
    }

    /// Fails at the first of its layers that lies elsewhere now, or in another field.
    pub fn check(&self, geometry: &Geometry, field: &Field) -> Result<(), Invalid> {
        let tolerance = FIELD_TOLERANCE * central_field(field).abs();
        let has_moved =
            |then: f64, now: f64| (then - now).abs() > ALIGNMENT.0 + ALIGNMENT.1 * now.abs();
        let has_changed = |then: f64, now: f64| (then - now).abs() > tolerance;
        for layer in geometry.layers() {
            let Some(then) = self.0.get(&layer.name) else { continue };
            let now = Place::new(layer, field);
            let comparisons: [(_, _, _, _, &dyn Fn(f64, f64) -> bool); 3] = [
                ("r", "detector", then.r, now.r, &has_moved),
                ("z", "detector", then.z, now.z, &has_moved),
                ("field", "field", then.field, now.field, &has_changed),
            ];
            for (key, what, then, now, differs) in comparisons {
                if differs(then[0], now[0]) || differs(then[1], now[1]) {
                    let cause =
                        format!("is {then:?}, and this {what} has {now:.2?}: tune again for it");
                    return Err(Invalid::new(format!("apparatus.\"{}\".{key}", layer.name), cause));
                }
            }
        }
        Ok(())
    }
}

impl Place {
    fn new(&Layer { r, z, .. }: &Layer, field: &Field) -> Self {
        Self { r, z, field: z.map(|z| along_z(field, Vector3::new(r[1], 0.0, z))) }
    }
}

/// Along z, in tesla.
pub(crate) fn central_field(field: &Field) -> f64 {
    along_z(field, Vector3::zeros())
}

fn along_z(field: &Field, point: Vector3<f64>) -> f64 {
    field.at(&point).map_or(0.0, |field| field.z)
}
