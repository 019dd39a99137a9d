//! Connection: links each doublet to the doublets that may continue it inward.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::doublets::{BLOCK, Doublet, Doublets};
use super::grid::{Grid, refill};
use super::kinks::{Kinks, Triplet};
use super::limits::{MAX_CROWDED_TRIPLETS, Overflow};
use super::point::Point;
use super::selection::of_triplet;
use super::selector::Features;
use super::tables::Tables;
use super::{Counts, fishbone};

/// A doublet keeps so many links: those of the least χ².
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
    /// For each doublet of each block, whether one further out links to it.
    continued: Vec<Vec<bool>>,
}

/// What connecting reads.
pub(super) struct Connector<'a> {
    pub tables: &'a Tables,
    pub grid: &'a Grid,
    pub doublets: &'a Doublets,
    pub crowded: AtomicU64,
}

/// Its χ², the hit that it leads to, and its place. The order is that of the best first.
type Link = (f32, u32, u32);

impl Links {
    pub fn fill(&mut self, connector: Connector, counts: &mut Counts) -> Result<(), Overflow> {
        self.blocks.resize_with(connector.doublets.blocks.len(), Block::default);
        let blocks = self.blocks.par_iter_mut().enumerate();
        blocks.try_for_each(|(number, block)| block.fill(&connector, number))?;
        counts.fishbone_early = self.blocks.iter().map(|block| block.twins).sum();
        let kept: u64 = self.blocks.iter().map(|block| block.links.len() as u64).sum();
        counts.triplets = kept + counts.fishbone_early;
        self.mark_continued(connector.doublets);
        Ok(())
    }

    /// Keeps those links of each block that pass, and returns how many did not.
    pub fn retain(&mut self, passes: &[Vec<bool>], doublets: &Doublets) -> u64 {
        self.blocks.par_iter_mut().zip(passes).for_each(|(block, passes)| block.retain(passes));
        self.mark_continued(doublets);
        passes.iter().flatten().filter(|&&passes| !passes).count() as u64
    }

    pub fn is_continued(&self, Address { point, doublet }: Address) -> bool {
        self.continued[point as usize / BLOCK][doublet as usize]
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

    /// The hits and the features of each link of one block.
    pub fn triplets(
        &self,
        (tables, grid, doublets): (&Tables, &Grid, &Doublets),
        number: usize,
    ) -> impl Iterator<Item = ([u32; 3], Features)> {
        self.blocks[number].linked.iter().flat_map(move |&at| {
            let first = &doublets.of(at.point).0[at.doublet as usize];
            let [outer, middle] = [at.point, first.inner].map(|point| &grid.points[point as usize]);
            let kinks = Kinks::new(tables, outer, middle, first);
            self.of(at).iter().map(move |&doublet| {
                let second = &doublets.of(first.inner).0[doublet as usize];
                let points = [outer, middle, &grid.points[second.inner as usize]];
                let goes_inward = !self.of(Address { point: first.inner, doublet }).is_empty();
                let neighbours = 2 * u8::from(goes_inward) + u8::from(self.is_continued(at));
                let triplet = Triplet { points, doublets: [first, second] };
                (points.map(|point| point.hit), of_triplet(tables, &kinks, &triplet, neighbours))
            })
        })
    }

    fn mark_continued(&mut self, doublets: &Doublets) {
        let mut continued = std::mem::take(&mut self.continued);
        continued.resize_with(doublets.blocks.len(), Vec::new);
        for (marks, block) in continued.iter_mut().zip(&doublets.blocks) {
            refill(marks, block.doublets.len(), false);
        }
        for at in self.linked() {
            let middle = doublets.of(at.point).0[at.doublet as usize].inner as usize;
            self.of(at).iter().for_each(|&place| continued[middle / BLOCK][place as usize] = true);
        }
        self.continued = continued;
    }
}

impl Block {
    fn retain(&mut self, passes: &[bool]) {
        let mut kept_before = vec![0; passes.len() + 1];
        (0..passes.len()).for_each(|k| kept_before[k + 1] = kept_before[k] + u32::from(passes[k]));
        self.starts.iter_mut().for_each(|start| *start = kept_before[*start as usize]);
        let mut passes = passes.iter();
        self.links.retain(|_| passes.next() == Some(&true));
        self.linked
            .retain(|at| self.starts[at.doublet as usize] < self.starts[at.doublet as usize + 1]);
    }

    fn fill(&mut self, connector: &Connector, number: usize) -> Result<(), Overflow> {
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

impl Connector<'_> {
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
            let link = (kinks.chi2(tables, &triplet), inner.hit, place as u32);
            if link.0 < tables.cuts.max_chi2 {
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
