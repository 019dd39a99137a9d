//! N-tuplets: a depth-first search along the links, for the best n-tuplet that begins with a doublet.

use super::connection::{Address, Links, MAX_LINKS};
use super::doublets::{Doublet, Doublets};
use super::filter::Filter;
use super::grid::Grid;
use super::point::Point;
use super::selection::{of_ends, rough_log};
use super::selector::Features;
use super::tables::Tables;

const CHOICE_BITS: u32 = MAX_LINKS.ilog2();
/// The most layers of an n-tuplet: its first two, and a choice of link for each other.
const MAX_LAYERS: u32 = 2 + u64::BITS / CHOICE_BITS;
/// One search tries at most so many hits, the best links first.
const MAX_STEPS: u32 = 256;
/// A way is given up at a layer that another has reached with a score higher by this much.
const BEHIND: f32 = 1.0;
/// It is also given up at a hit that lowers its score by this much.
const UNLIKELY: f32 = 8.0;
/// What a hit that another n-tuplet has adds to a score, at best.
const SHARED_GAIN: f32 = -1.0;

/// The graph of an event, and which of its points n-tuplets have taken.
#[derive(Clone, Copy)]
pub(super) struct Graph<'a> {
    pub tables: &'a Tables,
    pub grid: &'a Grid,
    pub doublets: &'a Doublets,
    pub links: &'a Links,
    pub taken: &'a [bool],
}

/// A way inward from a doublet.
#[derive(Clone, Copy, Debug)]
pub(super) struct Path {
    /// Which link it takes at each step, from the lowest bits up.
    choices: u64,
    pub layers: u32,
    /// Its hits that were taken when it was found: one at most.
    pub shared: u32,
    pub score: f32,
}

struct Search<'a> {
    graph: Graph<'a>,
    steps: u32,
    /// The best merit with which each layer was reached.
    records: &'a mut [f32],
    best: Option<Path>,
}

impl<'a> Graph<'a> {
    pub fn point(&self, index: u32) -> &'a Point {
        &self.grid.points[index as usize]
    }

    pub fn doublet(&self, at: Address) -> &'a Doublet {
        &self.doublets.of(at.point).0[at.doublet as usize]
    }

    /// The best path from a doublet, if its score is high enough. `records` has room for each layer.
    pub fn search(&self, root: Address, records: &mut [f32]) -> Option<Path> {
        let (outer, doublet) = (self.point(root.point), self.doublet(root));
        let filter = Filter::new(self.tables, outer, self.point(doublet.inner), doublet);
        records.fill(f32::MIN);
        let mut search = Search { graph: *self, steps: 0, records, best: None };
        search.descend(root, &filter, Path { choices: 0, layers: 2, shared: 0, score: 0.0 });

        let cuts = &self.tables.cuts;
        let mut best = search.best.filter(|best| best.score >= cuts.min_score)?;
        best.score -= cuts.hole_cost * holes(self.tables, outer, doublet.cot, best.layers) as f32;
        (best.score >= cuts.min_score).then_some(best)
    }

    /// The points of a path, each with a doublet that it is part of.
    pub fn walk(&self, root: Address, path: Path) -> impl Iterator<Item = (u32, &'a Doublet)> {
        let (mut at, mut choices) = (root, path.choices);
        (0..path.layers).map(move |layer| {
            if layer > 1 {
                let doublet = self.links.of(at)[choices as usize % MAX_LINKS];
                (at, choices) =
                    (Address { point: self.doublet(at).inner, doublet }, choices >> CHOICE_BITS);
            }
            let doublet = self.doublet(at);
            (if layer == 0 { at.point } else { doublet.inner }, doublet)
        })
    }
}

impl Search<'_> {
    /// Tries each link of the doublet at which `path` and `filter` have arrived. Returns whether any raises
    /// the score, in which case the path does not end here.
    fn descend(&mut self, at: Address, filter: &Filter, path: Path) -> bool {
        let (graph, tables) = (self.graph, self.graph.tables);
        // Each hit is one hole less.
        let merit = |score: f32, layers: u32| score + tables.cuts.hole_cost * layers as f32;
        let (middle, mut goes_on) = (graph.doublet(at).inner, false);
        for (&doublet, choice) in graph.links.of(at).iter().zip(0_u64..) {
            let next = Address { point: middle, doublet };
            let index = graph.doublet(next).inner;
            let (point, is_shared) = (graph.point(index), graph.taken[index as usize]);
            let (layers, shared) = (path.layers + 1, path.shared + u32::from(is_shared));
            if shared > 1 || self.steps == MAX_STEPS {
                continue;
            }
            self.steps += 1;
            let mut after = filter.step(tables, graph.point(middle), point);
            if is_shared {
                after.score = after.score.min(filter.score) + SHARED_GAIN;
            }
            goes_on |= after.score > filter.score;
            let (own, record) =
                (merit(after.score, layers), &mut self.records[point.layer as usize]);
            if !(after.score > filter.score - UNLIKELY && own > *record - BEHIND) {
                continue;
            }
            *record = record.max(own);
            let choices = path.choices | choice << (CHOICE_BITS * (path.layers - 2));
            let longer = Path { choices, layers, shared, score: 0.0 };
            if layers < MAX_LAYERS && self.descend(next, &after, longer) {
                continue;
            }
            let score = after.ending(tables, point);
            let best = self.best.map_or(f32::MIN, |best| merit(best.score, best.layers));
            if layers - shared >= 3 && merit(score, layers) > best {
                self.best = Some(Path { score, ..longer });
            }
        }
        goes_on
    }
}

/// The layers that a track crosses without a hit, if it has so many with one and `last` is the
/// outermost. All beyond that count as one, since a track can end.
pub(crate) fn holes(tables: &Tables, last: &Point, cot: f32, layers: u32) -> u32 {
    let (z0, mut inside, mut goes_on) = (last.z - cot * last.r, 1_u32, false);
    for (layer, number) in tables.layers.iter().zip(0..) {
        let depth = 0.5 * (layer.depth[0] + layer.depth[1]);
        let r = if layer.is_barrel != 0 { depth } else { (depth - z0) / cot };
        let along = if layer.is_barrel != 0 { z0 + cot * r } else { r };
        // Its edges are ragged.
        let edge = 0.02 * (layer.extent[1] - layer.extent[0]);
        if number != last.layer && along > layer.extent[0] + edge && along < layer.extent[1] - edge
        {
            inside += u32::from(r < last.r);
            goes_on |= r > last.r;
        }
    }
    inside.saturating_sub(layers) + u32::from(goes_on)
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
