//! Tracks, from which a model learns the gain.

use anyhow::{Context, Result, ensure};
use gainsmith_datasets::{Split, Track};
use gainsmith_kernels::{Error, Header, Target, Verification, verify};
use gainsmith_report::{Metrics, Report};
use gainsmith_surrogate::{AnyModel, Card, Model, ModelFile, Problem, Sample};
use gainsmith_train::Trained;
use rayon::prelude::*;
use serde_json::json;

use super::{Lesson, Train};
use crate::config::Config;
use crate::data::{Data, updates};
use crate::judged::Judged;

pub struct TrackLesson {
    data: Data,
    /// Whether they came from the config's own recipe, which a model then records.
    generated: bool,
}

impl TrackLesson {
    pub fn new(data: Data, generated: bool) -> Result<Self> {
        let lesson = Self { data, generated };
        ensure!(
            !lesson.counts().contains(&0),
            "{}: too few 2D updates to train, validate and test on: it takes ten tracks that have some",
            lesson.data.names.join(", ")
        );
        Ok(lesson)
    }

    fn tracks(&self, split: Split) -> impl Iterator<Item = &Track> {
        self.data.tracks().filter(move |track| track.split() == split)
    }

    fn counts(&self) -> [usize; 3] {
        [Split::Training, Split::Validation, Split::Test]
            .map(|split| self.tracks(split).flat_map(Track::problems).count())
    }

    fn samples(&self, split: Split) -> Vec<Sample<'_>> {
        let samples = Vec::from_iter(self.tracks(split)).into_par_iter().flat_map_iter(|track| {
            let sensitivity = track.sensitivity();
            track.updates().map(move |update| Sample {
                predicted: update.predicted,
                measurement: update.measurement,
                downstream: sensitivity.as_ref().map(|steps| steps[update.position]),
            })
        });
        samples.collect()
    }

    fn report(&self, file: &ModelFile, metrics: Metrics, config: &Config) -> Box<dyn Judged> {
        Box::new(Report::new(file, self.data.names.clone(), metrics, &config.gate))
    }
}

impl Lesson for TrackLesson {
    fn describe(&self) -> String {
        let [training, validation, test] = self.counts();
        format!("training on {training} updates; {validation} validate and {test} test")
    }

    fn card(&self, config: &Config) -> Card {
        let mut card = Card::default();
        let recipe = self.generated.then_some(&config.generate);
        card.config =
            json!({ "generate": recipe, "surrogate": config.surrogate, "train": config.train });
        card.seed = config.train.seed;
        card.data = json!(Vec::from_iter(self.data.sets.iter().map(|set| &set.origin)));
        card
    }

    fn learn(&self, config: &Config, train: &mut Train) -> Result<(AnyModel, Box<dyn Judged>)> {
        let problem = Problem::new(
            &config.surrogate,
            &self.samples(Split::Training),
            &self.samples(Split::Validation),
        )
        .context(self.data.names.join(", "))?;
        let mut card = self.card(config);
        let Trained { float, calibrated, integer, .. } =
            train(&*problem.examples, None, &mut card)?;
        let mut model = Model::new(problem.encoding, float, calibrated, integer, card)
            .context("the trained network does not fit its encoding")?;
        let metrics = Metrics::new(&model, &self.data.sets);
        model.card.metrics = metrics.summary();
        let file = ModelFile::new(model)?;
        let report = self.report(&file, metrics, config);
        Ok((AnyModel::Gain(file.into()), report))
    }

    fn judge(&self, model: &AnyModel, config: &Config) -> Option<Box<dyn Judged>> {
        let AnyModel::Gain(file) = model else { return None };
        Some(self.report(file, Metrics::new(file.model(), &self.data.sets), config))
    }

    fn verify(
        &self,
        target: &Target,
        model: &AnyModel,
        header: &Header,
    ) -> Option<Result<Verification, Error>> {
        let AnyModel::Gain(file) = model else { return None };
        Some(verify(target, file, header, &updates(self.tracks(Split::Test))))
    }
}
