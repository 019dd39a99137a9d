//! Trains a selector on events with truth.

mod fingerprint;
mod first_pass;
mod later;

use std::path::Path;
use std::sync::Arc;

use gainsmith_events::Score;
use gainsmith_reco::{Classifier, Sample, Selector, Site};
use gainsmith_report::Limits;
use gainsmith_surrogate::Kind;
use gainsmith_surrogate::classifier::ClassifierFile;
use serde_json::json;

pub(crate) use self::fingerprint::{fingerprint, is_training_data};
use super::ChainTables;
use crate::training::{ClassData, TrainedModel, TrainingData};
use crate::{Config, Progress, Result};

/// The fewest true candidates, and the fewest false ones, that a classifier is trained on.
const FEWEST: usize = 60;

pub(crate) struct SelectorTrainer<'a> {
    pub sample: &'a Sample,
    /// The chain's tables, to which each classifier is added once it is chosen.
    pub tables: ChainTables<'a>,
    /// The folder for checkpoints.
    pub folder: &'a Path,
    pub progress: &'a dyn Progress,
}

/// A site's network, whose working point is still to be chosen.
struct Untuned {
    classes: ClassData,
    config: Config,
    network: Box<dyn Kind>,
    card: gainsmith_surrogate::ModelCard,
}

impl SelectorTrainer<'_> {
    /// Returns the selector, and the first pass's score without it and with it.
    pub fn train(mut self) -> Result<(Selector, [Score; 2])> {
        let with_cuts = self.sample.score(&self.tables.seeding);
        // A lone pass leaves too few fakes to learn from.
        let sites =
            if self.tables.seeding.passes.len() > 1 { &Site::ALL[..] } else { &Site::ALL[..2] };
        for &site in sites {
            let Some(untuned) = self.network(site)? else { continue };
            let model = match site {
                Site::Triplets | Site::Ntuplets => {
                    self.for_first_pass(site, untuned, &with_cuts)?
                }
                Site::LaterNtuplets | Site::Tracks => self.for_later_site(site, untuned)?,
            };
            if let Some(model) = model {
                self.tables.seeding.selector.insert(model);
            }
        }
        let scores = [with_cuts, self.sample.score(&self.tables.seeding)];
        Ok((self.tables.seeding.selector, scores))
    }

    /// Trains a site's network, unless it has too few candidates to learn from.
    fn network(&self, site: Site) -> Result<Option<Untuned>> {
        let Self { sample, tables, folder, progress } = self;
        let (rows, features) =
            (sample.rows(&tables.chain(), &tables.prompt_physics, site), site.usual_features());
        let features = Vec::from_iter(features.iter().map(|feature| &feature.name[..]));
        let real = rows.iter().filter(|row| row[features.len()] == 1.0).count();
        if let fewer @ ..FEWEST = real.min(rows.len() - real) {
            return Ok(self.leave_out(
                site,
                &format!("it needs {FEWEST} true and false ones, and has {fewer}"),
            ));
        }
        progress.note(&format!("learning to select {}", words(site)));
        let (classes, config) =
            (ClassData::of_rows(site.name(), &features, rows.concat()), config()?);
        let TrainedModel { model: network, checkpoint, .. } =
            TrainedModel::reported(&classes, &config, &Limits::default(), folder, *progress)?;
        checkpoint.remove();

        let mut card = network.card().clone();
        card.data = json!([{ "events": sample.events().count() }]);
        card.events =
            sample.events().map(|event| fingerprint(&tables.fit.setup.geometry, event)).collect();
        Ok(Some(Untuned { classes, config, network, card }))
    }

    /// Says why a site gets no network.
    fn leave_out<T>(&self, site: Site, cause: &str) -> Option<T> {
        self.progress.note(&format!("no network selects the {}: {cause}", words(site)));
        None
    }
}

impl Untuned {
    /// The classifier at the working point that the config has now.
    fn classifier(&self) -> Result<Classifier> {
        let (data, mut card): (&dyn TrainingData, _) = (&self.classes, self.card.clone());
        card.config["classifier"] = json!(self.config.classifier);
        let (task, networks) =
            (data.task(&self.config)?.0, self.network.networks().expect("it is an INT8 network"));
        let (model, _) =
            data.model(&|card| task.model(networks, card), card, &Limits::default())?;
        let model =
            model.downcast::<ClassifierFile>().expect("it is a classifier").without_rows()?;
        Ok(Classifier::new(Arc::new(model), None).expect("it reads a site's usual features"))
    }
}

fn words(site: Site) -> String {
    site.name().replace('_', " ")
}

fn config() -> Result<Config> {
    let mut config = Config::default();
    (config.classifier.label, config.classifier.weight) =
        (Some("label".into()), Some("weight".into()));
    // The features are logarithms already.
    (config.classifier.compress_tails, config.table.ramps) = (false, Some(1));
    config.train.widths = vec![16, 16];
    config.completed()
}
