//! The network for a job's electrons: read from a tuning, or trained.

use std::path::Path;

use gainsmith_events::Event;
use gainsmith_reco::Tuning;
use gainsmith_reco::electron::{Network, Sample};
use gainsmith_report::Limits;
use gainsmith_report::tracks::Conditions;
use gainsmith_surrogate::EventFingerprint;
use gainsmith_surrogate::table::TableFile;
use serde_json::json;

use super::{LoadedSetup, fingerprint};
use crate::training::{TableData, TrainedModel};
use crate::{Config, Error, Progress, Result};

/// With fewer rows the detector gives electrons too few layers to learn from.
const FEWEST_ROWS: usize = 10_000;

/// Trains the network on a user's electrons, if there are any, and on simulated ones.
#[derive(Default)]
pub(crate) struct ElectronTrainer {
    sample: Sample,
    /// The events that have given electrons, which `gate` then leaves out.
    events: Vec<EventFingerprint>,
}

impl ElectronTrainer {
    pub fn add(&mut self, setup: &LoadedSetup, event: &Event, truth: &gainsmith_events::Truth) {
        let before = self.electrons();
        self.sample.add(&setup.geometry, event, truth);
        if self.electrons() > before {
            self.events.push(fingerprint(&setup.geometry, event));
        }
    }

    /// The number of the user's electrons.
    pub fn electrons(&self) -> usize {
        self.sample.electrons()
    }

    /// The simulation takes its material from a tuning for electrons, and its resolutions from the `first` events.
    pub fn train(
        self,
        setup: &LoadedSetup,
        tuning: &Tuning,
        first: &[Event],
        progress: &dyn Progress,
    ) -> Result<Network> {
        progress.note(&match self.electrons() {
            0 => "learning to fit electrons from a simulation, which takes a minute or so".into(),
            real => {
                format!("learning to fit electrons from {real} of these events' and a simulation")
            }
        });
        let (columns, rows) =
            (Network::columns(), self.sample.rows((&setup.geometry, &setup.field), tuning, first));
        if rows.len() < FEWEST_ROWS * columns.iter().map(Vec::len).sum::<usize>() {
            return Err(setup.error("too few electrons from the beam spot cross four of its layers to learn their fit from"));
        }
        let data = TableData::of_rows("electrons", columns, rows);
        // So short a training needs no checkpoint that outlives it.
        let folder = tempfile::tempdir()
            .map_err(|why| Error::unsuitable(std::env::temp_dir().display(), why))?;
        let model =
            TrainedModel::reported(&data, &config()?, &Limits::default(), folder.path(), progress)?
                .model;
        let mut card = model.card().clone();
        (card.data, card.fingerprints) = (json!([{ "electrons": self.electrons() }]), None);
        card.events = self.events;
        let file = model.downcast::<TableFile>().expect("it is a table's model");
        let file = TableFile::new(file.function().scaling().clone(), file.networks(), card)?;
        Ok(Network::of(&file).expect("it has the network's columns"))
    }
}

fn config() -> Result<Config> {
    let mut config = Config::default();
    (config.table.uncertainty, config.table.components) = (true, Some(Network::COMPONENTS));
    (config.table.ramps, config.table.bypass) = (Some(1), Some(false));
    (config.train.float_steps, config.train.qat_steps) = (60_000, 15_000);
    config.train.widths = vec![32; 3];
    config.state("train.widths");
    config.completed()
}

/// Reads the network in a file.
pub(crate) fn read_network(path: &Path) -> Result<Network> {
    let cause = "it is no network for electrons, such as `tune` makes for them";
    Network::of(&*gainsmith_surrogate::read(path)?)
        .ok_or_else(|| Error::unsuitable(path.display(), cause))
}

impl LoadedSetup<'_> {
    /// The tuning's network, or else one that is trained on a simulation. Pions have none.
    pub fn electron_network(
        &self,
        tuning: &Tuning,
        first: &[Event],
        conditions: &mut Conditions,
        progress: &dyn Progress,
    ) -> Result<Option<Network>> {
        if !tuning.kind().radiates() {
            return Ok(None);
        }
        let (network, origin) = match &tuning.electron {
            Some(file) => (read_network(file)?, file.display().to_string()),
            None => (
                ElectronTrainer::default().train(self, tuning, first, progress)?,
                "trained on a simulation".into(),
            ),
        };
        conditions.electron_network = Some(origin);
        Ok(Some(network))
    }
}
