//! How well a model's σ describes its errors. A pull is the target less the model's value, over σ.

use std::collections::BTreeMap;

use gainsmith_surrogate::table::{Column, ONE_SIGMA};
use serde::Serialize;

use super::tally::bin_of;

const INPUT_BINS: usize = 10;
const SIGMA_BINS_PER_DECADE: f64 = 8.0;
/// The histogram of pulls has so many bins, of this width, around 0.
const PULL_BINS: usize = 40;
const PULL_STEP: f64 = 0.25;
/// The share of fewer rows is too far from a Gaussian for its error to mean anything.
const FEWEST_IN_A_BIN: usize = 30;

/// The pulls of one output, counted a row at a time.
#[derive(Clone)]
pub(super) struct PullTally {
    all: Counts,
    within_two: usize,
    histogram: [usize; PULL_BINS],
    by_sigma: BTreeMap<i32, Counts>,
    by_input: Vec<[Counts; INPUT_BINS]>,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    rows: usize,
    within: usize,
    /// A target that equals the value counts as a half.
    above: f64,
}

/// The pulls of one output.
#[derive(Serialize)]
pub(super) struct Pulls {
    #[serde(flatten)]
    pub overall: Shares,
    /// The share of the rows within 2σ, which for a Gaussian is 95.45%.
    pub within_two_sigma: f64,
    /// The centre of each bin of the pull, and the density there.
    pub histogram: Vec<(f64, f64)>,
    /// The bins of σ, and then those of each input.
    pub profiles: Vec<Profile>,
}

/// The pulls of some rows.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Shares {
    pub rows: usize,
    /// The share of the targets within σ of the value.
    pub coverage: f64,
    /// The share of the targets above the value.
    pub above: f64,
}

/// The pulls along σ or along an input.
#[derive(Serialize)]
pub(super) struct Profile {
    pub name: String,
    /// Whether the bins are even in the logarithm.
    pub logarithmic: bool,
    /// The bins that have enough rows to judge.
    pub bins: Vec<Bin>,
}

#[derive(Serialize)]
pub(super) struct Bin {
    pub range: [f64; 2],
    #[serde(flatten)]
    pub shares: Shares,
}

impl PullTally {
    pub fn new(inputs: usize) -> Self {
        Self {
            all: Counts::default(),
            within_two: 0,
            histogram: [0; PULL_BINS],
            by_sigma: BTreeMap::new(),
            by_input: vec![Default::default(); inputs],
        }
    }

    pub fn add(&mut self, inputs: &[Column], row: &[f64], error: f64, sigma: f64) {
        let count = |counts: &mut Counts| {
            counts.rows += 1;
            counts.within += usize::from(error.abs() <= sigma);
            counts.above += if error == 0.0 { 0.5 } else { f64::from(error > 0.0) };
        };
        count(&mut self.all);
        self.within_two += usize::from(error.abs() <= 2.0 * sigma);
        let position = error / sigma / PULL_STEP + 0.5 * PULL_BINS as f64;
        if (0.0..PULL_BINS as f64).contains(&position) {
            self.histogram[position as usize] += 1;
        }
        if sigma.is_normal() {
            let bin = (sigma.log10() * SIGMA_BINS_PER_DECADE).floor() as i32;
            count(self.by_sigma.entry(bin).or_default());
        }
        for ((bins, column), &x) in self.by_input.iter_mut().zip(inputs).zip(row) {
            count(&mut bins[bin_of(column, x, INPUT_BINS)]);
        }
    }

    /// Gives `None` if no row had a σ above zero, as for a constant.
    pub fn finish(&self, inputs: &[Column], target: &Column) -> Option<Pulls> {
        let edge = |index: i32| 10_f64.powf(f64::from(index) / SIGMA_BINS_PER_DECADE);
        let bins = self.by_sigma.iter().map(|(&at, &counts)| ([edge(at), edge(at + 1)], counts));
        let by_sigma = Profile::new(target.sigma_name(), true, bins);
        let by_input = inputs.iter().zip(&self.by_input).map(|(column, bins)| {
            let edge = |index: usize| column.at(index as f64 / INPUT_BINS as f64);
            let bins = (0..INPUT_BINS).map(|at| ([edge(at), edge(at + 1)], bins[at]));
            Profile::new(column.name.clone(), column.logarithmic, bins)
        });
        let share = |count: usize| count as f64 / self.all.rows as f64;
        let density = |(at, &count): (usize, &usize)| {
            ((at as f64 + 0.5 - 0.5 * PULL_BINS as f64) * PULL_STEP, share(count) / PULL_STEP)
        };
        (!self.by_sigma.is_empty()).then(|| Pulls {
            overall: self.all.shares(),
            within_two_sigma: share(self.within_two),
            histogram: self.histogram.iter().enumerate().map(density).collect(),
            profiles: [by_sigma].into_iter().chain(by_input).collect(),
        })
    }
}

impl Counts {
    fn shares(self) -> Shares {
        let rows = self.rows as f64;
        Shares { rows: self.rows, coverage: self.within as f64 / rows, above: self.above / rows }
    }
}

impl Profile {
    fn new(
        name: String,
        logarithmic: bool,
        bins: impl Iterator<Item = ([f64; 2], Counts)>,
    ) -> Self {
        let bins = bins.filter(|(_, counts)| counts.rows >= FEWEST_IN_A_BIN);
        let bins = bins.map(|(range, counts)| Bin { range, shares: counts.shares() }).collect();
        Self { name, logarithmic, bins }
    }
}

/// How far a share lies from that of a right model.
#[derive(Clone, Copy)]
pub(super) struct Deviation {
    pub size: f64,
    /// The statistical error that a right model has on these rows.
    pub error: f64,
}

impl Shares {
    pub fn coverage_error(self) -> Deviation {
        self.deviation(self.coverage, ONE_SIGMA)
    }

    pub fn bias(self) -> Deviation {
        self.deviation(self.above, 0.5)
    }

    fn deviation(self, found: f64, right: f64) -> Deviation {
        let error = (right * (1.0 - right) / self.rows as f64).sqrt();
        Deviation { size: (found - right).abs(), error }
    }
}

impl Pulls {
    /// All rows together, and then each bin.
    pub fn samples(&self) -> impl Iterator<Item = Shares> + Clone {
        let bins = self.profiles.iter().flat_map(|profile| &profile.bins);
        [self.overall].into_iter().chain(bins.map(|bin| bin.shares))
    }
}
