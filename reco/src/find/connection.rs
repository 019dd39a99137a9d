//! Connection: links each doublet to the doublets that may continue it inward.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::doublets::{BLOCK, Doublet, Doublets};
use super::grid::Grid;
use super::point::Point;
use super::selector::{Kinks, Selector, Triplet};
use super::tables::Tables;
use super::{Counts, MAX_CROWDED_TRIPLETS, Overflow, fishbone};

/// A doublet keeps so many links: those that the selector ranks best.
pub(super) const MAX_LINKS: usize = 8;
/// A doublet with more candidates than this counts toward [`MAX_CROWDED_TRIPLETS`].
const CROWDED: usize = 256;

/// A doublet, by its outer point and its place in that point's block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub point: u32,
    pub doublet: u32,
}

/// Those of one block's doublets.
#[derive(Default)]
struct Block {
    /// Where each doublet's links begin.
    starts: Vec<u32>,
    /// Each is a place in the block of the doublet's inner point.
    links: Vec<u32>,
    linked: Vec<Address>,
    twins: u64,
}

#[derive(Default)]
pub(super) struct Links {
    blocks: Vec<Block>,
}

/// What connecting reads.
pub(super) struct Connector<'a, S> {
    pub tables: &'a Tables,
    pub grid: &'a Grid,
    pub doublets: &'a Doublets,
    pub selector: &'a S,
    pub crowded: AtomicU64,
}

/// Its rank, the hit that it leads to, and its place. The order is that of the best first.
type Link = (f32, u32, u32);

impl Links {
    pub fn fill<S: Selector>(
        &mut self,
        connector: Connector<S>,
        counts: &mut Counts,
    ) -> Result<(), Overflow> {
        self.blocks.resize_with(connector.doublets.blocks.len(), Block::default);
        let blocks = self.blocks.par_iter_mut().enumerate();
        blocks.try_for_each(|(number, block)| block.fill(&connector, number))?;
        counts.fishbone_early = self.blocks.iter().map(|block| block.twins).sum();
        let kept: u64 = self.blocks.iter().map(|block| block.links.len() as u64).sum();
        counts.triplets = kept + counts.fishbone_early;
        Ok(())
    }

    /// The places of the doublets that continue one.
    pub fn of(&self, Address { point, doublet }: Address) -> &[u32] {
        let (block, doublet) = (&self.blocks[point as usize / BLOCK], doublet as usize);
        &block.links[block.starts[doublet] as usize..block.starts[doublet + 1] as usize]
    }

    /// The doublets that have any, in the order of their addresses.
    pub fn linked(&self) -> impl Iterator<Item = Address> {
        self.blocks.iter().flat_map(|block| &block.linked).copied()
    }
}

impl Block {
    fn fill<S: Selector>(
        &mut self,
        connector: &Connector<S>,
        number: usize,
    ) -> Result<(), Overflow> {
        let (own, mut best) =
            (&connector.doublets.blocks[number], Vec::with_capacity(MAX_LINKS + 1));
        self.starts.clear();
        self.links.clear();
        self.linked.clear();
        self.twins = 0;
        for (point, fan) in (number * BLOCK..).zip(&own.fans) {
            for place in fan.all() {
                self.starts.push(self.links.len() as u32);
                let doublet = &own.doublets[place];
                connector.rank(&connector.grid.points[point], doublet, &mut best)?;
                if !best.is_empty() {
                    let (before, kept) =
                        (self.links.len(), connector.without_twins(doublet, &best));
                    self.links.extend(kept);
                    self.twins += (best.len() + before - self.links.len()) as u64;
                    self.linked.push(Address { point: point as u32, doublet: place as u32 });
                    best.clear();
                }
            }
        }
        self.starts.push(self.links.len() as u32);
        Ok(())
    }
}

impl<S: Selector> Connector<'_, S> {
    /// Puts a doublet's best links into `best`.
    fn rank(&self, outer: &Point, first: &Doublet, best: &mut Vec<Link>) -> Result<(), Overflow> {
        let Self { tables, grid, .. } = self;
        let (doublets, fan) = self.doublets.of(first.inner);
        if fan.all().is_empty() {
            return Ok(());
        }
        let middle = &grid.points[first.inner as usize];
        let kinks = Kinks::new(tables, outer, middle, first);
        let reach = (tables.cuts.max_chi2 * kinks.cot_variance(fan.inverse_length)).sqrt();
        let places = fan.between(&tables.cuts, middle, [first.cot - reach, first.cot + reach]);
        if places.len() > CROWDED {
            let tests = places.len() as u64;
            if self.crowded.fetch_add(tests, Ordering::Relaxed) + tests > MAX_CROWDED_TRIPLETS {
                return Err(Overflow::Triplets);
            }
        }
        for (place, second) in places.clone().zip(&doublets[places]) {
            if (second.cot - first.cot).abs() > reach {
                continue;
            }
            let inner = &grid.points[second.inner as usize];
            let triplet = Triplet { points: [outer, middle, inner], doublets: [first, second] };
            if let Some(rank) = self.selector.rank(tables, &kinks, &triplet) {
                let link = (rank, inner.hit, place as u32);
                best.insert(best.partition_point(|&known| known < link), link);
                best.truncate(MAX_LINKS);
            }
        }
        Ok(())
    }

    /// The early fishbone: of links that lead to twins, only that to the outermost stays.
    fn without_twins(&self, first: &Doublet, links: &[Link]) -> impl Iterator<Item = u32> {
        let (doublets, _) = self.doublets.of(first.inner);
        let end = move |&(.., place): &Link| {
            let doublet = &doublets[place as usize];
            (doublet, &self.grid.points[doublet.inner as usize])
        };
        let is_hidden = move |link: &Link| {
            let (doublet, point) = end(link);
            links.iter().map(end).any(|(_, other)| {
                (other.r, other.hit) > (point.r, point.hit)
                    && fishbone::twin(self.tables, doublet, point, other).is_some()
            })
        };
        links.iter().filter(move |link| !is_hidden(link)).map(|&(.., place)| place)
    }
}
