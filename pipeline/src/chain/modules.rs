//! The dead and noisy modules of a job: those that the user lists, and those that its first events show.

use gainsmith_events::{BadModules, Event};
use gainsmith_reco::{DetectorConditions, Occupancy, Tuning};
use gainsmith_report::tracks::{LayerCondition, ModuleReport};

use super::{Events, LoadedSetup};
use crate::Result;

/// The number of hits that it takes to tell the dead modules of the outer layers too.
const OCCUPANCY_HITS: usize = 1_000_000;

impl LoadedSetup<'_> {
    /// The occupancy of the first events of some folders. Only if a module stands out in those are more events read.
    pub fn occupancy(&self, folders: &[Events], first: &[Event]) -> Result<Occupancy> {
        let occupancy = Occupancy::of(&self.geometry, first);
        if !occupancy.is_suspect() {
            return Ok(occupancy);
        }
        Ok(Occupancy::of(&self.geometry, &Events::first_of(folders, OCCUPANCY_HITS)?))
    }

    /// The conditions of any tuning, with the modules that the user lists and the dead ones that the events show.
    pub fn known_conditions(
        &self,
        stated: Option<&Tuning>,
        occupancy: &Occupancy,
    ) -> DetectorConditions {
        let mut conditions = stated.map(|tuning| tuning.conditions.clone()).unwrap_or_default();
        conditions.add(&self.geometry, &self.bad_modules);
        conditions.add(&self.geometry, &occupancy.bad);
        conditions
    }

    /// Adds the hot modules that the tuning's tracks show to be noisy.
    pub fn add_noisy(&self, tuning: &mut Tuning, occupancy: &Occupancy, events: &[Event]) {
        let noisy = self.calibrator().noisy(tuning, events, &occupancy.hot);
        tuning.conditions.add(&self.geometry, &BadModules { dead: Vec::new(), noisy });
    }

    /// The conditions as a report shows them.
    pub fn module_report(&self, conditions: &DetectorConditions) -> ModuleReport {
        let DetectorConditions { dead_layers, dead, noisy, misalignment } = conditions;
        let layers = self.geometry.layers().iter().zip(self.geometry.modules_by_layer());
        let rows = layers.map(|(layer, modules)| {
            let ids = || modules.iter().map(|&module| self.geometry.id_of(module));
            LayerCondition {
                layer: layer.name.clone(),
                modules: modules.len(),
                dead: ids()
                    .filter(|id| dead.contains(id) || dead_layers.contains(&layer.name))
                    .count(),
                noisy: ids().filter(|id| noisy.contains(id)).count(),
                misalignment: misalignment.get(&layer.name).copied().unwrap_or_default(),
            }
        });
        ModuleReport {
            layers: rows
                .filter(|row| row.dead + row.noisy > 0 || row.misalignment != [0.0; 2])
                .collect(),
            dead: dead.iter().copied().collect(),
            noisy: noisy.iter().copied().collect(),
        }
    }
}
