//! Reads ACTS's JSON: the surfaces of its `JsonSurfacesWriter`, or the geometry of its `TrackingGeometryJsonConverter`.

use std::collections::HashSet;

use gainsmith_files::{Error, Result, Source};
use nalgebra::Vector3;
use serde::Deserialize;
use serde_json::Value;

use super::assembly::{Detector, MAX_MODULES, Resolution, Sensors};
use super::{Module, bounds};
use crate::{Frame, Surface};

const MAX_BYTES: u64 = 2 << 30;
/// The name of the sensor of a surface that only has material.
const PASSIVE: &str = "passive";

#[derive(Deserialize)]
#[serde(expecting = "an object with ACTS's surfaces")]
struct Document {
    entries: Option<Vec<Entry>>,
    surfaces: Option<Vec<Described>>,
}

#[derive(Deserialize)]
struct Entry {
    value: Described,
}

#[derive(Deserialize)]
struct Described {
    /// A portal's surface may have none.
    geo_id: Option<Identifier>,
    /// Older files leave it to the identifier.
    sensitive: Option<bool>,
    bounds: Option<Bounds>,
    transform: Transform,
    material: Option<Material>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, expecting = "a `geo_id` is a number, or has the numbers of its volume and so on")]
enum Identifier {
    Packed(u64),
    Parts {
        #[serde(default)]
        volume: u8,
        #[serde(default)]
        boundary: u8,
        #[serde(default)]
        layer: u16,
        #[serde(default)]
        approach: u8,
        #[serde(default)]
        sensitive: u32,
        #[serde(default)]
        extra: u8,
    },
}

#[derive(Deserialize)]
struct Bounds {
    #[serde(rename = "type")]
    name: String,
    #[serde(default)]
    values: Vec<f64>,
}

#[derive(Deserialize)]
struct Transform {
    translation: Option<[f64; 3]>,
    /// Row by row.
    rotation: Option<[f64; 9]>,
}

/// One slab, or the slabs of a surface's bins in lists of any depth.
#[derive(Deserialize)]
struct Material {
    #[serde(default)]
    data: Value,
}

pub(super) fn read(source: Source) -> Result<Detector> {
    let path = source.path().to_owned();
    let refuse = |cause: String| Error::new(&path, cause);
    let document = serde_json::from_str(&source.read_text_up_to(MAX_BYTES)?);
    let Document { entries, surfaces } = document.map_err(|fault| {
        let verdict =
            if fault.is_eof() { "is cut short" } else { "is not ACTS's JSON of surfaces" };
        refuse(format!("{verdict}: {fault}"))
    })?;
    let listed = entries.map(|all| all.into_iter().map(|entry| entry.value).collect()).or(surfaces);
    let listed = listed.ok_or_else(|| {
        refuse("has neither the `entries` of ACTS's JsonSurfacesWriter nor the `surfaces` of its TrackingGeometryJsonConverter".into())
    })?;
    if listed.len() > MAX_MODULES {
        return Err(refuse(format!("has more than the limit of {MAX_MODULES} surfaces")));
    }

    let (mut modules, mut sensors, mut ids) = (Vec::new(), Sensors::default(), HashSet::new());
    let (mut massless, mut left_out) = (0, 0);
    for (position, described) in listed.iter().enumerate() {
        let at = |cause: String| refuse(format!("surface {position}: {cause}"));
        let id = described.geo_id.map_or(Ok(0), Identifier::packed).map_err(at)?;
        let is_sensitive = described.sensitive.unwrap_or(id >> 8 & 0xfffff != 0);
        let x0 = described.material.as_ref().and_then(|material| mean_x0(&material.data));
        if !is_sensitive && x0.is_none_or(|x0| x0 == 0.0) {
            continue;
        }
        let mut module = match described.module(id, x0.unwrap_or(0.0)) {
            Err(_) if !is_sensitive => {
                left_out += 1;
                continue;
            }
            made => made.map_err(at)?,
        };
        if is_sensitive && id != 0 && !ids.insert(id) {
            return Err(at(format!("an earlier module has the same id, {id}")));
        }
        massless += usize::from(x0.is_none());
        let (name, resolution) = match is_sensitive {
            true => {
                (format!("volume{}", id >> 56), Resolution::assumed(module.surface.shape, None))
            }
            false => (PASSIVE.into(), Resolution::default()),
        };
        module.sensor = sensors.position(name, resolution);
        modules.push(module);
    }
    if sensors.all.iter().all(|(name, _)| name == PASSIVE) {
        return Err(refuse("has no sensitive surface".into()));
    }
    let faults = [
        (massless, "modules whose material is not stated, and which get none"),
        (left_out, "passive surfaces whose shape is not taken, and whose material is left out"),
    ];
    let warnings = faults.into_iter().filter(|&(count, _)| count > 0);
    Ok(Detector {
        warnings: warnings
            .map(|(count, what)| format!("{}: {what}: {count}", path.display()))
            .collect(),
        assumed: sensors.all.iter().map(|(name, _)| name.clone()).collect(),
        ..Detector::new(modules, sensors.all)
    })
}

