//! A detector's modules, with their resolutions and their spatial index.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use gainsmith_files::{Invalid, Validate};
use serde::{Deserialize, Serialize};

use super::module::Module;
use crate::geometry::Hierarchy;
use crate::{Field, IndexNode, Particle, Shape, Vector3};

pub(super) const MAX_MODULES: usize = 2_000_000;
/// The resolution of a module whose file states no pitch, and that of a straw's drift radius, in mm.
const PIXEL_SIGMA: f64 = 0.015;
const STRAW_SIGMA: f64 = 0.15;

/// The standard deviation of each coordinate that a sensor measures, in that coordinate's unit.
/// A strip has one of them, and passive material neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resolution {
    /// The standard deviation of loc0, if the sensor measures it.
    pub loc0: Option<f64>,
    /// The standard deviation of loc1, if the sensor measures it.
    pub loc1: Option<f64>,
}

impl Resolution {
    /// That which a module of ACTS has until the user states one. On a disc loc1 is an angle.
    pub(super) fn assumed(shape: Shape, pitch: Option<[f64; 2]>) -> Self {
        let [loc0, loc1] = match (shape, pitch) {
            (Shape::Line { .. }, _) => return Self { loc0: Some(STRAW_SIGMA), loc1: None },
            (_, Some(pitch)) => pitch.map(|pitch| pitch / 12_f64.sqrt()),
            (Shape::Disc { inner, outer }, None) => {
                [PIXEL_SIGMA, 2.0 * PIXEL_SIGMA / (inner + outer)]
            }
            (_, None) => [PIXEL_SIGMA; 2],
        };
        Self { loc0: Some(loc0), loc1: Some(loc1) }
    }
}

impl Validate for Resolution {
    fn validate(&self) -> Result<(), Invalid> {
        let check = |key, sigma: Option<f64>| {
            sigma.map_or(Ok(()), |s| Invalid::unless_in(key, s, 1e-9..=1e4))
        };
        check("loc0", self.loc0).and(check("loc1", self.loc1))
    }
}

/// Modules, and the kinds of sensor that they carry.
#[derive(Clone, Debug)]
pub struct Detector {
    pub(crate) modules: Vec<Module>,
    /// The name and the resolution of each sensor. A name repeats if the modules of a volume differ in resolution.
    pub(crate) sensors: Vec<(String, Resolution)>,
    /// The pitches that the detector's file states, in mm, by module identifier.
    pub(crate) pitches: BTreeMap<u64, [f64; 2]>,
    /// The sensors whose resolution neither the file nor the user has stated.
    pub(crate) assumed: BTreeSet<String>,
    /// It is made when a particle is first followed.
    pub(super) index: OnceLock<Hierarchy>,
    pub(crate) warnings: Vec<String>,
}

/// The sensors of a file that names none: one for each name and resolution among its modules.
#[derive(Default)]
pub(super) struct Sensors {
    pub all: Vec<(String, Resolution)>,
    positions: BTreeMap<(String, [Option<u64>; 2]), usize>,
}

impl Sensors {
    /// The position of a sensor, which is added if it is new.
    pub fn position(&mut self, name: String, resolution: Resolution) -> usize {
        let sigmas = [resolution.loc0, resolution.loc1].map(|sigma| sigma.map(f64::to_bits));
        *self.positions.entry((name, sigmas)).or_insert_with_key(|(name, _)| {
            self.all.push((name.clone(), resolution));
            self.all.len() - 1
        })
    }
}

impl Detector {
    /// Replaces the resolutions of the named sensors.
    pub fn set_resolutions(
        &mut self,
        resolutions: &BTreeMap<String, Resolution>,
    ) -> Result<(), Invalid> {
        for (name, resolution) in resolutions {
            let mut known = Vec::from_iter(self.sensors.iter().map(|(known, _)| known.as_str()));
            if !known.contains(&name.as_str()) {
                known.sort_unstable();
                known.dedup();
                let cause = format!("is not among the detector's sensors: {}", known.join(", "));
                return Err(Invalid::new(name, cause));
            }
            let named = self.sensors.iter_mut().filter(|(known, _)| known == name);
            named.for_each(|sensor| sensor.1 = *resolution);
            self.assumed.remove(name);
        }
        Ok(())
    }

    /// All modules.
    pub fn modules(&self) -> &[Module] {
        &self.modules
    }

    /// The warnings about the detector's file, and about modules that this field does not cover.
    pub fn warnings_in(&self, field: &Field) -> Vec<String> {
        let is_cut = |module: &&Module| {
            let Field::Map(map) = field else { return false };
            !module.outline().iter().all(|point| map.sample(point).is_some())
        };
        let (cut, all) = (self.modules.iter().filter(is_cut).count(), self.modules.len());
        let warning = format!(
            "the field map does not cover {cut} of the detector's {all} modules, and tracks end at its edge"
        );
        self.warnings.iter().cloned().chain((cut > 0).then_some(warning)).collect()
    }

    /// What a module measures.
    pub fn resolution(&self, module: &Module) -> Resolution {
        self.sensors[module.sensor].1
    }

    /// The name of a module's sensor, if its resolution is only assumed.
    pub fn unstated_sensor(&self, module: &Module) -> Option<&str> {
        self.assumed.get(&self.sensors[module.sensor].0).map(String::as_str)
    }

    /// The size of a module's cells along loc0 and loc1, if its file states it.
    pub fn pitch(&self, module: &Module) -> Option<[f64; 2]> {
        self.pitches.get(&module.surface.id).copied()
    }

    /// The bounding volume hierarchy over the modules, with the root first.
    pub fn index_nodes(&self) -> &[IndexNode] {
        &self.index().nodes
    }

    pub(crate) fn index(&self) -> &Hierarchy {
        self.index.get_or_init(|| Hierarchy::new(self.modules.iter().map(Module::bounds)))
    }

    /// How far the modules reach from the origin along each axis, in mm.
    pub fn reach(&self) -> Vector3<f64> {
        self.index().reach
    }

    /// Whether the particle is outside the box around all modules, and heading away from it.
    pub(crate) fn is_left_by(&self, Particle { position, direction, .. }: &Particle) -> bool {
        (0..3).any(|axis| {
            position[axis].abs() > self.index().reach[axis] + 1.0
                && position[axis] * direction[axis] >= 0.0
        })
    }

    pub(crate) fn new(modules: Vec<Module>, sensors: Vec<(String, Resolution)>) -> Self {
        Self {
            modules,
            sensors,
            pitches: BTreeMap::new(),
            assumed: BTreeSet::new(),
            index: OnceLock::new(),
            warnings: Vec::new(),
        }
    }
}
