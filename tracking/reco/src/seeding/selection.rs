//! Selection: classifiers that drop what is unlikely to be a track's. One of triplets saves the search its time, and
//! one of n-tuplets takes out fakes.

use gainsmith_surrogate::classifier::ClassifierFile;

use super::doublets::Doublet;
use super::kinks::{Kinks, Triplet};
use super::point::Point;
use super::selector::Features;
use super::tables::Tables;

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

/// What both sites have. A track that misses the beam by d0 seems to have another curvature in each doublet.
pub(super) fn of_ends(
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
pub(super) fn rough_log(x: f32) -> f32 {
    (x.abs().to_bits() as i32 - (127 << 23)) as f32 / (1 << 23) as f32
}