impl Identifier {
    fn packed(self) -> std::result::Result<u64, String> {
        match self {
            Self::Packed(id) => Ok(id),
            Self::Parts { volume, boundary, layer, approach, sensitive, extra } => {
                let id = Surface::acts_id(volume.into(), layer.into(), sensitive.into());
                let id = id.ok_or("its layer or its sensitive number is too large")?;
                Ok(id | u64::from(boundary) << 48 | u64::from(approach) << 28 | u64::from(extra))
            }
        }
    }
}

impl Described {
    /// The module, which has no sensor yet.
    fn module(&self, id: u64, x0: f64) -> std::result::Result<Module, String> {
        let Bounds { name, values } = self.bounds.as_ref().ok_or("it has no bounds")?;
        let (shape, placement) = bounds::named_shape(name, values)?;
        let rows = self.transform.rotation.unwrap_or([1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
        let [u, v] = [0, 1].map(|k| Vector3::new(rows[k], rows[3 + k], rows[6 + k]));
        let origin = self.transform.translation.unwrap_or_default();
        let frame = Frame::new(origin.into(), u, v).ok_or("its rotation is not orthonormal")?;
        if !(0.0..=1e3).contains(&x0) || origin.iter().chain(values).any(|x| x.abs() > 1e9) {
            return Err("its material, its place or its size is out of all range".into());
        }
        Ok(Module { surface: Surface { id, frame, shape }, placement, x0, sensor: 0 })
    }
}

/// The mean thickness of some slabs in radiation lengths. A slab without a radiation length is vacuum.
fn mean_x0(data: &Value) -> Option<f64> {
    if let Some(all) = data.as_array() {
        let each = Vec::from_iter(all.iter().filter_map(mean_x0));
        return (!each.is_empty()).then(|| each.iter().sum::<f64>() / each.len() as f64);
    }
    let length = data["material"][0].as_f64().filter(|&length| length > 0.0);
    data.is_object()
        .then(|| data["thickness"].as_f64().zip(length).map_or(0.0, |(mm, length)| mm / length))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = r#"{"geo_id": {"volume": 8, "layer": 2, "sensitive": 5}, "sensitive": true,
        "bounds": {"type": "RectangleBounds", "values": [-8, -36, 8, 36]},
        "transform": {"translation": [32, 0, 0], "rotation": [0, 0, 1, 1, 0, 0, 0, 1, 0]},
        "material": {"data": [[{"material": [100, 465, 28, 14, 1e-7], "thickness": 0.5}]]}}"#;
    const PIPE: &str = r#"{"geo_id": null, "sensitive": false,
        "bounds": {"type": "CylinderBounds", "values": [19, 900, 3.141592653589793, 0, 0, 0]},
        "transform": {"translation": null, "rotation": null},
        "material": {"data": [[{"material": [400], "thickness": 2}, {"material": null, "thickness": 0}]]}}"#;

    fn read(text: String) -> Result<Detector> {
        super::read(Source::from_bytes("detector.json", text))
    }

    #[test]
    fn both_forms_give_the_modules_and_the_passive_material() {
        for text in [
            format!(r#"{{"entries": [{{"value": {MODULE}}}, {{"value": {PIPE}}}]}}"#),
            format!(r#"{{"volumes": [], "surfaces": [{MODULE}, {PIPE}]}}"#),
        ] {
            let detector = read(text).unwrap();
            let [module, pipe] = detector.modules() else { panic!("two modules") };
            assert_eq!((module.surface.id, module.x0), (Surface::acts_id(8, 2, 5).unwrap(), 0.005));
            assert_eq!(
                (module.surface.frame.u, module.surface.frame.v),
                (Vector3::y(), Vector3::z())
            );
            assert_eq!((pipe.x0, detector.resolution(pipe)), (0.0025, Resolution::default()));
        }
    }

    #[test]
    fn what_is_no_geometry_is_refused_with_its_cause() {
        let whole = |surfaces: &str| format!(r#"{{"surfaces": [{surfaces}]}}"#);
        for (text, cause) in [
            (whole(MODULE)[..200].to_owned(), "is cut short"),
            ("[1, 2]".into(), "is not ACTS's JSON"),
            (r#"{"learner": {}}"#.into(), "has neither"),
            (whole(PIPE), "no sensitive surface"),
            (whole(&format!("{MODULE}, {MODULE}")), "surface 1: an earlier module has the same id"),
            (
                whole(&MODULE.replace("Rectangle", "Ellipse")),
                "surface 0: its bounds are `EllipseBounds`",
            ),
            (whole(&MODULE.replace("[0, 0, 1, 1,", "[0, 0, 1, 2,")), "not orthonormal"),
        ] {
            let message = read(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
