//! N-tuplets: a depth-first search along the links, for the best n-tuplet that begins with a node.

use bytemuck::{Pod, Zeroable};

use crate::capacities::{MAX_LINKS, MAX_NTUPLET_LAYERS, MAX_PIXEL_LAYERS, MAX_SEARCH_STEPS};
use crate::lanes::List;
use crate::math::{LARGE, NONE};
use crate::seeding::doublet::Doublet;
use crate::seeding::filter::Filter;
use crate::seeding::graph::Graph;
use crate::seeding::point::Point;
use crate::seeding::tables::{Counts, Tables};

/// The bits in which a path notes each link that it takes.
const CHOICE_BITS: u32 = 3;
/// A path is given up at a layer that another has reached with a score higher by this much.
const BEHIND: f32 = 1.0;
/// It is also given up at a hit that lowers its score by this much.
const UNLIKELY: f32 = 8.0;
/// What a hit that another n-tuplet has adds to a score, at best.
const SHARED_GAIN: f32 = -1.0;

/// A path inward from a node.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Path {
    /// Which link it takes at each step, from the lowest bits up.
    choices: u64,
    /// The node at which it begins.
    pub root: u32,
    /// The number of its hits, or 0 if there is no such path.
    pub layers: u32,
    /// Its hits that were taken when it was found: one at most.
    pub shared: u32,
    /// The logarithm of the odds that it is a track.
    pub score: f32,
}

/// A point at which the search has arrived.
#[derive(Clone, Copy)]
struct Visit {
    filter: Filter,
    /// The way here, as a [`Path`] has it.
    choices: u64,
    layers: u32,
    point: u32,
    first_link: u32,
    links: u32,
    tried: u32,
    shared: u32,
    /// Whether a link raises the score, so that no path ends here.
    goes_on: bool,
}

/// The best merit with which a layer was reached.
#[derive(Clone, Copy)]
struct Record {
    layer: u32,
    merit: f32,
}

impl Visit {
    #[inline(always)]
    fn new(graph: &Graph, filter: &Filter, point: u32, node: u32, shared: u32) -> Self {
        let mut visit = Self {
            filter: *filter,
            choices: 0,
            layers: 2,
            point,
            first_link: 0,
            links: 0,
            tried: 0,
            shared,
            goes_on: false,
        };
        if node != NONE {
            visit.first_link = graph.nodes[node as usize].first_link;
            visit.links = graph.nodes[node as usize].links;
        }
        visit
    }
}

/// The best path from a node, which has no layers unless its score is high enough.
#[inline]
pub fn best_path(graph: &Graph, root: u32, counts: &mut Counts) -> Path {
    let (tables, node) = (&graph.tables, graph.nodes[root as usize]);
    let (outer, middle) = (&graph.points[node.outer as usize], &graph.points[node.middle as usize]);
    let doublet = Doublet::new(&tables.cuts, &outer.at, &middle.at);
    let mut here =
        Visit::new(graph, &Filter::new(tables, outer, middle, &doublet), node.middle, root, 0);
    let mut stack: List<Visit, MAX_NTUPLET_LAYERS> = List::new();
    let mut records: List<Record, MAX_PIXEL_LAYERS> = List::new();
    let mut best = Path { choices: 0, root, layers: 0, shared: 0, score: -LARGE };
    let (mut steps, mut is_pruned, mut innermost) = (0, false, node.middle);
    loop {
        let layers = here.layers;
        if here.tried == here.links
            || layers as usize == MAX_NTUPLET_LAYERS
            || steps == MAX_SEARCH_STEPS
        {
            is_pruned |= here.tried < here.links;
            if !here.goes_on && layers - here.shared >= 3 && layers >= tables.cuts.min_layers {
                let score = here.filter.final_score(tables, &graph.points[here.point as usize]);
                if merit(tables, score, layers) > merit(tables, best.score, best.layers) {
                    best = Path { choices: here.choices, root, layers, shared: here.shared, score };
                    innermost = here.point;
                }
            }
            if stack.is_empty() {
                break;
            }
            here = stack[stack.len() - 1];
            stack.pop();
            continue;
        }
        let link = graph.links[(here.first_link + here.tried) as usize];
        let (inner, is_shared) =
            (&graph.points[link.inner as usize], graph.taken[link.inner as usize] != 0);
        here.tried += 1;
        let ends_early = link.next == NONE && layers + 1 < tables.cuts.min_layers;
        if ends_early || (is_shared && here.shared > 0) {
            continue;
        }
        steps += 1;
        let mut after = here.filter.step(tables, &graph.points[here.point as usize], inner);
        if is_shared {
            after.score = after.score.min(here.filter.score) + SHARED_GAIN;
        }
        here.goes_on |= after.score > here.filter.score;
        if after.score > here.filter.score - UNLIKELY
            && keeps_up(&mut records, inner.layer, merit(tables, after.score, layers + 1))
        {
            let choices =
                here.choices | (((here.tried - 1) as u64) << (CHOICE_BITS * (layers - 2)));
            // Most points have one link, and nothing to come back for.
            if here.tried < here.links || !here.goes_on {
                stack.push(here);
            }
            here = Visit::new(graph, &after, link.inner, link.next, here.shared + is_shared as u32);
            here.choices = choices;
            here.layers = layers + 1;
        }
    }
    counts.pruned_searches += is_pruned as u64;
    if best.score >= tables.cuts.min_score {
        let first = &graph.points[innermost as usize];
        best.score -=
            tables.cuts.hole_cost * holes(tables, first, outer, doublet.cot, best.layers) as f32;
    }
    if best.score < tables.cuts.min_score {
        best.layers = 0;
    }
    best
}

