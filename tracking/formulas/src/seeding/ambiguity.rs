//! Ambiguity resolution. Paths bid for their hits with their scores, and one that wins all its hits becomes an
//! n-tuplet. The others search again among the hits that are left.

use bytemuck::Zeroable;

use crate::capacities::{MAX_NTUPLET_LAYERS, MAX_OVERLAP};
use crate::lanes::{List, Team};
use crate::math::NONE;
use crate::seeding::doublet::Doublet;
use crate::seeding::fishbone::with_overlap_hits;
use crate::seeding::graph::Graph;
use crate::seeding::grid::Grid;
use crate::seeding::search::{Path, best_path, points_of};
use crate::seeding::tables::Counts;

/// The most hits of an n-tuplet.
pub const MAX_NTUPLET_HITS: usize = MAX_NTUPLET_LAYERS * MAX_OVERLAP;
/// A node that one further out links to is likely part of a longer path, and joins only in the second round. So the
/// first is won only by a score this far above the least.
const SURE: f32 = 8.0;

/// The path of a node that has not searched yet.
#[inline]
pub fn unsearched(root: u32) -> Path {
    let mut path = Path::zeroed();
    path.root = root;
    path
}

/// Whether a path that is long enough may begin at a node, neither of whose hits is taken.
#[inline]
pub fn is_free(graph: &Graph, root: u32) -> bool {
    let node = graph.nodes[root as usize];
    let mut goes_on = node.links > 0 && graph.tables.cuts.min_layers <= 3;
    for k in 0..if goes_on { 0 } else { node.links } {
        goes_on |= graph.links[(node.first_link + k) as usize].next != NONE;
    }
    goes_on && graph.taken[node.outer as usize] == 0 && graph.taken[node.middle as usize] == 0
}

/// Keeps a path if none of its hits has been taken since it was found, and otherwise searches. False if none is left.
#[inline]
pub fn renew(graph: &Graph, path: &mut Path, counts: &mut Counts) -> bool {
    if !is_free(graph, path.root) {
        counts.duplicates += (path.layers > 0) as u64;
        return false;
    }
    if path.layers > 0 {
        let mut taken = 0;
        for &point in &points_of(graph, path) {
            taken += graph.taken[point as usize] as u32;
        }
        if taken == path.shared {
            return true;
        }
        counts.shared_hits += 1;
    }
    *path = best_path(graph, path.root, counts);
    counts.ntuplets += (path.layers > 0) as u64;
    path.layers > 0
}

/// What a path bids for each of its free hits, or 0. A later round outbids an earlier one, and the hits themselves
/// settle a tie.
#[inline]
pub fn bid_of(graph: &Graph, path: &Path, round: u32) -> u64 {
    let (node, surplus) =
        (graph.nodes[path.root as usize], path.score - graph.tables.cuts.min_score);
    if round == 0 && surplus <= SURE {
        return 0;
    }
    let tie = graph.points[node.outer as usize].hit.wrapping_mul(0x9e37_79b1)
        ^ graph.points[node.middle as usize].hit;
    ((round as u64) << 60) | (((surplus.to_bits() >> 3) as u64) << 32) | tie as u64
}

/// Whether a path has the highest bid for each of its free hits. A hit that was taken has no bid of this round.
#[inline]
pub fn has_won(graph: &Graph, path: &Path, bids: &[u64], round: u32) -> bool {
    let bid = bid_of(graph, path, round);
    if bid == 0 {
        return false;
    }
    let mut won = 0;
    for &point in &points_of(graph, path) {
        won += (bids[point as usize] == bid) as u32;
    }
    won + path.shared == path.layers
}

/// The late fishbone: a path's points from the outside in, each followed by its overlap hits. Each member of the team
/// takes some of the layers.
#[inline]
pub fn all_points(
    team: &impl Team,
    graph: &Graph,
    grid: &Grid,
    path: &Path,
) -> List<u32, MAX_NTUPLET_HITS> {
    let (points, mut first) = (points_of(graph, path), 0);
    let mut all: List<u32, MAX_NTUPLET_HITS> = List::new();
    while first < path.layers {
        let layer = (first + team.rank()).min(path.layers - 1) as usize;
        let (outer, inner) = (
            &grid.points[points[layer.max(1) - 1] as usize],
            &grid.points[points[layer.max(1)] as usize],
        );
        let found = with_overlap_hits(
            &graph.tables,
            grid,
            &Doublet::new(&graph.tables.cuts, &outer.at, &inner.at),
            points[layer],
        );
        for member in 0..team.size().min(path.layers - first) {
            let shared = team.share(found, member);
            for &point in &shared {
                if point != NONE {
                    all.push(point);
                }
            }
        }
        first += team.size();
    }
    all
}
