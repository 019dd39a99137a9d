//! All that is measured of a model on some data.

use gainsmith_datasets::{Dataset, Origin, Track};
use gainsmith_surrogate::Model;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Accuracy, Closure};

/// A model's figures on the tracks that it never trained on.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// The tracks, or blocks of a log, that were judged.
    pub tracks: usize,
    /// Those that were left out because the model trained or was validated on them.
    pub seen_tracks: usize,
    /// Of the gains.
    #[serde(flatten)]
    pub accuracy: Accuracy,
    /// Of the fit. An update log has no tracks to fit.
    pub closure: Option<Closure>,
}

impl Metrics {
    /// Of data that the model's card lists as its own, only the test tracks are judged.
    pub fn new(model: &Model, datasets: &[Dataset]) -> Self {
        let trained_on = Vec::<Origin>::deserialize(&model.card.data).unwrap_or_default();
        let tracks: Vec<&Track> =
            datasets.iter().flat_map(|dataset| dataset.unseen(&trained_on)).collect();
        Self {
            tracks: tracks.len(),
            seen_tracks: datasets.iter().map(|dataset| dataset.tracks.len()).sum::<usize>()
                - tracks.len(),
            accuracy: Accuracy::new(model, &tracks),
            closure: Closure::new(&model.surrogate, &tracks),
        }
    }

    /// The headline figures, which a model's card carries.
    pub fn summary(&self) -> Value {
        let Accuracy { updates, mse, mse_zeroed, fallback, .. } = self.accuracy;
        let sigma_ratio = self.closure.as_ref().map(|closure| closure.sigma_ratio.p99);
        json!({ "updates": updates, "mse": mse, "mse_zeroed": mse_zeroed, "fallback": fallback, "sigma_ratio": sigma_ratio })
    }
}
