//! The inputs of the selector's classifiers. `docs/reference/selector.md` says what each is.

use crate::math::{NONE, rough_log, square};
use crate::seeding::doublet::Doublet;
use crate::seeding::graph::{Graph, Link, Node};
use crate::seeding::kinks::Kinks;
use crate::seeding::point::Point;
use crate::seeding::search::{Path, holes, points_of};
use crate::seeding::tables::Tables;

/// The number of inputs.
pub const FEATURES: usize = 12;

/// The inputs for one link of a node. `is_continued` says whether a node further out links to this one.
#[inline]
pub fn triplet_features(
    tables: &Tables,
    points: &[Point],
    node: &Node,
    link: &Link,
    is_continued: bool,
) -> [f32; FEATURES] {
    let (outer, middle) = (&points[node.outer as usize], &points[node.middle as usize]);
    let inner = &points[link.inner as usize];
    let kinks = Kinks::new(&tables.cuts, &tables.layers[middle.layer as usize], outer, middle);
    let (first, second) = (kinks.first, Doublet::new(&tables.cuts, &middle.at, &inner.at));
    let (bend, cot_variance) =
        (kinks.bend(&second, inner.at.r), kinks.cot_variance(second.inverse_length));
    let window = (cot_variance * bend.variance).sqrt() * square(second.inverse_length).recip();
    let incidence = tables.layers[inner.layer as usize].incidence(second.cot);

    let mut features = end_features(
        tables,
        [first, second],
        [outer.at.r * middle.at.r, middle.at.r * inner.at.r],
        inner,
    );
    features[6] = rough_log(square(second.cot - first.cot) * cot_variance.recip() + 0.25);
    features[7] = rough_log(square(bend.kink) * bend.variance.recip() + 0.25);
    features[8] = rough_log(window * inner.density * incidence.recip());
    features[9] = -rough_log(first.inverse_length);
    features[10] = -rough_log(second.inverse_length);
    features[11] = (2 * (link.next != NONE) as u32 + is_continued as u32) as f32;
    features
}

/// The inputs for a path that has won its hits, and has got so many overlap hits back.
#[inline]
pub fn ntuplet_features(graph: &Graph, path: &Path, overlap_hits: u32) -> [f32; FEATURES] {
    let points = points_of(graph, path);
    let (outer, after) = (&graph.points[points[0] as usize], &graph.points[points[1] as usize]);
    let before = &graph.points[points[points.len() - 2] as usize];
    let inner = &graph.points[points[points.len() - 1] as usize];
    let cuts = &graph.tables.cuts;
    let ends =
        [Doublet::new(cuts, &outer.at, &after.at), Doublet::new(cuts, &before.at, &inner.at)];

    let mut features = end_features(
        &graph.tables,
        ends,
        [outer.at.r * after.at.r, before.at.r * inner.at.r],
        inner,
    );
    features[6] = path.score.min(20.0);
    features[7] = path.layers.min(7) as f32;
    features[8] = overlap_hits.min(5) as f32;
    features[9] = path.shared as f32;
    features[10] = holes(&graph.tables, inner, outer, ends[0].cot, path.layers) as f32;
    features[11] = rough_log(outer.at.r);
    features
}

/// The same inputs in a later pass, and after them the kind of that pass.
#[inline]
pub fn later_features(features: [f32; FEATURES], pass: u32) -> [f32; FEATURES + 1] {
    let mut all = [pass as f32; FEATURES + 1];
    for k in 0..FEATURES {
        all[k] = features[k];
    }
    all
}

/// The first six inputs, from the outermost and the innermost doublet, and the product of each one's radii.
#[inline]
fn end_features(
    tables: &Tables,
    ends: [Doublet; 2],
    levers: [f32; 2],
    inner: &Point,
) -> [f32; FEATURES] {
    let [first, last] = ends;
    // A track that misses the beam by d0 seems to have another curvature in each doublet.
    let d0 = 0.5
        * (last.curvature - first.curvature)
        * levers[0]
        * levers[1]
        * (levers[0] - levers[1]).recip();
    let mut features = [0.0; FEATURES];
    features[0] = rough_log(first.curvature.abs() * tables.cuts.max_curvature.recip() + 0.02);
    features[1] = rough_log(1.0 + first.cot.abs());
    features[2] = (inner.at.z - last.cot * inner.at.r).abs();
    features[3] = rough_log(d0.abs() + 0.01);
    features[4] = rough_log(inner.at.r);
    features[5] = rough_log(inner.density);
    features
}
