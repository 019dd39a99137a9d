//! The scores of several reconstructions of the same events, side by side.

use gainsmith_events::Score;
use minijinja::context;
use minijinja::value::Serde;
use serde_json::{Value, json};

use super::efficiencies::{COLOURS, efficiencies};
use crate::page::render;

/// The scores of some files of tracks, each with its file's name.
#[derive(Clone, Debug)]
pub struct Comparison(pub Vec<(String, Score)>);

impl Comparison {
    /// The most scores that a plot can tell apart.
    pub const MOST: usize = COLOURS.len();

    /// The figures of a lone score, or else `scores`, which has those of each with its `file`.
    pub fn json(&self) -> Value {
        if let [(_, score)] = &self.0[..] {
            return score.json().into();
        }
        let named = self.0.iter().map(|(file, score)| {
            Value::from_iter(score.json().into_iter().chain([("file".to_owned(), json!(file))]))
        });
        json!({ "scores": Value::from_iter(named) })
    }

    /// Each figure's name, and its text for each score.
    pub fn rows(&self) -> Vec<(String, Vec<String>)> {
        let mut rows = Vec::<(String, Vec<String>)>::new();
        for (column, (_, score)) in self.0.iter().enumerate() {
            let (name, bins) = match score.forward() {
                Some(forward) => ("p", forward.efficiencies()[0]),
                None => ("pt", &score.efficiencies().by_pt[..]),
            };
            let binned = bins.iter().map(|bin| {
                (
                    format!("efficiency_{name}_{:?}_{:?}", bin.range[0], bin.range[1]),
                    bin.share().into(),
                )
            });
            for (name, value) in score.figures().into_iter().chain(binned) {
                let at = rows.iter().position(|(known, _)| *known == name).unwrap_or_else(|| {
                    rows.push((name, vec!["undefined".into(); self.0.len()]));
                    rows.len() - 1
                });
                if let Some(number) = value.as_f64() {
                    rows[at].1[column] =
                        if value.is_f64() { format!("{number:.4}") } else { number.to_string() };
                }
            }
        }
        rows
    }

    /// The letter that stands for a score in a plot and above a column.
    pub fn letters(&self) -> Vec<String> {
        ('A'..).take(self.0.len()).map(String::from).collect()
    }

    /// The page, on which the efficiencies lie over each other.
    pub fn html(&self) -> String {
        let letters = self.letters();
        let scores = Vec::from_iter(
            letters.iter().zip(&self.0).map(|(letter, (_, score))| (&letter[..], score)),
        );
        let files = Vec::from_iter(letters.iter().zip(self.0.iter().map(|(file, _)| file)));
        let values = context! { files => Serde(files), rows => Serde(self.rows()), plots => Serde(efficiencies(&scores)) };
        render(include_str!("comparison.html"), values)
    }
}
