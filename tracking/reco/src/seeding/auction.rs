//! Removal of duplicates and of shared hits. N-tuplets bid for their hits with their scores, and one that
//! wins all its hits is kept. The others search again among the hits that are left.

use rayon::prelude::*;

use super::connection::{Address, Links};
use super::doublets::Doublets;
use super::grid::{Grid, refill};
use super::limits::ROUNDS;
use super::search::{Graph, Path, of_ntuplet};
use super::selector::Features;
use super::tables::Tables;
use super::{Counts, Ntuplet, fishbone};

/// Most doublets sit out the first round, so that it is won only by a score this far above the least.
const SURE: f32 = 8.0;

/// A doublet from which n-tuplets are searched.
#[derive(Clone, Copy)]
struct Root {
    at: Address,
    /// Whether a doublet further out links to it. Its n-tuplet is then likely a part of a longer one.
    is_continued: bool,
    path: Option<Path>,
    is_out: bool,
}

#[derive(Default)]
pub(super) struct Auction {
    roots: Vec<Root>,
    /// For each point.
    bids: Vec<u64>,
    taken: Vec<bool>,
}

impl Auction {
    pub fn run(
        &mut self,
        (tables, grid, doublets, links): (&Tables, &Grid, &Doublets, &Links),
        counts: &mut Counts,
    ) -> Vec<(Ntuplet, Features)> {
        let root =
            |at| Root { at, is_continued: links.is_continued(at), path: None, is_out: false };
        self.roots.clear();
        self.roots.extend(links.linked().map(root));
        refill(&mut self.bids, grid.points.len(), 0);
        refill(&mut self.taken, grid.points.len(), false);
        let mut kept = Vec::new();
        for round in 0..ROUNDS {
            let graph = Graph { tables, grid, doublets, links, taken: &self.taken };
            let proposed = self.roots.par_chunks_mut(1024).map(|roots| {
                let (mut counts, mut records) = (Counts::default(), vec![0.0; tables.layers.len()]);
                let active = roots.iter_mut().filter(|root| round > 0 || !root.is_continued);
                active.for_each(|root| root.propose(&graph, &mut records, &mut counts));
                counts
            });
            *counts += proposed.reduce(Counts::default, |a, b| a + b);
            self.roots.retain(|root| !root.is_out);

            for root in &self.roots {
                let Some((bid, points)) = root.bid(&graph, round) else { continue };
                points.for_each(|point| self.bids[point] = self.bids[point].max(bid));
            }
            let won =
                self.roots.par_iter_mut().filter_map(|root| root.settle(&graph, round, &self.bids));
            for (points, path, features) in won.collect::<Vec<_>>() {
                points.iter().for_each(|&point| self.taken[point as usize] = true);
                counts.fishbone_late += points.len() as u64 - u64::from(path.layers);
                let hits = points.iter().map(|&point| grid.points[point as usize].hit).collect();
                kept.push((Ntuplet { hits, score: path.score }, features));
            }
        }
        counts.undecided = self.roots.iter().filter(|root| !root.is_out).count() as u64;
        kept
    }
}

impl Root {
    /// Keeps its path if none of its hits has been taken since it was found, and otherwise searches.
    fn propose(&mut self, graph: &Graph, records: &mut [f32], counts: &mut Counts) {
        let is_taken = |point: u32| graph.taken[point as usize];
        if self.is_out || is_taken(self.at.point) || is_taken(graph.doublet(self.at).inner) {
            counts.duplicates += u64::from(!self.is_out && self.path.is_some());
            self.is_out = true;
            return;
        }
        if let Some(path) = self.path {
            if graph.walk(self.at, path).filter(|&(point, _)| is_taken(point)).count()
                == path.shared as usize
            {
                return;
            }
            counts.shared_hits += 1;
        }
        self.path = graph.search(self.at, records);
        counts.ntuplets += u64::from(self.path.is_some());
        self.is_out = self.path.is_none();
    }

    /// Its bid, and the free points that it is for. A later round outbids an earlier one, and
    /// the hits themselves settle a tie.
    fn bid<'a>(
        &self,
        graph: &'a Graph,
        round: u32,
    ) -> Option<(u64, impl Iterator<Item = usize> + use<'a>)> {
        let path = self.path?;
        let surplus = path.score - graph.tables.cuts.min_score;
        let [outer, inner] =
            [self.at.point, graph.doublet(self.at).inner].map(|at| graph.point(at).hit);
        let tie = outer.wrapping_mul(0x9e37_79b1) ^ inner;
        let bid = u64::from(round) << 60 | u64::from(surplus.to_bits() >> 3) << 32 | u64::from(tie);
        let points = graph.walk(self.at, path).map(|(point, _)| point as usize);
        (round > 0 || surplus > SURE).then_some((bid, points.filter(|&point| !graph.taken[point])))
    }

    /// If it has won: its points with their twins, its path and its features.
    fn settle(
        &mut self,
        graph: &Graph,
        round: u32,
        bids: &[u64],
    ) -> Option<(Vec<u32>, Path, Features)> {
        let (bid, mut points) = self.bid(graph, round)?;
        let path = self.path.filter(|_| points.all(|point| bids[point] == bid))?;
        self.is_out = true;
        let (mut points, first) = (Vec::with_capacity(16), graph.doublet(self.at));
        let (mut ends, mut last) = ([self.at.point, first.inner, 0, 0], first);
        for (point, doublet) in graph.walk(self.at, path) {
            fishbone::gather(graph.tables, graph.grid, doublet, point, &mut points);
            (ends[2], ends[3], last) = (ends[3], point, doublet);
        }
        let (ends, twins) =
            (ends.map(|point| graph.point(point)), points.len() as u32 - path.layers);
        Some((points, path, of_ntuplet(graph.tables, ends, [first, last], path, twins)))
    }
}