/// The points of a path, from the outside in.
#[inline]
pub fn points_of(graph: &Graph, path: &Path) -> List<u32, MAX_NTUPLET_LAYERS> {
    let (mut node, mut choices) = (path.root, path.choices);
    let mut points: List<u32, MAX_NTUPLET_LAYERS> = List::new();
    points.push(graph.nodes[node as usize].outer);
    points.push(graph.nodes[node as usize].middle);
    while points.len() < path.layers as usize {
        let link = graph.links[graph.nodes[node as usize].first_link as usize
            + (choices % MAX_LINKS as u64) as usize];
        points.push(link.inner);
        node = link.next;
        choices >>= CHOICE_BITS;
    }
    points
}

/// The layers that a track crosses without a hit, if it has so many with one, from `first` out to `last`. All beyond
/// that count as one, since a track can end.
#[inline]
pub fn holes(tables: &Tables, first: &Point, last: &Point, cot: f32, layers: u32) -> u32 {
    let (z0, tan) = (last.at.z - cot * last.at.r, cot.recip());
    let may_start_late = tables.cuts.is_displaced != 0;
    let (mut inside, mut goes_on) = (1 + may_start_late as u32, false);
    for number in 0..tables.cuts.layers {
        let layer = &tables.layers[number as usize];
        let depth = 0.5 * (layer.depth[0] + layer.depth[1]);
        let r = if layer.is_barrel != 0 { depth } else { (depth - z0) * tan };
        let along = if layer.is_barrel != 0 { z0 + cot * r } else { r };
        // Its edges are ragged.
        let edge = 0.02 * (layer.extent[1] - layer.extent[0]);
        let is_crossed = (number != last.layer)
            & (along > layer.extent[0] + edge)
            & (along < layer.extent[1] - edge);
        let has_started = !may_start_late || (number != first.layer && r > first.at.r);
        inside += (is_crossed & has_started & (r < last.at.r)) as u32;
        goes_on |= is_crossed & (r > last.at.r);
    }
    inside.max(layers) - layers + goes_on as u32
}

/// A score by which paths of any length can be compared, since each hit is one hole less.
#[inline]
fn merit(tables: &Tables, score: f32, layers: u32) -> f32 {
    score + tables.cuts.hole_cost * layers as f32
}

/// Whether a path that reaches a layer with this merit is not too far behind the best that did.
#[inline]
fn keeps_up(records: &mut List<Record, MAX_PIXEL_LAYERS>, layer: u32, reached: f32) -> bool {
    for k in 0..records.len() {
        if records[k].layer == layer {
            records[k].merit = records[k].merit.max(reached);
            return reached > records[k].merit - BEHIND;
        }
    }
    records.push(Record { layer, merit: reached });
    true
}
