//! The networks that select triplets and n-tuplets, and the features that they read.

use gainsmith_formulas::seeding::features::FEATURES;
use gainsmith_surrogate::classifier::ClassifierFile;

/// What a classifier reads.
pub type Features = [f32; FEATURES];

/// Where in the automaton a classifier works.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// After the cut on χ², which is far cheaper, so that it also sees how a link lies among the others.
    Triplets,
    /// After the bidding, so that it also sees an n-tuplet's twin hits.
    Ntuplets,
}

/// A classifier for each site, or none.
#[derive(Clone, Debug, Default)]
pub struct Selector([Option<ClassifierFile>; 2]);

impl Site {
    /// In the order in which they come.
    pub const ALL: [Self; 2] = [Self::Triplets, Self::Ntuplets];

    /// That whose features are the inputs of this model.
    pub fn of(model: &ClassifierFile) -> Option<Self> {
        let inputs = || model.classifier().inputs().iter().map(|column| &column.name[..]);
        Self::ALL.into_iter().find(|site| inputs().eq(site.features()))
    }

    /// `triplets` or `ntuplets`.
    pub fn name(self) -> &'static str {
        ["triplets", "ntuplets"][self as usize]
    }

    /// The names of its features. `docs/reference/selector.md` says what each is.
    pub fn features(self) -> impl Iterator<Item = &'static str> {
        let own = match self {
            Self::Triplets => {
                "log_chi2_rz log_chi2_bend log_chance log_outer_length log_inner_length neighbours"
            }
            Self::Ntuplets => "score layers twins shared holes log_outer_radius",
        };
        "log_curvature log_cot z0 log_d0 log_inner_radius log_density"
            .split(' ')
            .chain(own.split(' '))
    }
}

/// Whether each row passes a classifier.
pub(super) fn passes(
    model: &ClassifierFile,
    rows: &[Features],
) -> impl Iterator<Item = bool> + use<> {
    model.classifier().margins(rows.as_flattened()).into_iter().map(|margin| margin >= 0)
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
