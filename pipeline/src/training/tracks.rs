//! Tracks, from which a model learns the gain.

use gainsmith_datasets::{Dataset, Layout, Split, Track};
use gainsmith_files::Invalid;
use gainsmith_quantize::FloatNetwork;
use gainsmith_report::{Holds, Limits, Part};
use gainsmith_surrogate::kind::Task;
use gainsmith_surrogate::{ModelCard, Problem, TrainingFingerprints};
use rayon::prelude::*;
use serde_json::json;

use super::data::TrainingData;
use crate::data::{Sample, generate, updates};
use crate::{Config, Data, Error, Progress, Result};

pub(super) struct TrackData {
    sets: Vec<Dataset>,
    /// The names of the files. There are none if the tracks came from the config's recipe, which a model then records.
    files: Vec<String>,
    fingerprints: Option<TrainingFingerprints>,
}

impl TrackData {
    pub fn load(config: &Config, data: &Data, progress: &dyn Progress) -> Result<Self> {
        let sets = if data.files.is_empty() {
            vec![generate(config, progress)?]
        } else {
            data.datasets(progress)?
        };
        let recorded = sets.iter().filter(|set| set.origin.layout != Layout::Generated);
        let tracks =
            recorded.flat_map(|set| &set.tracks).filter(|track| track.split() != Split::Test);
        let fingerprints = TrainingFingerprints::of_updates(&updates(tracks));
        let loaded = Self { sets, files: data.names(), fingerprints };
        if loaded.counts().contains(&0) {
            let cause = "too few 2D updates to train, validate and test on: it takes ten tracks that have some";
            return Err(Error::unsuitable(loaded.names().join(", "), cause));
        }
        Ok(loaded)
    }

    fn tracks(&self, split: Split) -> impl Iterator<Item = &Track> {
        self.sets.iter().flat_map(|set| &set.tracks).filter(move |track| track.split() == split)
    }

    fn counts(&self) -> [usize; 3] {
        [Split::Training, Split::Validation, Split::Test]
            .map(|split| self.tracks(split).flat_map(Track::problems).count())
    }

    fn samples(&self, split: Split) -> Vec<gainsmith_surrogate::Sample<'_>> {
        let samples = Vec::from_iter(self.tracks(split)).into_par_iter().flat_map_iter(|track| {
            let sensitivity = track.sensitivity();
            track.updates().map(move |update| gainsmith_surrogate::Sample {
                predicted: update.predicted,
                measurement: update.measurement,
                downstream: sensitivity.as_ref().map(|steps| steps[update.position]),
            })
        });
        samples.collect()
    }
}

impl TrainingData for TrackData {
    fn names(&self) -> Vec<String> {
        if self.files.is_empty() { vec!["generated tracks".into()] } else { self.files.clone() }
    }

    fn describe(&self) -> String {
        let [training, validation, test] = self.counts();
        format!("training on {training} updates; {validation} validate and {test} test")
    }

    fn card(&self, config: &Config) -> ModelCard {
        let (mut card, recipe) =
            (ModelCard::default(), self.files.is_empty().then_some(&config.generate));
        card.config =
            json!({ "generate": recipe, "surrogate": config.surrogate, "train": config.train });
        card.data = json!(Vec::from_iter(self.sets.iter().map(|set| &set.origin)));
        (card.seed, card.fingerprints) = (config.train.seed, self.fingerprints.clone());
        card
    }

    fn check(&self, limits: &Limits) -> std::result::Result<(), Invalid> {
        let has = |layout| self.sets.iter().any(|set| set.origin.layout == layout);
        let holds = match (has(Layout::Generated), has(Layout::States)) {
            (true, _) => Holds::Truth,
            (_, true) => Holds::Tracks,
            _ => Holds::Updates,
        };
        limits.check_tracks(holds, false)
    }

    fn task(&self, config: &Config) -> Result<(Box<dyn Task>, Option<FloatNetwork>)> {
        let [training, validation] =
            [Split::Training, Split::Validation].map(|split| self.samples(split));
        let problem = Problem::new(&config.surrogate, &training, &validation);
        let problem =
            problem.map_err(|invalid| Error::unsuitable(self.names().join(", "), invalid))?;
        Ok((Box::new(problem), None))
    }

    fn parts(&self) -> Box<dyn Iterator<Item = Part<'_>> + '_> {
        Box::new(Part::of_datasets(&self.sets))
    }

    fn test_sample(&self) -> Sample {
        Sample { tracks: self.tracks(Split::Test).cloned().collect(), ..Sample::default() }
    }
}
