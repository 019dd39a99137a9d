//! The classes that should pass.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::model::MAX_CLASSES;

/// One class, or several in rising order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Written", into = "Written")]
pub struct Signal(Vec<i32>);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a class, or a list of classes")]
enum Written {
    One(i32),
    Several(Vec<i32>),
}

impl Signal {
    /// These classes, in any order.
    pub fn new(mut classes: Vec<i32>) -> Self {
        classes.sort_unstable();
        classes.dedup();
        Self(classes)
    }

    /// The signal that is stated or else the largest class, or why these classes make no classifier with it.
    pub(crate) fn among(classes: &[i32], stated: Option<&Self>) -> Result<Self, String> {
        let signal = stated.cloned().unwrap_or(Self(Vec::from_iter(classes.last().copied())));
        match classes.len() {
            ..2 => Err(format!("has only the class {classes:?}, and a classifier needs two")),
            many if many > MAX_CLASSES => {
                Err(format!("has {many} different values, and the limit is {MAX_CLASSES} classes"))
            }
            _ if signal.0.is_empty() || signal.places(classes).len() < signal.0.len() => Err(
                format!("has the classes {classes:?}, and the signal {signal} is not among them"),
            ),
            count if count == signal.0.len() => {
                Err(format!("has the classes {classes:?}, and the signal leaves no background"))
            }
            _ => Ok(signal),
        }
    }

    /// Whether this is a signal of a classifier with these classes.
    pub(crate) fn suits(&self, classes: &[i32]) -> bool {
        classes.is_sorted_by(|a, b| a < b) && Self::among(classes, Some(self)).is_ok()
    }

    /// The classes.
    pub fn classes(&self) -> &[i32] {
        &self.0
    }

    /// Whether a class should pass.
    pub fn contains(&self, class: i32) -> bool {
        self.0.contains(&class)
    }

    /// The positions of its classes among all.
    pub(crate) fn places(&self, classes: &[i32]) -> Vec<usize> {
        (0..classes.len()).filter(|&at| self.contains(classes[at])).collect()
    }

    /// Its probability, from that of each of these classes or of the second of two.
    pub fn score(&self, classes: &[i32], probabilities: &[f32]) -> f32 {
        match *probabilities {
            [second] if self.contains(classes[1]) => second,
            [second] => 1.0 - second,
            _ => classes
                .iter()
                .zip(probabilities)
                .filter(|(class, _)| self.contains(**class))
                .map(|(_, share)| share)
                .sum(),
        }
    }
}

/// The log-odds of a probability, which stay finite.
pub fn log_odds(score: f32) -> f32 {
    (score / (1.0 - score).max(0.0)).ln().clamp(-100.0, 100.0)
}

impl Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(i32::to_string)).join(" or "))
    }
}

impl From<Written> for Signal {
    fn from(written: Written) -> Self {
        match written {
            Written::One(class) => Self(vec![class]),
            Written::Several(classes) => Self::new(classes),
        }
    }
}

impl From<Signal> for Written {
    fn from(Signal(classes): Signal) -> Self {
        if let [class] = classes[..] { Self::One(class) } else { Self::Several(classes) }
    }
}
