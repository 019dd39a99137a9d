//! The features of triplets and n-tuplets. `docs/reference/selector.md` says what each is.

use crate::capacities::MAX_NTUPLET_LAYERS;
use crate::catalogue::{HIT_FEATURES, hit_feature};
use crate::lanes::List;
use crate::math::{NONE, rough_log, square};
use crate::seeding::doublet::Doublet;
use crate::seeding::graph::{Graph, Link, Node};
use crate::seeding::kinks::Kinks;
use crate::seeding::point::Point;
use crate::seeding::search::{Path, holes, points_of};
use crate::seeding::tables::Tables;
use crate::vector::Vec3;

/// The features that come before those of the hits.
pub const SEED_FEATURES: usize = 15;

/// A triplet or an n-tuplet, as a classifier sees it.
pub struct Seed<'a> {
    /// The first features of the catalogue.
    pub features: [f32; SEED_FEATURES],
    /// All the points of the pass.
    pub points: &'a [Point],
    /// Its own, from the outside in.
    pub own: List<u32, MAX_NTUPLET_LAYERS>,
}

impl Seed<'_> {
    /// The feature at this position in the catalogue. Those of a hit that it lacks are 0.
    #[inline(always)]
    pub fn feature(&self, position: usize) -> f32 {
        if position < SEED_FEATURES {
            return self.features[position];
        }
        let hit = (position - SEED_FEATURES) / HIT_FEATURES;
        if hit >= self.own.len() {
            return 0.0;
        }
        let at = &self.points[self.own[self.own.len() - 1 - hit] as usize].at;
        hit_feature(Vec3 { x: at.x, y: at.y, z: at.z }, (position - SEED_FEATURES) % HIT_FEATURES)
    }
}

/// One link of a node. `is_continued` says whether a node further out links to this one.
#[inline]
pub fn triplet<'a>(
    tables: &Tables,
    points: &'a [Point],
    node: &Node,
    link: &Link,
    is_continued: bool,
) -> Seed<'a> {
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
    let mut own: List<u32, MAX_NTUPLET_LAYERS> = List::new();
    own.push(node.outer);
    own.push(node.middle);
    own.push(link.inner);
    Seed { features, points, own }
}

/// A path that has won its hits in a pass of this kind, and has got so many overlap hits back.
#[inline]
pub fn ntuplet<'a>(graph: &Graph<'a>, path: &Path, overlap_hits: u32, pass: u32) -> Seed<'a> {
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
    features[12] = pass as f32;
    Seed { features, points: graph.points, own: points }
}

/// The features that follow from the outermost and the innermost doublet, and the product of each one's radii.
#[inline]
fn end_features(
    tables: &Tables,
    ends: [Doublet; 2],
    levers: [f32; 2],
    inner: &Point,
) -> [f32; SEED_FEATURES] {
    let [first, last] = ends;
    // A track that misses the beam by d0 seems to have another curvature in each doublet.
    let d0 = 0.5
        * (last.curvature - first.curvature)
        * levers[0]
        * levers[1]
        * (levers[0] - levers[1]).recip();
    let mut features = [0.0; SEED_FEATURES];
    features[0] = rough_log(first.curvature.abs() * tables.cuts.max_curvature.recip() + 0.02);
    features[1] = rough_log(1.0 + first.cot.abs());
    features[2] = (inner.at.z - last.cot * inner.at.r).abs();
    features[3] = rough_log(d0.abs() + 0.01);
    features[4] = rough_log(inner.at.r);
    features[5] = rough_log(inner.density);
    features[13] = first.curvature;
    features[14] = first.cot;
    features
}
