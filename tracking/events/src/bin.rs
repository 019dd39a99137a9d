//! Counts of particles and tracks, of which every score is made.

use serde::{Deserialize, Serialize};

/// The result of matching a track to the truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The first track of the particle with this index.
    Found(u32),
    /// The first track of a particle that left hits but is not listed, such as a secondary.
    Unlisted,
    /// A further track of a particle that has one already.
    Duplicate,
    /// A track that matches no particle.
    Fake,
    /// A track that does not count, since the truth of all its hits is unknown.
    Unknown,
}

/// A share in one interval of η, pT or radius.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    /// The lower and the upper edge of the interval.
    pub range: [f64; 2],
    /// The number of particles or tracks in the interval.
    pub all: usize,
    /// The number of entries that count toward the share.
    pub counted: usize,
}

impl Bin {
    pub(crate) const EMPTY: Self = Self { range: [0.0; 2], all: 0, counted: 0 };

    /// The share of the entries that count, or `None` if there are no entries.
    pub fn share(&self) -> Option<f64> {
        ratio(self.counted, self.all)
    }

    /// Wilson's interval of one standard deviation around that share, which has a width at 0 and at 1 too.
    pub fn interval(&self) -> Option<[f64; 2]> {
        let (share, all) = (self.share()?, self.all as f64);
        let half = (all * share * (1.0 - share) + 0.25).sqrt();
        Some([-half, half].map(|side| (all * share + 0.5 + side) / (all + 1.0)))
    }

    pub(crate) fn add(&mut self, counts: bool) {
        (self.all, self.counted) = (self.all + 1, self.counted + usize::from(counts));
    }

    pub(crate) fn between(edges: &[f64]) -> Vec<Self> {
        edges.windows(2).map(|pair| Self { range: [pair[0], pair[1]], ..Self::EMPTY }).collect()
    }

    pub(crate) fn add_among(bins: &mut [Self], value: f64, counts: bool) {
        let holds_value = |bin: &&mut Self| (bin.range[0]..bin.range[1]).contains(&value);
        bins.iter_mut().filter(holds_value).for_each(|bin| bin.add(counts));
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        (self.all, self.counted) = (self.all + other.all, self.counted + other.counted);
    }

    pub(crate) fn absorb_all(bins: &mut [Self], others: &[Self]) {
        bins.iter_mut().zip(others).for_each(|(bin, other)| bin.absorb(other));
    }
}

pub(crate) fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
