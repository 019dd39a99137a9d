//! Counts of particles and tracks, of which every score is made.

use serde::{Deserialize, Serialize};

/// What a track is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The first of the particle at this position.
    Found(u32),
    /// The first of a particle that left hits but is not listed, such as a secondary.
    Unlisted,
    /// Another track has its particle.
    Duplicate,
    /// It matches no particle.
    Fake,
    /// The truth of all its hits is unknown, so it does not count.
    Unknown,
}

/// A share in one interval of η or pT.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    /// Its edges.
    pub range: [f64; 2],
    /// The particles or tracks in it.
    pub all: usize,
    /// Those of them that count toward the share.
    pub counted: usize,
}

impl Bin {
    pub(crate) const EMPTY: Self = Self { range: [0.0; 2], all: 0, counted: 0 };

    /// `None` if it is empty.
    pub fn share(&self) -> Option<f64> {
        ratio(self.counted, self.all)
    }

    pub(crate) fn add(&mut self, counts: bool) {
        (self.all, self.counted) = (self.all + 1, self.counted + usize::from(counts));
    }

    pub(crate) fn between(edges: &[f64]) -> Vec<Self> {
        edges.windows(2).map(|pair| Self { range: [pair[0], pair[1]], ..Self::EMPTY }).collect()
    }

    pub(crate) fn add_among(bins: &mut [Self], value: f64, counts: bool) {
        let is_own = |bin: &&mut Self| (bin.range[0]..bin.range[1]).contains(&value);
        bins.iter_mut().filter(is_own).for_each(|bin| bin.add(counts));
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        (self.all, self.counted) = (self.all + other.all, self.counted + other.counted);
    }
}

pub(crate) fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
