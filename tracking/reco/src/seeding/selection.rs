//! Selection: classifiers that drop what is unlikely to be a track's. One of triplets saves the search its time, and
//! one of n-tuplets takes out fakes.

use gainsmith_surrogate::classifier::ClassifierFile;

use super::doublets::Doublet;
use super::kinks::{Kinks, Triplet};
use super::point::Point;
use super::search::{Path, holes};
use super::tables::Tables;

/// What a classifier reads.
pub type Features = [f32; 12];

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

    /// The names of its features. `docs/selector.md` says what each is.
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

/// Whether each row passes.
pub(super) fn passes(model: &ClassifierFile, rows: impl Iterator<Item = Features>) -> Vec<bool> {
    let mut inputs = Vec::new();
    rows.for_each(|row| inputs.extend_from_slice(&row));
    let margins = model.classifier().margins(&inputs);
    margins.into_iter().map(|margin| margin >= 0).collect()
}

/// `neighbours` is 2 if a link goes on inward from it, plus 1 if one comes from further out.
pub(super) fn of_triplet(
    tables: &Tables,
    kinks: &Kinks,
    triplet: &Triplet,
    neighbours: u8,
) -> Features {
    let &Triplet { points: [outer, middle, inner], doublets: [first, second] } = triplet;
    let (bend, cot_variance) =
        (kinks.bend(tables, triplet), kinks.cot_variance(second.inverse_length));
    let window = (cot_variance * bend.variance).sqrt() / second.inverse_length.powi(2);
    let incidence = tables.layers[inner.layer as usize].incidence(second.cot);
    let own = [
        rough_log((second.cot - first.cot).powi(2) / cot_variance + 0.25),
        rough_log(bend.kink * bend.kink / bend.variance + 0.25),
        rough_log(window * inner.density / incidence),
        -rough_log(first.inverse_length),
        -rough_log(second.inverse_length),
        neighbours.into(),
    ];
    bytemuck::cast([of_ends(tables, [outer, middle, middle, inner], [first, second]), own])
}

/// From its two outermost points and its two innermost, with their doublets.
pub(super) fn of_ntuplet(
    tables: &Tables,
    ends: [&Point; 4],
    doublets: [&Doublet; 2],
    path: Path,
    twins: u32,
) -> Features {
    let own = [
        path.score.min(20.0),
        path.layers.min(7) as f32,
        twins.min(5) as f32,
        path.shared as f32,
        holes(tables, ends[0], doublets[0].cot, path.layers) as f32,
        rough_log(ends[0].r),
    ];
    bytemuck::cast([of_ends(tables, ends, doublets), own])
}

/// What both sites have. A track that misses the beam by d0 seems to have another curvature in each doublet.
fn of_ends(
    tables: &Tables,
    [a, b, c, inner]: [&Point; 4],
    [first, last]: [&Doublet; 2],
) -> [f32; 6] {
    let d0 =
        0.5 * (last.curvature - first.curvature) / ((c.r * inner.r).recip() - (a.r * b.r).recip());
    [
        rough_log(first.curvature.abs() / tables.cuts.max_curvature + 0.02),
        rough_log(1.0 + first.cot.abs()),
        (inner.z - last.cot * inner.r).abs(),
        rough_log(d0.abs() + 0.01),
        rough_log(inner.r),
        rough_log(inner.density),
    ]
}

/// Base 2, and linear between the powers of two: the bits of a float, read as a number.
fn rough_log(x: f32) -> f32 {
    (x.abs().to_bits() as i32 - (127 << 23)) as f32 / (1 << 23) as f32
}
