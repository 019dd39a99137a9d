//! Inputs that are held in memory.

use gainsmith_datasets::Track;
use gainsmith_report::Part;
use gainsmith_surrogate::table::random_rows;
use gainsmith_surrogate::{Inputs, Kind};

use super::{Needs, generate, updates};
use crate::{Config, Data, Progress, Result};

/// What a model is called with, in memory.
#[derive(Default)]
pub(crate) struct Sample {
    pub tracks: Vec<Track>,
    pub rows: Vec<f32>,
}

impl Sample {
    /// Reads all the inputs that the files hold for this model.
    pub fn read(data: &Data, model: &dyn Kind, progress: &dyn Progress) -> Result<Self> {
        let mut sample = Self::default();
        for part in data.parts(model, Needs::Inputs, progress)? {
            sample.add(part?);
        }
        Ok(sample)
    }

    /// Makes up inputs for a model without data: tracks of the default recipe and this seed, or random rows within the
    /// model's trained ranges.
    pub fn made_up(
        model: &dyn Kind,
        tracks: usize,
        rows: usize,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Self> {
        if let Some([inputs, _]) = model.columns() {
            return Ok(Self { rows: random_rows(inputs, rows), ..Self::default() });
        }
        let mut config = Config::default();
        (config.generate.tracks, config.generate.seed) = (tracks as u64, seed);
        Ok(Self { tracks: generate(&config, progress)?.tracks, ..Self::default() })
    }

    /// Adds a part that holds inputs alone.
    pub fn add(&mut self, part: Part) {
        match part {
            Part::Tracks(tracks, _) => self.tracks.extend(tracks.into_owned()),
            Part::Rows(rows) => self.rows.extend(rows.iter().map(|&value| value as f32)),
            _ => {}
        }
    }

    /// Calls `work` with the sample as this model's inputs.
    pub fn with<T>(&self, model: &dyn Kind, work: impl FnOnce(Inputs) -> T) -> T {
        match model.columns() {
            Some([inputs, _]) => work(Inputs::Rows(&self.rows, inputs.len())),
            None => work(Inputs::Updates(&updates(&self.tracks))),
        }
    }
}
