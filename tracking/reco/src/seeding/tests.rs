//! The stages of the seeding, each against a plain search or the truth.

use std::collections::HashMap;

use bytemuck::cast_slice;
use gainsmith_formulas::capacities::MAX_LINKS;
use gainsmith_formulas::lanes::{Job, in_lanes};
use gainsmith_formulas::math::NONE;
use gainsmith_formulas::seeding::doublet::{
    Doublet, INNER, OUTER, is_in_window, joins, partner_bins,
};
use gainsmith_formulas::seeding::graph::Graph;
use gainsmith_formulas::seeding::grid::bin_of;
use gainsmith_formulas::seeding::kinks::Kinks;
use gainsmith_formulas::seeding::point::Point;
use gainsmith_formulas::seeding::search::{best_path, points_of};
use gainsmith_formulas::seeding::tables::{Counts, Pair};
use gainsmith_physics::Vector3;

use super::Finder;
use super::triplets::{Tries, Triplets};
use crate::fixture::{Sample, UNIFORM, assert_share, sorted};

/// A finder that has built the graph of an event.
fn linked(sample: &Sample) -> (Finder<'static>, Counts) {
    let mut finder = Finder::new(&UNIFORM.seeding);
    let (counts, _) = finder
        .link(&UNIFORM.seeding.passes[0], &sample.hits, &sample.none_used())
        .expect("no overflow");
    (finder, counts)
}

/// Each pair of layers with each of its doublets, as an inner and an outer point. It tries all pairs of points.
fn all_doublets(points: &[Point]) -> Vec<(&'static Pair, [u32; 2])> {
    let (tables, mut doublets) = (&UNIFORM.seeding.first(), Vec::new());
    for pair in &UNIFORM.seeding.pairs {
        let [inner, outer] = [INNER, OUTER].map(|side| {
            Vec::from_iter((0..).zip(points).filter(|(_, point)| {
                point.layer == pair.layers[side] && is_in_window(tables, pair, side, &point.at)
            }))
        });
        for (last, outer) in outer {
            // The cuts alone would also join points on opposite sides of the beam.
            let partners = inner.iter().filter(|(_, inner)| {
                inner.at.xy().dot(outer.at.xy()) > 0.0 && joins(tables, pair, &outer.at, &inner.at)
            });
            doublets.extend(partners.map(|&(first, _)| (pair, [first, last])));
        }
    }
    doublets
}

#[test]
fn each_pixel_hit_lies_once_in_its_bin() {
    let (sample, tables) = (UNIFORM.collisions(20), UNIFORM.seeding.first());
    let (finder, _) = linked(&sample);
    let grid = finder.points.grid();
    let pixels = (0..).zip(&sample.event.hits).filter(|(_, hit)| UNIFORM.geometry.is_pixel(hit));
    assert_eq!(sorted(grid.points.iter().map(|point| point.hit)), sorted(pixels.map(|(at, _)| at)));
    let is_in_place = |(at, point): (u32, &Point)| {
        let bin = bin_of(&tables, point) as usize;
        let position = UNIFORM.geometry.position(&sample.event.hits[point.hit as usize]);
        let miss = position - Vector3::new(point.at.x, point.at.y, point.at.z).cast::<f64>();
        (grid.starts[bin]..grid.starts[bin + 1]).contains(&at) && miss.norm() < 1e-3
    };
    assert_share((0..).zip(grid.points).map(is_in_place), 1.0);
}

#[test]
fn the_bins_of_a_point_hold_each_of_its_doublets() {
    let ((finder, _), tables) = (linked(&UNIFORM.collisions(20)), UNIFORM.seeding.first());
    let grid = finder.points.grid();
    let doublets = all_doublets(grid.points);
    for side in [INNER, OUTER] {
        let is_held = |(pair, ends): &(&Pair, [u32; 2])| {
            let from = &grid.points[ends[1 - side] as usize].at;
            let bins = partner_bins(&tables, pair, side, from, from.phi());
            let ranges =
                (bins.rows[0]..bins.rows[1]).map(|row| grid.range(pair.layers[side], row, &bins));
            ranges.filter(|&[first, end]| (first..end).contains(&ends[side])).count() == 1
        };
        assert_share(doublets.iter().map(is_held), 1.0);
    }
}

/// The C++ relies on it, and does not ask whether an inner point lies in the window.
#[test]
fn the_bins_of_inner_partners_end_with_the_window() {
    let ((finder, _), tables) = (linked(&UNIFORM.collisions(20)), UNIFORM.seeding.first());
    let (grid, mut is_inside) = (finder.points.grid(), Vec::new());
    for pair in tables.pairs {
        for outer in grid.points.iter().filter(|point| point.layer == pair.layers[OUTER]) {
            let bins = partner_bins(&tables, pair, INNER, &outer.at, outer.at.phi());
            for row in bins.rows[0]..bins.rows[1] {
                let [first, end] = grid.range(pair.layers[INNER], row, &bins);
                let points = grid.points[first as usize..end as usize].iter();
                is_inside.extend(points.map(|point| is_in_window(&tables, pair, INNER, &point.at)));
            }
        }
    }
    assert_share(is_inside, 0.9999);
}

