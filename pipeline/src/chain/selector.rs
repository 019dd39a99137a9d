//! Trains a selector on events with truth, and chooses its working points by the n-tuplets that they leave.

use std::path::Path;

use gainsmith_events::{Event, Geometry, Score};
use gainsmith_files::Sha256;
use gainsmith_reco::seeding::Tables;
use gainsmith_reco::{Physics, Sample, Selector, Site};
use gainsmith_report::Limits;
use gainsmith_surrogate::classifier::ClassifierFile;
use gainsmith_surrogate::{EventFingerprint, Kind};
use serde_json::json;

use crate::training::{ClassData, TrainedModel, TrainingData};
use crate::{Config, Progress, Result};

/// The fewest true candidates, and the fewest false ones, that a classifier is trained on.
const FEWEST: usize = 60;
/// The working points that are tried, as the share of the true candidates that passes.
const EFFICIENCIES: [f64; 9] = [0.9999, 0.9997, 0.9994, 0.999, 0.9985, 0.998, 0.997, 0.995, 0.99];
/// The most that the n-tuplets' efficiency may have fallen after each site: above 1 GeV, and below.
const MAX_LOSSES: [[f64; 2]; 2] = [[0.0002, 0.0004], [0.001, 0.003]];
/// No more tracks are given up once only this share of the fakes is left, since the CKF removes the rest.
const ENOUGH: f64 = 0.5;

pub(crate) struct SelectorTrainer<'a> {
    pub sample: &'a Sample,
    pub geometry: &'a Geometry,
    /// The automaton's tables, to which each classifier is added once it is chosen.
    pub tables: Tables,
    pub physics: Physics,
    /// The folder for checkpoints.
    pub folder: &'a Path,
    pub progress: &'a dyn Progress,
}

impl SelectorTrainer<'_> {
    /// Returns the selector, and the automaton's score without it and with it.
    pub fn train(mut self) -> Result<(Selector, [Score; 2])> {
        let with_cuts = self.sample.score(&self.tables);
        for site in Site::ALL {
            if let Some(model) = self.classifier(site, &with_cuts)? {
                self.tables.selector.insert(model);
            }
        }
        let scores = [with_cuts, self.sample.score(&self.tables)];
        Ok((self.tables.selector, scores))
    }

    /// Trains a site's classifier, at the strictest working point that loses next to no track and is still needed.
    /// Returns `None` if there is no such point.
    fn classifier(&self, site: Site, with_cuts: &Score) -> Result<Option<ClassifierFile>> {
        let Self { sample, geometry, tables, physics, folder, progress } = self;
        let (name, features) = (site.name(), Vec::from_iter(site.features()));
        let rows = sample.rows(tables, physics, site);
        let real = rows.iter().filter(|row| row[features.len()] == 1.0).count();
        if let fewer @ ..FEWEST = real.min(rows.len() - real) {
            progress.note(&format!("no network selects the {name}: it needs {FEWEST} true and false ones, and has {fewer}"));
            return Ok(None);
        }
        progress.note(&format!("learning to select {name}"));
        let mut classes = ClassData::of_rows(name, &features, rows.concat());
        let (mut config, limits) = (config()?, Limits::default());
        let TrainedModel { model, checkpoint, .. } =
            TrainedModel::reported(&classes, &config, &limits, folder, *progress)?;

        let mut card = model.card().clone();
        card.data = json!([{ "events": sample.events().count() }]);
        card.events = sample.events().map(|event| fingerprint(geometry, event)).collect();

        let (mut trial, mut best) = (tables.clone(), None);
        // The lowest of a few validation rows can be too strict a cut already.
        let points = [false, true].map(|on_all| EFFICIENCIES.map(|share| (on_all, share)));
        for (on_all, efficiency) in points.into_iter().flatten() {
            if on_all && !classes.cuts_on_all && best.is_some() {
                break;
            }
            progress.tick();
            (classes.cuts_on_all, config.classifier.efficiency) = (on_all, efficiency);
            let data: &dyn TrainingData = &classes;
            let mut card = card.clone();
            card.config["classifier"] = json!(config.classifier);
            let (task, networks) =
                (data.task(&config)?.0, model.networks().expect("it is an INT8 network"));
            let (model, _) = data.model(&|card| task.model(networks, card), card, &limits)?;
            let classifier = model.downcast::<ClassifierFile>().expect("it is a classifier");
            let classifier = classifier.without_rows()?;
            trial.selector.insert(classifier.clone());
            let score = sample.score(&trial);
            let losses = [Score::efficiency, Score::efficiency_low_pt]
                .map(|share| share(with_cuts).unwrap_or(0.0) - share(&score).unwrap_or(0.0));
            if losses.iter().zip(MAX_LOSSES[site as usize]).all(|(&loss, most)| loss <= most) {
                best = Some(classifier);
                if score.fake_rate() <= with_cuts.fake_rate().map(|share| ENOUGH * share) {
                    break;
                }
            }
        }
        checkpoint.remove();
        if best.is_none() {
            progress.note(&format!(
                "no network selects the {name}: it would lose tracks that the cuts find"
            ));
        }
        Ok(best)
    }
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

/// Identifies an event by the positions of its 2D hits, which few hits of another event share.
pub(crate) fn fingerprint(geometry: &Geometry, event: &Event) -> EventFingerprint {
    let hits = event.hits.iter().filter(|hit| hit.is_2d());
    EventFingerprint::of(hits.map(|hit| geometry.position(hit).into()))
}

/// Whether a selector was trained on the event with this fingerprint.
pub(crate) fn is_training_data(
    model: &dyn Kind,
    event: &Event,
    fingerprint: &EventFingerprint,
) -> bool {
    let card = model.card();
    let digests = card.data[0]["events"].as_array();
    card.events.iter().any(|known| known.is_of_same_event(fingerprint))
        || digests.is_some_and(|known| known.contains(&digest(event).into()))
}

/// What a selector of format version 1 keeps of an event: a hash of the modules of all its hits.
fn digest(event: &Event) -> String {
    let mut modules = Vec::from_iter(event.hits.iter().map(|hit| hit.module));
    let mut hash = Sha256::default();
    modules.sort_unstable();
    modules.iter().for_each(|module| hash.update(module.to_le_bytes()));
    hash.finish()[..16].to_owned()
}
