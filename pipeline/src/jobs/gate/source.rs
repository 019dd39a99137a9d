//! Measures an imported classifier against the network that it keeps, as the rows go by.

use gainsmith_report::Part;

use crate::data::SourceNetwork;
use crate::{Kind, Result};

pub(super) struct ScoreErrors<'a> {
    model: &'a dyn Kind,
    source: SourceNetwork,
    rows: usize,
    /// The sum of the squared errors of each probability.
    squares: Vec<f64>,
}

impl<'a> ScoreErrors<'a> {
    /// Returns `None` unless the model is a classifier that keeps its source network.
    pub fn new(model: &'a dyn Kind) -> Result<Option<Self>> {
        let squares = vec![0.0; model.classes().len()];
        let source = if squares.is_empty() { None } else { SourceNetwork::of(model)? };
        Ok(source.map(|source| Self { model, source, rows: 0, squares }))
    }

    pub fn add(&mut self, part: &Part) {
        let Part::Rows(rows) = part else { return };
        for errors in self.source.errors(self.model, rows) {
            self.rows += 1;
            self.squares.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error * error);
        }
    }

    /// The rms error of the worst probability.
    pub fn rms(&self) -> f64 {
        let worst = self.squares.iter().map(|sum| sum.abs()).max_by(f64::total_cmp);
        (worst.unwrap_or(f64::NAN) / self.rows as f64).sqrt()
    }
}
