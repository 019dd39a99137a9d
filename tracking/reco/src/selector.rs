//! The networks that select triplets, n-tuplets and tracks, and the features that they read.

use gainsmith_formulas::pass::Pass;
use gainsmith_surrogate::classifier::ClassifierFile;

/// Where in the chain a classifier works.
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

/// What comes before a classifier: the positions of its hits, and its features.
pub(crate) type Candidate = (Vec<u32>, Vec<f32>);

/// A classifier for each site, or none.
#[derive(Clone, Debug, Default)]
pub struct Selector([Option<ClassifierFile>; Site::ALL.len()]);

impl Site {
    /// In the order in which they come.
    pub const ALL: [Self; 4] = [Self::Triplets, Self::Ntuplets, Self::LaterNtuplets, Self::Tracks];

    /// That whose features are the inputs of this model.
    pub fn of(model: &ClassifierFile) -> Option<Self> {
        let inputs = || model.classifier().inputs().iter().map(|column| &column.name[..]);
        Self::ALL.into_iter().find(|site| inputs().eq(site.features()))
    }

    /// That of a pass's n-tuplets.
    pub(crate) fn of_ntuplets(pass: &Pass) -> Self {
        if pass.is_first() { Self::Ntuplets } else { Self::LaterNtuplets }
    }

    /// Its name in `metrics.json` and in C++.
    pub fn name(self) -> &'static str {
        ["triplets", "ntuplets", "later_ntuplets", "tracks"][self as usize]
    }

    /// The names of its features. `docs/reference/selector.md` says what each is.
    pub fn features(self) -> impl Iterator<Item = &'static str> {
        const OF_SEEDS: &str = "log_curvature log_cot z0 log_d0 log_inner_radius log_density";
        const OF_NTUPLETS: &str = "score layers twins shared holes log_outer_radius";
        let groups = match self {
            Self::Triplets => [
                OF_SEEDS,
                "log_chi2_rz log_chi2_bend log_chance",
                "log_outer_length log_inner_length neighbours",
            ],
            Self::Ntuplets => [OF_SEEDS, OF_NTUPLETS, ""],
            Self::LaterNtuplets => [OF_SEEDS, OF_NTUPLETS, "pass"],
            Self::Tracks => [
                "log_pt log_cot log_d0 log_z0 score seed_score inward_score",
                "hits layers looped log_chi2 log_inner_radius log_outer_radius outer_z",
                "log_all_hits pass",
            ],
        };
        groups.into_iter().flat_map(str::split_whitespace)
    }
}

/// Whether each row passes a classifier. The rows stand one after the other.
pub(crate) fn passes(model: &ClassifierFile, rows: &[f32]) -> impl Iterator<Item = bool> + use<> {
    model.classifier().margins(rows).into_iter().map(|margin| margin >= 0)
}

impl Selector {
    /// The classifier at a site.
    pub fn at(&self, site: Site) -> Option<&ClassifierFile> {
        self.0[site as usize].as_ref()
    }

    /// Puts a classifier at its site, in place of any other. `None` if it has no site.
    pub fn insert(&mut self, model: ClassifierFile) -> Option<Site> {
        Site::of(&model).inspect(|&site| self.0[site as usize] = Some(model))
    }
}
