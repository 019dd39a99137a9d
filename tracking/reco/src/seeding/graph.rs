//! Builds an event's graph, and lets the selector thin it out.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gainsmith_formulas::lanes::in_lanes;
use gainsmith_formulas::math::NONE;
use gainsmith_formulas::seeding::features::triplet;
use gainsmith_formulas::seeding::graph::{Link, Node};
use gainsmith_formulas::seeding::point::Point;
use gainsmith_formulas::seeding::tables::{Counts, Tables};
use rayon::prelude::*;

use super::Overflow;
use super::grid::Points;
use super::triplets::{Tries, Triplets};
use crate::Counts as _;
use crate::binning::zeroed;
use crate::selector::{Candidate, Classifier};

/// The middle points of one task.
const BLOCK: usize = 256;
/// The blocks that are kept apart before they are joined, for each thread.
const BLOCKS_PER_THREAD: usize = 16;
/// The nodes of one task.
const NODES: usize = 1024;

/// The nodes in the order of their middle points, and their links in the same order.
#[derive(Default)]
pub(super) struct Links {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    /// For each node, whether one further out links to it.
    continued: Vec<AtomicBool>,
}

impl Links {
    pub fn fill(&mut self, tables: &Tables, points: &Points) -> Result<Counts, Overflow> {
        let (mut middles, mut first) = (Vec::new(), 0);
        for block in
            points.all.chunk_by(|a, b| a.layer == b.layer).flat_map(|layer| layer.chunks(BLOCK))
        {
            middles.push(first..first + block.len());
            first += block.len();
        }
        let (tries, mut counts) = (&Tries::default(), Counts::default());
        self.nodes.clear();
        self.links.clear();
        for wave in middles.chunks(BLOCKS_PER_THREAD * rayon::current_num_threads()) {
            let blocks = wave.par_iter().cloned().map(|middles| {
                let mut block = in_lanes(Triplets { tables, points, middles, tries })?;
                block
                    .nodes
                    .chunk_by_mut(|a, b| a.middle == b.middle)
                    .for_each(|same| same.sort_unstable_by_key(|node| node.outer));
                Ok(block)
            });
            for block in blocks.collect::<Result<Vec<_>, _>>()? {
                let before = u32::try_from(self.links.len()).map_err(|_| Overflow)?;
                self.nodes.extend(
                    block
                        .nodes
                        .iter()
                        .map(|&node| Node { first_link: node.first_link + before, ..node }),
                );
                self.links.extend(block.links);
                counts = counts.plus(block.counts);
            }
        }
        self.join(points.all.len());
        Ok(counts)
    }

    pub fn is_continued(&self, node: usize) -> bool {
        self.continued[node].load(Relaxed)
    }

    /// The hits of each link, and its features at these positions.
    pub fn triplets(
        &self,
        tables: &Tables,
        points: &[Point],
        positions: &[usize],
    ) -> Vec<Candidate> {
        let of_node = |(number, node): (usize, &Node)| {
            let (node, is_continued) = (*node, self.is_continued(number));
            links_of(&node, &self.links, 0).iter().map(move |link| {
                let seed = triplet(tables, points, &node, link, is_continued);
                let hits = seed.own.iter().map(|&at| points[at as usize].hit).collect();
                (hits, positions.iter().map(|&at| seed.feature(at)).collect())
            })
        };
        self.nodes.iter().enumerate().flat_map(of_node).collect()
    }

    /// Drops the links that a classifier rejects, and returns their number.
    pub fn select(&mut self, tables: &Tables, points: &[Point], classifier: &Classifier) -> u64 {
        let was_continued = std::mem::take(&mut self.continued);
        zeroed(&mut self.continued, self.nodes.len());
        let continued = &self.continued;
        let rejected = parts(&mut self.nodes, &mut self.links).map(
            |Part { nodes, first_node, links, first_link }| {
                let mut rows = Vec::with_capacity(links.len() * classifier.positions().len());
                for (node, is_continued) in nodes.iter().zip(&was_continued[first_node..]) {
                    for link in links_of(node, links, first_link) {
                        let seed = triplet(tables, points, node, link, is_continued.load(Relaxed));
                        rows.extend(classifier.positions().iter().map(|&at| seed.feature(at)));
                    }
                }
                let (mut verdicts, mut rejected) = (classifier.passes(&rows), 0);
                for node in nodes {
                    let (first, all) =
                        (node.first_link as usize - first_link, std::mem::take(&mut node.links));
                    for (at, _) in (first..first + all as usize)
                        .zip(&mut verdicts)
                        .filter(|&(_, passes)| passes)
                    {
                        links[first + node.links as usize] = links[at];
                        node.links += 1;
                        mark(continued, links[at].next);
                    }
                    rejected += u64::from(all - node.links);
                }
                rejected
            },
        );
        rejected.sum()
    }

    /// Gives each link the node that goes on from it.
    fn join(&mut self, points: usize) {
        let mut starts = vec![0; points + 1];
        self.nodes.iter().for_each(|node| starts[node.middle as usize + 1] += 1);
        (0..points).for_each(|point| starts[point + 1] += starts[point]);
        let outer = Vec::from_iter(self.nodes.iter().map(|node| node.outer));
        zeroed(&mut self.continued, self.nodes.len());
        let continued = &self.continued;
        parts(&mut self.nodes, &mut self.links).for_each(
            |Part { nodes, links, first_link, .. }| {
                for node in nodes {
                    for link in
                        &mut links[node.first_link as usize - first_link..][..node.links as usize]
                    {
                        let [first, end]: [u32; 2] =
                            [0, 1].map(|k| starts[link.inner as usize + k]);
                        link.next = outer[first as usize..end as usize]
                            .binary_search(&node.middle)
                            .map_or(NONE, |at| first + at as u32);
                        mark(continued, link.next);
                    }
                }
            },
        );
    }
}

/// Some nodes with their links, and where both begin among all.
struct Part<'a> {
    nodes: &'a mut [Node],
    first_node: usize,
    links: &'a mut [Link],
    first_link: usize,
}

/// Splits a graph that has lost no link yet into tasks, between middle points.
fn parts<'a>(
    mut nodes: &'a mut [Node],
    mut links: &'a mut [Link],
) -> impl ParallelIterator<Item = Part<'a>> {
    let (mut parts, mut first_node, mut first_link) = (Vec::new(), 0, 0);
    while let Some(last) = nodes.get(NODES).or(nodes.last()).map(|node| node.middle) {
        let (own_nodes, own_links);
        (own_nodes, nodes) = nodes.split_at_mut(nodes.partition_point(|node| node.middle <= last));
        (own_links, links) =
            links.split_at_mut(own_nodes.iter().map(|node| node.links as usize).sum());
        let next = (first_node + own_nodes.len(), first_link + own_links.len());
        parts.push(Part { nodes: own_nodes, first_node, links: own_links, first_link });
        (first_node, first_link) = next;
    }
    parts.into_par_iter()
}

/// A node's links, in a list that begins with the graph's link at `offset`.
fn links_of<'a>(node: &Node, links: &'a [Link], offset: usize) -> &'a [Link] {
    &links[node.first_link as usize - offset..][..node.links as usize]
}

fn mark(continued: &[AtomicBool], node: u32) {
    if let Some(is_continued) = continued.get(node as usize) {
        is_continued.store(true, Relaxed);
    }
}
