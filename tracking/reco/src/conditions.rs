//! The state that a detector is in: its dead and noisy modules, and its misalignment.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use gainsmith_events::{BadModules, Geometry};
use gainsmith_files::Invalid;
use gainsmith_formulas::ckf::tables::Condition;
use gainsmith_formulas::track::Hit;
use gainsmith_physics::Module;
use serde::Deserialize;

use crate::rounding::singles;

/// A detector is worn if this share of any layer's modules is dead or noisy.
const WORN: f64 = 0.015;
/// The efficiency of such a module. It is not 0, so that a track which crosses one is still scattered.
const BAD_EFFICIENCY: f32 = 1e-3;
/// The largest misalignment in mm.
pub(crate) const MAX_MISALIGNMENT: f64 = 2.0;

/// The `[conditions]` table of a tuning.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DetectorConditions {
    /// The names of the layers whose modules are all dead.
    pub dead_layers: BTreeSet<String>,
    /// The `geometry_id` of each other dead module.
    pub dead: BTreeSet<u64>,
    /// That of each noisy module.
    pub noisy: BTreeSet<u64>,
    /// By the names of the layers: the standard deviation of their modules' offsets along loc0 and loc1, in mm.
    pub misalignment: BTreeMap<String, [f64; 2]>,
}

/// The conditions, laid on a detector.
#[derive(Clone, Debug, Default)]
pub struct ModuleConditions {
    /// The condition of each module, or none if all are sound.
    pub all: Vec<Condition>,
    noisy: BTreeSet<u32>,
    is_misaligned: bool,
}

impl DetectorConditions {
    /// Adds dead and noisy modules.
    pub fn add(&mut self, geometry: &Geometry, BadModules { dead, noisy }: &BadModules) {
        self.noisy.extend(noisy.iter().map(|&module| geometry.id_of(module)));
        self.dead.extend(dead.iter().map(|&module| geometry.id_of(module)));
        if self.dead.is_empty() {
            return;
        }
        for (layer, modules) in geometry.layers().iter().zip(geometry.modules_by_layer()) {
            let ids = BTreeSet::from_iter(modules.iter().map(|&module| geometry.id_of(module)));
            if ids.is_subset(&self.dead) || self.dead_layers.contains(&layer.name) {
                self.dead.retain(|id| !ids.contains(id));
                self.dead_layers.insert(layer.name.clone());
            }
        }
    }

    /// Whether so many hits are lost that tracks must be sought with fewer.
    pub fn is_worn(&self, geometry: &Geometry) -> bool {
        let is_worn = |modules: &Vec<u32>| {
            let bad = modules.iter().filter(|&&module| self.is_bad(geometry, module));
            bad.count() as f64 > WORN * modules.len() as f64
        };
        self.has_bad_modules() && geometry.modules_by_layer().iter().any(is_worn)
    }

    /// Whether a module is dead or noisy.
    pub(crate) fn is_bad(&self, geometry: &Geometry, module: u32) -> bool {
        let (id, layer) = (geometry.id_of(module), geometry.layer_of_module(module));
        self.dead.contains(&id)
            || self.noisy.contains(&id)
            || layer.is_some_and(|layer| self.dead_layers.contains(&geometry.layers()[layer].name))
    }

    /// The misalignment of each of the geometry's layers.
    pub(crate) fn misalignments(&self, geometry: &Geometry) -> Vec<[f64; 2]> {
        let layers = geometry.layers().iter();
        layers
            .map(|layer| self.misalignment.get(&layer.name).copied().unwrap_or_default())
            .collect()
    }

    pub(crate) fn on(&self, geometry: &Geometry) -> ModuleConditions {
        let is_misaligned = !self.misalignment.is_empty();
        if !self.has_bad_modules() && !is_misaligned {
            return ModuleConditions::default();
        }
        let misalignments = self.misalignments(geometry);
        let condition = |(number, module)| {
            let sigmas = geometry.layer_of_module(number).map(|layer| misalignments[layer]);
            Condition {
                misalignment: singles(local_variances(module, sigmas.unwrap_or_default())),
                efficiency: if self.is_bad(geometry, number) { BAD_EFFICIENCY } else { 1.0 },
            }
        };
        let all = (0..).zip(geometry.detector().modules()).map(condition).collect();
        let noisy = self.noisy.iter().filter_map(|&id| geometry.module_with(id)).collect();
        ModuleConditions { all, noisy, is_misaligned }
    }

    /// Fails at the first module that the detector lacks, or at a misalignment that cannot be one.
    pub(crate) fn check(&self, geometry: &Geometry) -> Result<(), Invalid> {
        for (key, ids) in [("dead", &self.dead), ("noisy", &self.noisy)] {
            if let Some(id) = ids.iter().find(|&&id| geometry.module_with(id).is_none()) {
                return Err(Invalid::new(
                    key,
                    format!("has {id}, which is no module of the detector"),
                ));
            }
        }
        self.misalignment.iter().try_for_each(|(name, sigmas)| {
            let key = format!("misalignment.\"{name}\"");
            sigmas
                .iter()
                .try_for_each(|&sigma| Invalid::unless_in(&key, sigma, 0.0..=MAX_MISALIGNMENT))
        })
    }

    fn has_bad_modules(&self) -> bool {
        self.dead_layers.len() + self.dead.len() + self.noisy.len() > 0
    }
}

impl ModuleConditions {
    /// Whether a module is noisy, so that its hits make no seeds.
    pub fn is_noisy(&self, module: u32) -> bool {
        self.noisy.contains(&module)
    }

    pub(crate) fn is_misaligned(&self) -> bool {
        self.is_misaligned
    }

    /// The hits with errors that take in the misalignment.
    pub(crate) fn widen<'a>(&self, hits: &'a [Hit]) -> Cow<'a, [Hit]> {
        if !self.is_misaligned {
            return hits.into();
        }
        hits.iter().map(|&hit| self.all[hit.module as usize].widen(hit)).collect()
    }
}

/// The variances in a module's local coordinates, for offsets of so many mm.
pub(crate) fn local_variances(module: &Module, sigmas: [f64; 2]) -> [f64; 2] {
    [0, 1].map(|k| (sigmas[k] / module.local_lengths()[k]).powi(2))
}
