//! The rounds in which the graph's paths bid for their hits.

use gainsmith_formulas::capacities::SEEDING_ROUNDS;
use gainsmith_formulas::lanes::Solo;
use gainsmith_formulas::pass::Pass;
use gainsmith_formulas::seeding::ambiguity::{
    all_points, bid_of, has_won, is_free, renew, unsearched,
};
use gainsmith_formulas::seeding::features::ntuplet;
use gainsmith_formulas::seeding::graph::Graph;
use gainsmith_formulas::seeding::grid::Grid;
use gainsmith_formulas::seeding::search::points_of;
use gainsmith_formulas::seeding::tables::{Counts, Tables};
use rayon::iter::Either;
use rayon::prelude::*;

use super::Ntuplet;
use super::graph::Links;
use crate::Counts as _;
use crate::bids::Bids;

/// The fewest paths that are worth a task.
const PATHS: usize = 256;

/// The n-tuplets that win their hits, each with its features at these positions.
pub(super) fn resolve(
    (tables, pass): (&Tables, &Pass),
    (grid, links): (&Grid, &Links),
    positions: &[usize],
    bids: &mut Bids,
    counts: &mut Counts,
) -> Vec<(Ntuplet, Vec<f32>)> {
    let (mut taken, mut paths, mut ntuplets) = (vec![0; grid.points.len()], Vec::new(), Vec::new());
    bids.reset(grid.points.len());
    for round in 0..SEEDING_ROUNDS {
        let graph = &Graph {
            tables: *tables,
            points: grid.points,
            nodes: &links.nodes,
            links: &links.links,
            taken: &taken,
        };
        let joining = (0..if round < 2 { links.nodes.len() as u32 } else { 0 })
            .into_par_iter()
            .with_min_len(PATHS);
        let joining = joining.filter(|&node| {
            links.is_continued(node as usize) == (round == 1) && is_free(graph, node)
        });
        let all = paths.into_par_iter().with_min_len(PATHS).chain(joining.map(unsearched));
        let proposals =
            all.fold(<(Vec<_>, Counts)>::default, |(mut bidders, mut counts), mut path| {
                if renew(graph, &mut path, &mut counts) {
                    let bid = bid_of(graph, &path, round);
                    let free = points_of(graph, &path)
                        .into_iter()
                        .filter(|&point| taken[point as usize] == 0);
                    free.for_each(|point| bids.place(point, bid));
                    bidders.push(path);
                }
                (bidders, counts)
            });
        let (bidders, made): (Vec<_>, Vec<_>) = proposals.unzip();
        *counts = made.into_iter().fold(*counts, Counts::plus);

        let highest = bids.highest();
        let winners: Vec<_>;
        (winners, paths) = bidders.into_par_iter().flatten_iter().partition_map(|path| {
            if !has_won(graph, &path, highest, round) {
                return Either::Right(path);
            }
            let points = all_points(&Solo, graph, grid, &path).to_vec();
            let seed = ntuplet(graph, &path, points.len() as u32 - path.layers, pass.ckf.kind);
            let features = positions.iter().map(|&at| seed.feature(at)).collect();
            Either::Left((points, path, features))
        });
        for (mut hits, path, features) in winners {
            counts.fishbone_late += hits.len() as u64 - u64::from(path.layers);
            for point in &mut hits {
                taken[*point as usize] = 1;
                *point = grid.points[*point as usize].hit;
            }
            ntuplets.push((Ntuplet { hits, score: path.score }, features));
        }
        if round > 0 && paths.is_empty() {
            break;
        }
    }
    counts.undecided = paths.len() as u64;
    ntuplets
}
