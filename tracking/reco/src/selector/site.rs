//! The sites in the chain at which a classifier may work, and the catalogue of the features at each.

use std::fmt::{self, Display};
use std::str::FromStr;

use gainsmith_formulas::catalogue::HIT_FEATURES;
use gainsmith_formulas::ckf::features::TRACK_FEATURES;
use gainsmith_formulas::pass::Pass;
use gainsmith_formulas::seeding::features::SEED_FEATURES;

// The names of the formulas' features, in their order. `docs/reference/selector.md` says what each is.
#[rustfmt::skip]
const OF_TRIPLETS: [&str; SEED_FEATURES] = [
    "log_curvature", "log_cot", "z0", "log_d0", "log_inner_radius", "log_density",
    "log_chi2_rz", "log_chi2_bend", "log_chance", "log_outer_length", "log_inner_length", "neighbours",
    "pass", "curvature", "cot",
];
#[rustfmt::skip]
const OF_NTUPLETS: [&str; SEED_FEATURES] = [
    "log_curvature", "log_cot", "z0", "log_d0", "log_inner_radius", "log_density",
    "score", "layers", "twins", "shared", "holes", "log_outer_radius",
    "pass", "curvature", "cot",
];
#[rustfmt::skip]
const OF_TRACKS: [&str; TRACK_FEATURES] = [
    "log_pt", "log_cot", "log_d0", "log_z0", "score", "seed_score", "inward_score", "hits", "layers", "looped",
    "log_chi2", "log_inner_radius", "log_outer_radius", "outer_z", "log_all_hits", "pass",
    "d0", "z0", "phi", "theta", "qop", "sigma_d0", "sigma_z0", "sigma_phi", "sigma_theta", "sigma_qop",
    "pt", "cot", "chi2_per_ndf", "ndf", "all_hits",
];
const OF_HIT: [&str; HIT_FEATURES] = ["x", "y", "z", "r", "phi"];

/// Where in the chain a classifier works. The manual calls it a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// In the first pass after the cut on χ², which is far cheaper, so that it also sees how a link lies among the others.
    Triplets,
    /// In the first pass after the bidding, so that it also sees an n-tuplet's overlap hits.
    Ntuplets,
    /// At the same place in each later pass.
    LaterNtuplets,
    /// After the fit.
    Tracks,
}

/// An entry of a site's catalogue.
#[derive(Clone, Debug)]
pub struct Feature {
    /// The name of its column, and of a model's input.
    pub name: String,
    /// The number by which the formulas know it.
    pub position: usize,
}

impl Site {
    /// In the order in which they come.
    pub const ALL: [Self; 4] = [Self::Triplets, Self::Ntuplets, Self::LaterNtuplets, Self::Tracks];

    /// That of a pass's n-tuplets.
    pub(crate) fn of_ntuplets(pass: &Pass) -> Self {
        if pass.is_first() { Self::Ntuplets } else { Self::LaterNtuplets }
    }

    /// Its name for users, in `metrics.json` and in C++.
    pub fn name(self) -> &'static str {
        ["triplets", "ntuplets", "later_ntuplets", "tracks"][self as usize]
    }

    /// Whether it lies in the first pass.
    pub fn is_in_first_pass(self) -> bool {
        matches!(self, Self::Triplets | Self::Ntuplets)
    }

    /// Every feature that a classifier can read here.
    pub fn catalogue(self) -> Vec<Feature> {
        let (own, hits): (&[&str], _) = match self {
            Self::Triplets => (&OF_TRIPLETS, 3),
            Self::Ntuplets | Self::LaterNtuplets => (&OF_NTUPLETS, 8),
            Self::Tracks => (&OF_TRACKS, 16),
        };
        let of_hits = (1..=hits).flat_map(|hit| OF_HIT.map(|name| format!("hit{hit}_{name}")));
        let all = own.iter().map(|&name| name.to_owned()).chain(of_hits).enumerate();
        let varying = all.filter(|(_, name)| name != "pass" || !self.is_in_first_pass());
        varying.map(|(position, name)| Feature { name, position }).collect()
    }

    /// The first of those, which the networks that gainsmith trains itself read.
    pub fn usual_features(self) -> Vec<Feature> {
        self.catalogue()[..[12, 12, 13, 16][self as usize]].to_vec()
    }
}

impl Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Site {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let site = Self::ALL.into_iter().find(|site| site.name() == name);
        site.ok_or("expected triplets, ntuplets, later_ntuplets or tracks")
    }
}
