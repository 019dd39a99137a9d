//! All that is measured of a model on some data.

use gainsmith_datasets::{Dataset, Layout, Origin, Split, Track};
use gainsmith_surrogate::{Model, Update};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{accuracy, closure};
use crate::repeats::{Repeats, key};
use crate::{Accuracy, Closure, Part};

/// A model's figures on the tracks that it never trained on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Metrics {
    /// The tracks, or blocks of a log, that were judged.
    pub tracks: usize,
    /// Those that were left out because the model trained or was validated on them.
    pub seen_tracks: usize,
    /// The judged 2D updates that were found to repeat an earlier one.
    pub(crate) repeated_updates: usize,
    /// The number of different updates that would tell as much as those that were judged.
    pub(crate) effective_updates: usize,
    /// The number of different tracks that would tell as much as those that the exact filter keeps.
    pub(crate) effective_tracks: usize,
    /// Whether the judged tracks are sure to be new to the model. One of version 1 cannot tell a copy of its data.
    pub unseen: bool,
    /// The bad rows that the readers were told to skip.
    pub skipped_rows: usize,
    /// Of the gains.
    #[serde(flatten)]
    pub accuracy: Accuracy,
    /// Of the fit. An update log has no tracks to fit.
    pub closure: Option<Closure>,
}

impl Metrics {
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
    /// The data of the models that do not keep their updates.
    trained_on: Vec<Origin>,
    tallies: Vec<Tally>,
    /// Such a model knows a table only at its end, so until then that outcome is tallied too.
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

impl<'a> Judge<'a> {
    /// For a model, and perhaps a baseline to compare it with.
    pub fn new(models: &[&'a Model]) -> Self {
        let origins =
            |model: &&Model| Vec::<Origin>::deserialize(&model.card.data).unwrap_or_default();
        let by_origin = |model: &&'a Model| {
            let keeps_updates = model.card.fingerprints.is_some();
            origins(model)
                .into_iter()
                .filter(move |origin| origin.layout == Layout::Generated || !keeps_updates)
        };
        Self {
            models: models.to_vec(),
            trained_on: models.iter().flat_map(by_origin).collect(),
            tallies: vec![Tally::default(); models.len()],
            if_seen: None,
            tracks: 0,
            unseen: models.iter().all(|model| !origins(model).is_empty()),
            skipped_rows: 0,
        }
    }

    /// The figures of each model.
    pub fn finish(self) -> Vec<Metrics> {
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
        self.tallies.into_iter().map(metrics).collect()
    }

    pub(super) fn take(&mut self, part: &Part) {
        match part {
            Part::Tracks(tracks, sequence) => self.add(tracks, sequence.as_deref()),
            Part::EndOfTracks(dataset) => self.end_file(dataset),
            _ => {}
        }
    }

    fn has_unknown_tables(&self) -> bool {
        self.trained_on.iter().any(|origin| origin.layout != Layout::Generated)
    }

    fn end_file(&mut self, Dataset { origin, skipped_rows, .. }: &Dataset) {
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

    fn add(&mut self, chunk: &[Track], sequence: Option<&str>) {
        if sequence.is_none() && self.has_unknown_tables() {
            self.if_seen.get_or_insert_with(|| self.tallies.clone());
        }
        let Self { models, trained_on, .. } = &*self;
        let is_taught = |track: &Track| {
            sequence.is_some_and(|sequence| {
                trained_on.iter().any(|origin| origin.has_training_track(sequence, track))
            })
        };
        let memories =
            Vec::from_iter(models.iter().filter_map(|model| model.card.fingerprints.as_ref()));
        let new = chunk.par_iter().filter(|track| !is_taught(track));
        let new = new.filter_map(|track| {
            track.without(|update| {
                memories.iter().any(|fingerprints| fingerprints.has_update(update))
            })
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

/// What tells a track and each of its 2D updates from all but their copies.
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
