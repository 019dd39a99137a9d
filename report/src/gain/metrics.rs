//! Measures the models of the gain as the tracks go by.

use gainsmith_datasets::{Dataset, Layout, Origin, Split, Track};
use gainsmith_surrogate::{Model, ModelFile, Update};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::accuracy::{self, Accuracy};
use super::closure::{self, Closure};
use crate::repeats::{Repeats, key};

/// A model's figures on the tracks that it never trained on.
#[derive(Serialize)]
pub(super) struct Metrics {
    /// The number of evaluated tracks, or blocks of a log.
    pub tracks: usize,
    /// The number of tracks that were left out because the model was trained or validated on them.
    pub seen_tracks: usize,
    /// The number of evaluated 2D updates that repeat an earlier one.
    pub repeated_updates: usize,
    /// The number of different updates that would tell as much as the evaluated ones.
    pub effective_updates: usize,
    /// The number of different tracks that would tell as much as those that the exact filter keeps.
    pub effective_tracks: usize,
    /// Whether the evaluated tracks are sure to be new to the model. One of version 1 cannot tell a copy of its data.
    pub unseen: bool,
    /// The number of bad rows that the readers were told to skip.
    pub skipped_rows: usize,
    #[serde(flatten)]
    pub accuracy: Accuracy,
    /// The figures of the fit, or `None` for an update log, which has no tracks to fit.
    pub closure: Option<Closure>,
}

/// Measures a model and perhaps its baseline on the same tracks, those that neither has trained on.
pub(crate) struct GainEvaluator<'a> {
    models: Vec<&'a Model>,
    /// The training data that are known by their origin: generated files, and the tables of models without fingerprints.
    trained_on: Vec<Origin>,
    tallies: Vec<Tally>,
    /// The tallies in case the current table proves to be training data, which its origin shows only at its end.
    if_seen: Option<Vec<Tally>>,
    tracks: usize,
    unseen: bool,
    skipped_rows: usize,
}

#[derive(Clone, Default)]
struct Tally {
    tracks: usize,
    accuracy: accuracy::Tally,
    closure: closure::Tally,
    update_repeats: Repeats,
    track_repeats: Repeats,
}

impl<'a> GainEvaluator<'a> {
    pub fn new(files: &[&'a ModelFile]) -> Self {
        let models = Vec::from_iter(files.iter().map(|file| file.model()));
        let origins =
            |model: &&Model| Vec::<Origin>::deserialize(&model.card.data).unwrap_or_default();
        let by_origin = |model: &&'a Model| {
            let has_fingerprints = model.card.fingerprints.is_some();
            let origins = origins(model).into_iter();
            origins.filter(move |origin| origin.layout == Layout::Generated || !has_fingerprints)
        };
        Self {
            trained_on: models.iter().flat_map(by_origin).collect(),
            tallies: vec![Tally::default(); models.len()],
            if_seen: None,
            tracks: 0,
            unseen: models.iter().all(|model| !origins(model).is_empty()),
            skipped_rows: 0,
            models,
        }
    }

    /// The figures of the model, and of its baseline.
    pub(super) fn metrics(self) -> (Metrics, Option<Metrics>) {
        let metrics =
            |Tally { tracks, accuracy, closure, update_repeats, track_repeats }| Metrics {
                tracks,
                seen_tracks: self.tracks - tracks,
                repeated_updates: update_repeats.count,
                effective_updates: update_repeats.effective(),
                effective_tracks: track_repeats.effective(),
                unseen: self.unseen,
                skipped_rows: self.skipped_rows,
                accuracy: accuracy.finish(),
                closure: closure.finish(),
            };
        let mut all = self.tallies.into_iter().map(metrics);
        (all.next().expect("there is a model"), all.next())
    }

    fn has_unknown_tables(&self) -> bool {
        self.trained_on.iter().any(|origin| origin.layout != Layout::Generated)
    }

    pub fn end_file(&mut self, Dataset { origin, skipped_rows, .. }: &Dataset) {
        let is_known = self.trained_on.iter().any(|known| known.sequence == origin.sequence);
        if let Some(tallies) = self.if_seen.take().filter(|_| is_known) {
            self.tallies = tallies;
        }
        self.unseen &= match origin.layout {
            Layout::Generated => {
                !self.trained_on.iter().any(|known| known.shares_seed_with(origin))
            }
            _ => is_known || !self.has_unknown_tables(),
        };
        self.skipped_rows += skipped_rows;
    }

    pub fn add(&mut self, chunk: &[Track], sequence: Option<&str>) {
        if sequence.is_none() && self.has_unknown_tables() {
            self.if_seen.get_or_insert_with(|| self.tallies.clone());
        }
        let Self { models, trained_on, .. } = &*self;
        let is_training_track = |track: &Track| {
            sequence.is_some_and(|sequence| {
                trained_on.iter().any(|origin| origin.has_training_track(sequence, track))
            })
        };
        let fingerprints =
            Vec::from_iter(models.iter().filter_map(|model| model.card.fingerprints.as_ref()));
        let new = chunk.par_iter().filter(|track| !is_training_track(track)).filter_map(|track| {
            track.without(|update| fingerprints.iter().any(|known| known.has_update(update)))
        });
        let measured: Vec<_> = new
            .map(|track| {
                let measure = |model: &&Model| {
                    (accuracy::measure(model, &track), closure::measure(&model.surrogate, &track))
                };
                (track.split(), Keys::of(&track), Vec::from_iter(models.iter().map(measure)))
            })
            .collect();
        self.tracks += chunk.len();
        for (split, keys, by_model) in measured {
            let tests = self.if_seen.as_mut().filter(|_| split == Split::Test);
            for tallies in tests.into_iter().chain([&mut self.tallies]) {
                for (tally, (rows, outcome)) in tallies.iter_mut().zip(&by_model) {
                    tally.tracks += 1;
                    rows.iter().for_each(|row| tally.accuracy.add(row));
                    outcome.iter().for_each(|outcome| tally.closure.add(outcome));
                    keys.updates.iter().for_each(|&key| _ = tally.update_repeats.add(key, 1.0));
                    if !matches!(outcome, None | Some(closure::Outcome::LostByExact)) {
                        tally.track_repeats.add(keys.track, 1.0);
                    }
                }
            }
        }
    }
}

/// The hashes by which copies of a track and of each of its 2D updates are recognised.
struct Keys {
    track: u64,
    updates: Vec<u64>,
}

impl Keys {
    fn of(track: &Track) -> Self {
        let first = track.path().map(|(first, _)| first).into_iter();
        let states = first.chain(track.problems().map(|(state, _)| state));
        let of_update = |(state, _): Update| key(state.parameters.iter().chain(&state.covariance));
        Self {
            track: key(states.flat_map(|state| &state.parameters)),
            updates: track.problems().map(of_update).collect(),
        }
    }
}
