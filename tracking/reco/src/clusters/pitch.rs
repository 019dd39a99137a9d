//! What a user states of the grids of cells.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use gainsmith_files::{Invalid, Validate};
use serde::Deserialize;

/// The allowed range of a pitch in mm.
pub(super) const PITCHES: RangeInclusive<f64> = 1e-4..=1e4;

/// A grid of equal cells about the middle of a module.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub struct Pitch {
    /// A cell's size along loc0 and loc1, in mm.
    pub size: [f64; 2],
    /// The numbers of channels along loc0 and loc1. Without them, listed measurements show where the grid begins, or
    /// else it just covers the module.
    pub channels: Option<[u32; 2]>,
}

/// The grids that a user states.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pitches {
    /// The grid of the modules in each of these volumes.
    pub by_volume: BTreeMap<u64, Pitch>,
    /// The grid of the modules in all other volumes.
    pub elsewhere: Option<Pitch>,
}

impl From<[f64; 2]> for Pitch {
    fn from(size: [f64; 2]) -> Self {
        Self { size, channels: None }
    }
}

impl TryFrom<Vec<f64>> for Pitch {
    type Error = &'static str;

    fn try_from(numbers: Vec<f64>) -> Result<Self, Self::Error> {
        let is_count = |count: f64| count >= 1.0 && f64::from(count as u32) == count;
        match numbers[..] {
            [u, v] => Ok([u, v].into()),
            [u, v, nu, nv] if is_count(nu) && is_count(nv) => {
                Ok(Self { size: [u, v], channels: Some([nu as u32, nv as u32]) })
            }
            _ => Err(
                "expected 2 numbers, the sizes of a cell, which 2 whole numbers of channels may follow",
            ),
        }
    }
}

impl Pitches {
    /// The grid of a module in this volume. A pitch that the detector states gives way only to a grid with its
    /// channels.
    pub(super) fn of(&self, volume: u64, in_detector: Option<[f64; 2]>) -> Option<Pitch> {
        let given = self.by_volume.get(&volume).copied().or(self.elsewhere);
        let in_detector = in_detector.filter(|both| both.iter().all(|size| PITCHES.contains(size)));
        given.filter(|pitch| pitch.channels.is_some()).or(in_detector.map(Pitch::from)).or(given)
    }
}

impl Validate for Pitches {
    fn validate(&self) -> Result<(), Invalid> {
        let mut all = self.by_volume.values().chain(&self.elsewhere).flat_map(|pitch| pitch.size);
        all.try_for_each(|size| Invalid::unless_in("pitch", size, PITCHES))
    }
}
