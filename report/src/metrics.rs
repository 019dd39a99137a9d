//! All that is measured of a model on some data.

use gainsmith_datasets::{Dataset, Layout, Origin, Reader, Split, Track};
use gainsmith_surrogate::Model;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Accuracy, Closure, accuracy, closure};

/// The tracks whose measurements are in memory at once.
const CHUNK: usize = 512;

/// A model's figures on the tracks that it never trained on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// The tracks, or blocks of a log, that were judged.
    pub tracks: usize,
    /// Those that were left out because the model trained or was validated on them.
    pub seen_tracks: usize,
    /// The bad rows that the readers were told to skip.
    pub skipped_rows: usize,
    /// Of the gains.
    #[serde(flatten)]
    pub accuracy: Accuracy,
    /// Of the fit. An update log has no tracks to fit.
    pub closure: Option<Closure>,
}

impl Metrics {
    /// Of data that the model's card lists as its own, only the test tracks are judged.
    pub fn new(model: &Model, datasets: &[Dataset]) -> Self {
        let mut judge = Judge::new(&[model]);
        for dataset in datasets {
            dataset
                .tracks
                .chunks(CHUNK)
                .for_each(|chunk| judge.add(chunk, Some(&dataset.origin.sequence), None));
            judge.skipped_rows += dataset.skipped_rows;
        }
        judge.finish().swap_remove(0)
    }

    /// The headline figures, which a model's card carries.
    pub fn summary(&self) -> Value {
        let Accuracy { updates, mse, mse_zeroed, fallback, .. } = self.accuracy;
        let sigma_ratio = self.closure.as_ref().map(|closure| closure.sigma_ratio.p99);
        json!({ "updates": updates, "mse": mse, "mse_zeroed": mse_zeroed, "fallback": fallback, "sigma_ratio": sigma_ratio })
    }
}

/// Measures models on the same tracks, those that none of them has trained on, as the files go by.
pub struct Judge<'a> {
    models: Vec<&'a Model>,
    trained_on: Vec<Origin>,
    tallies: Vec<Tally>,
    tracks: usize,
    skipped_rows: usize,
}

#[derive(Clone, Default)]
struct Tally {
    tracks: usize,
    accuracy: accuracy::Tally,
    closure: closure::Tally,
}

impl<'a> Judge<'a> {
    /// For a model, and perhaps a baseline to compare it with.
    pub fn new(models: &[&'a Model]) -> Self {
        let origins =
            |model: &&Model| Vec::<Origin>::deserialize(&model.card.data).unwrap_or_default();
        let (trained_on, tallies) =
            (models.iter().flat_map(origins).collect(), vec![Tally::default(); models.len()]);
        Self { models: models.to_vec(), trained_on, tallies, tracks: 0, skipped_rows: 0 }
    }

    /// Takes in a whole file, and returns its reader's warnings.
    pub fn read(&mut self, mut reader: Reader) -> gainsmith_files::Result<Vec<String>> {
        // A table is recognised only at its end, so until then both outcomes are tallied.
        let sequence = reader.sequence().map(String::from);
        let in_doubt = sequence.is_none()
            && self.trained_on.iter().any(|origin| origin.layout != Layout::Generated);
        let mut if_seen = in_doubt.then(|| self.tallies.clone());
        while let Some(chunk) = reader.next_chunk()? {
            self.add(&chunk, sequence.as_deref(), if_seen.as_mut());
        }
        let Dataset { origin, warnings, skipped_rows, .. } = reader.finish()?;
        if let Some(tallies) = if_seen
            && self.trained_on.iter().any(|known| known.sequence == origin.sequence)
        {
            self.tallies = tallies;
        }
        self.skipped_rows += skipped_rows;
        Ok(warnings)
    }

    /// The figures of each model.
    pub fn finish(self) -> Vec<Metrics> {
        let metrics = |Tally { tracks, accuracy, closure }| Metrics {
            tracks,
            seen_tracks: self.tracks - tracks,
            skipped_rows: self.skipped_rows,
            accuracy: accuracy.finish(),
            closure: closure.finish(),
        };
        self.tallies.into_iter().map(metrics).collect()
    }

    fn add(
        &mut self,
        chunk: &[Track],
        sequence: Option<&str>,
        mut if_seen: Option<&mut Vec<Tally>>,
    ) {
        let taught = |track: &Track| {
            sequence.is_some_and(|sequence| {
                self.trained_on.iter().any(|origin| origin.has_taught(sequence, track))
            })
        };
        let unseen: Vec<&Track> = chunk.iter().filter(|track| !taught(track)).collect();
        self.tracks += chunk.len();
        for (index, model) in self.models.iter().enumerate() {
            let measure = |&track: &&'_ Track| {
                (accuracy::measure(model, track), closure::measure(&model.surrogate, track))
            };
            for (track, (rows, outcome)) in
                unseen.iter().zip(unseen.par_iter().map(measure).collect::<Vec<_>>())
            {
                let tests = if_seen
                    .as_mut()
                    .filter(|_| track.split() == Split::Test)
                    .map(|tallies| &mut tallies[index]);
                for tally in tests.into_iter().chain([&mut self.tallies[index]]) {
                    tally.tracks += 1;
                    rows.iter().for_each(|row| tally.accuracy.add(row));
                    outcome.iter().for_each(|outcome| tally.closure.add(outcome));
                }
            }
        }
    }
}