#[test]
fn the_links_are_the_triplets_that_a_plain_search_finds() {
    let ((finder, counts), tables) = (linked(&UNIFORM.collisions(20)), UNIFORM.seeding.first());
    let (points, nodes, links) = (&finder.points.all, &finder.links.nodes, &finder.links.links);
    let (doublets, mut inward) = (all_doublets(points), vec![Vec::new(); points.len()]);
    doublets.iter().for_each(|&(_, [inner, outer])| inward[outer as usize].push(inner));
    let mut expected = HashMap::new();
    for (_, ends) in doublets {
        let [middle, outer] = ends.map(|at| &points[at as usize]);
        let kinks = Kinks::new(&tables.cuts, &tables.layers[middle.layer as usize], outer, middle);
        let mut passing = inward[ends[INNER] as usize].clone();
        passing.retain(|&inner| {
            let inner = &points[inner as usize].at;
            kinks.chi2(&tables.cuts, &Doublet::new(&tables.cuts, &middle.at, inner), inner)
                < tables.cuts.max_chi2
        });
        expected.extend((!passing.is_empty()).then_some((ends, passing)));
    }

    let ends = Vec::from_iter(nodes.iter().map(|node| [node.middle, node.outer]));
    assert!(ends.len() > 1000 && ends == sorted(expected.keys().copied()));
    let triplets = expected.values().map(|inner| inner.len().min(MAX_LINKS) as u64).sum::<u64>();
    assert_eq!([counts.triplets, links.len() as u64 + counts.fishbone_early], [triplets; 2]);
    for node in nodes {
        for link in &links[node.first_link as usize..][..node.links as usize] {
            assert!(expected[&[node.middle, node.outer]].contains(&link.inner));
            let next = ends.binary_search(&[link.inner, node.middle]);
            assert_eq!(link.next, next.map_or(NONE, |at| at as u32));
        }
    }
}

#[test]
fn simd_lanes_link_as_one_lane_does() {
    let (finder, _) = linked(&UNIFORM.collisions(60));
    let (tables, points, tries) = (&UNIFORM.seeding.first(), &finder.points, &Tries::default());
    let (mut first, mut nodes) = (0, 0);
    for layer in points.all.chunk_by(|a, b| a.layer == b.layer) {
        let job = || Triplets { tables, points, middles: first..first + layer.len(), tries };
        let [wide, narrow] = [in_lanes(job()), job().run::<f32>()].map(|block| {
            let block = block.unwrap();
            (
                block.counts,
                [cast_slice::<_, u32>(&block.nodes), cast_slice(&block.links)].map(Vec::from),
            )
        });
        assert!(wide == narrow, "layer {}", layer[0].layer);
        (first, nodes) = (first + layer.len(), nodes + wide.0.doublets);
    }
    assert!(nodes > 1000);
}

#[test]
fn a_search_takes_a_hit_of_its_particle_on_each_layer() {
    let sample = UNIFORM.pions(1000);
    let ((finder, mut counts), tables) = (linked(&sample), UNIFORM.seeding.first());
    let (points, nodes, links) = (&finder.points.all, &finder.links.nodes, &finder.links.links);
    let graph = Graph { tables, points, nodes, links, taken: &vec![0; points.len()] };
    let paths = (0..nodes.len() as u32).map(|root| best_path(&graph, root, &mut counts));
    let paths = Vec::from_iter(paths.filter(|path| path.layers > 0).map(|path| {
        Vec::from_iter(points_of(&graph, &path).into_iter().map(|at| points[at as usize].hit))
    }));
    let layer = |&hit: &u32| UNIFORM.geometry.layer_of(&sample.event.hits[hit as usize]);
    let is_found = |hits: &Vec<u32>| {
        let layers = Vec::from_iter(hits.chunk_by(|a, b| layer(a) == layer(b)));
        paths.iter().any(|path| {
            path.len() == layers.len()
                && path.iter().zip(&layers).all(|(hit, hits)| hits.contains(hit))
        })
    };
    assert_share(UNIFORM.true_ntuplets(&sample).iter().map(is_found), 0.99);
}

#[test]
fn of_a_particles_paths_one_stays_and_takes_its_overlap_hits() {
    let sample = UNIFORM.pions(1000);
    let (mut finder, mut counts) = linked(&sample);
    let made = Vec::from_iter(
        finder
            .resolve(&UNIFORM.seeding.passes[0], &[], &mut counts)
            .into_iter()
            .map(|(ntuplet, _)| ntuplet.hits),
    );
    assert!(
        counts.duplicates > 100 && counts.fishbone_late > 100 && counts.undecided == 0,
        "{counts:?}"
    );
    let is_alone_and_whole = |hits: &Vec<u32>| {
        let claims = made.iter().filter(|other| other.iter().any(|hit| hits.contains(hit)));
        claims.map(sorted).eq([sorted(hits)])
    };
    assert_share(UNIFORM.true_ntuplets(&sample).iter().map(is_alone_and_whole), 0.99);
}
