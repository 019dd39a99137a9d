//! Finds the links of each doublet. It takes one middle point at a time, with that point's partners in SIMD lanes, so
//! only the doublets that have links are ever stored.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gainsmith_formulas::capacities::{MAX_DOUBLETS, MAX_TRIPLETS, MAX_TRIPLETS_OF_HIT};
use gainsmith_formulas::lanes::{
    Index, Job, Lanewise, List, Mask, Operations, Real, gather, select, splat,
};
use gainsmith_formulas::math::{LARGE, NONE};
use gainsmith_formulas::seeding::doublet::{
    Doublet, INNER, OUTER, is_in_window, joins, partner_bins,
};
use gainsmith_formulas::seeding::graph::{Link, Node, RankedLink, distinct_links, rank_link};
use gainsmith_formulas::seeding::grid::Bins;
use gainsmith_formulas::seeding::kinks::Kinks;
use gainsmith_formulas::seeding::point::{Place, Point};
use gainsmith_formulas::seeding::tables::{Counts, Pair, Tables};

use super::Overflow;
use super::grid::Points;

/// The pairs of hits and of doublets that all threads have tried in an event.
#[derive(Default)]
pub(super) struct Tries {
    doublets: AtomicU64,
    triplets: AtomicU64,
}

/// The nodes of some middle points. Their links count from the block's first, and do not know their next node yet.
#[derive(Default)]
pub(super) struct Block {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    pub counts: Counts,
}

/// The work on some middle points of one layer.
pub(super) struct Triplets<'a> {
    pub tables: &'a Tables<'a>,
    pub points: &'a Points,
    pub middles: Range<usize>,
    pub tries: &'a Tries,
}

/// A point's partners on one side.
#[derive(Default)]
struct Partners {
    /// Their positions, and after them room for whole lanes.
    room: Vec<u32>,
    count: usize,
    /// The points that were looked at to find them.
    tried: u64,
}

impl Tries {
    pub fn add(&self, doublets: u64, triplets: u64) -> Result<(), Overflow> {
        let is_within = self.doublets.fetch_add(doublets, Relaxed) + doublets <= MAX_DOUBLETS
            && self.triplets.fetch_add(triplets, Relaxed) + triplets <= MAX_TRIPLETS;
        is_within.then_some(()).ok_or(Overflow)
    }
}

impl Job for Triplets<'_> {
    type Output = Result<Block, Overflow>;

    #[inline(always)]
    fn run<S: Real>(self) -> Self::Output {
        let Self { tables, points, .. } = self;
        let layer = points.all[self.middles.start].layer;
        let pairs = [INNER, OUTER].map(|side| {
            Vec::from_iter(tables.pairs.iter().filter(|pair| pair.layers[1 - side] == layer))
        });
        let (mut block, mut partners) = (Block::default(), <[Partners; 2]>::default());
        let (mut windows, mut inner) = ([Vec::new(), Vec::new()], Vec::new());
        if pairs.iter().any(Vec::is_empty) {
            return Ok(block);
        }
        for first in self.middles.clone().step_by(S::LANES) {
            let middles = points.places::<S>(first);
            for side in [INNER, OUTER] {
                windows[side].clear();
                for &pair in &pairs[side] {
                    let bins = partner_bins(tables, pair, side, &middles, middles.phi());
                    windows[side].push((pair, bins, bins.rows[0].below(bins.rows[1]).bits()));
                }
            }
            let (mut doublets, mut triplets) = (0, 0);
            for lane in 0..S::LANES.min(self.middles.end - first) {
                let is_open =
                    |side: &Vec<(_, _, u32)>| side.iter().any(|window| window.2 >> lane & 1 == 1);
                if !windows.iter().all(is_open) {
                    continue;
                }
                let middle = splat(&points.all[first + lane].at);
                for side in [INNER, OUTER] {
                    (partners[side].count, partners[side].tried) = (0, 0);
                    for (pair, bins, _) in
                        windows[side].iter().filter(|window| window.2 >> lane & 1 == 1)
                    {
                        self.scan::<S>(pair, side, &bins.lane(lane), &middle, &mut partners[side]);
                    }
                }
                // Every doublet is met from both its ends, and counts half each time.
                doublets += (partners[INNER].tried + partners[OUTER].tried) / 2;
                let pairs = (partners[INNER].count * partners[OUTER].count) as u64;
                if pairs > MAX_TRIPLETS_OF_HIT {
                    return Err(Overflow);
                }
                if pairs > 0 {
                    self.link::<S>((first + lane) as u32, &partners, &mut inner, &mut block);
                }
                triplets += pairs;
            }
            self.tries.add(doublets, triplets)?;
        }
        Ok(block)
    }
}

impl Triplets<'_> {
    /// Adds the partners of a middle point that lie in these bins.
    #[inline(always)]
    fn scan<S: Real>(
        &self,
        pair: &Pair,
        side: usize,
        bins: &Bins,
        middle: &Place<S>,
        partners: &mut Partners,
    ) {
        let Partners { room, count, tried } = partners;
        for row in bins.rows[0]..bins.rows[1] {
            let [mut at, end] = self.points.grid().range(pair.layers[side], row, bins);
            *tried += u64::from(end - at);
            let needed = *count + (end - at) as usize + S::LANES;
            if room.len() < needed {
                room.resize(2 * needed, 0);
            }
            // Most rows fill the lanes once at most, so an empty one costs less than a branch.
            loop {
                let (others, positions) =
                    (self.points.places::<S>(at as usize), S::Index::lanes() + at);
                let (outer, inner) =
                    if side == INNER { (middle, &others) } else { (&others, middle) };
                let is_partner = joins(self.tables, pair, outer, inner)
                    & is_in_window(self.tables, pair, side, &others);
                *count +=
                    positions.compress(is_partner & positions.below(end), &mut room[*count..]);
                at += S::LANES as u32;
                if at >= end {
                    break;
                }
            }
        }
    }

    /// Tries each outer partner of a middle point with each inner one. `inner` is room for the inner doublets.
    #[inline(always)]
    fn link<S: Real>(
        &self,
        middle: u32,
        partners: &[Partners; 2],
        inner: &mut Vec<(Doublet<S>, Place<S>)>,
        block: &mut Block,
    ) {
        let (tables, points) = (self.tables, &self.points.all[..]);
        let point = &points[middle as usize];
        let mut longest = S::of(0.0);
        inner.clear();
        for first in (0..partners[INNER].count).step_by(S::LANES) {
            let (other, is_used) = partners[INNER].lanes::<S>(points, first);
            let mut doublet = Doublet::new(&tables.cuts, &splat(&point.at), &other.at);
            doublet.cot = select(is_used, doublet.cot, S::of(LARGE));
            longest = longest.max(select(is_used, doublet.inverse_length, S::of(0.0)));
            inner.push((doublet, other.at));
        }
        let inverse_length = longest.largest();

        for first in (0..partners[OUTER].count).step_by(S::LANES) {
            let (outer, _) = partners[OUTER].lanes::<S>(points, first);
            let all = Kinks::new(
                &tables.cuts,
                &tables.layers[point.layer as usize],
                &outer,
                &splat(point),
            );
            let reach = all.cot_reach(&tables.cuts, S::of(inverse_length));
            let lanes = S::LANES.min(partners[OUTER].count - first);
            // Most doublets have no continuation of their slope, which is found without a branch.
            let mut is_promising = 0_u32;
            for (second, _) in inner.iter() {
                for lane in 0..lanes {
                    is_promising |= u32::from(
                        (second.cot - all.first.cot.lane(lane)).abs().below(reach.lane(lane)).any(),
                    ) << lane;
                }
            }
            while is_promising != 0 {
                let lane = is_promising.trailing_zeros() as usize;
                is_promising &= is_promising - 1;
                let (kinks, mut best): (Kinks<S>, _) = (splat(&all.lane(lane)), List::new());
                for ((second, place), positions) in
                    inner.iter().zip(partners[INNER].room.chunks(S::LANES))
                {
                    if inner.len() > 2
                        && !(second.cot - kinks.first.cot).abs().below(reach.lane(lane)).any()
                    {
                        continue;
                    }
                    let chi2 = kinks.chi2(&tables.cuts, second, place);
                    let mut passing = chi2.below(tables.cuts.max_chi2).bits();
                    while passing != 0 {
                        let other = passing.trailing_zeros() as usize;
                        passing &= passing - 1;
                        let (link, hit) = (
                            Link { inner: positions[other], next: NONE },
                            points[positions[other] as usize].hit,
                        );
                        rank_link(
                            &mut best,
                            RankedLink { link, chi2: chi2.lane(other), hit },
                            &mut block.counts,
                        );
                    }
                }
                if !best.is_empty() {
                    let links = distinct_links(tables, points, point, &best, &mut block.counts);
                    let (outer, first_link) =
                        (partners[OUTER].room[first + lane], block.links.len() as u32);
                    block.nodes.push(Node { outer, middle, first_link, links: links.len() as u32 });
                    block.links.extend(links);
                    block.counts.doublets += 1;
                }
            }
        }
    }
}

impl Partners {
    /// The partners from the one at `first` on, and the lanes that have one.
    #[inline(always)]
    fn lanes<S: Real>(&self, points: &[Point], first: usize) -> (Point<S>, S::Mask) {
        let positions = S::load(bytemuck::cast_slice(&self.room[first..])).to_bits();
        (gather(points, positions), S::Index::lanes().below((self.count - first) as u32))
    }
}

impl Points {
    #[inline(always)]
    fn places<S: Real>(&self, first: usize) -> Place<S> {
        let [x, y, z, r] = &self.columns;
        Place {
            x: S::load(&x[first..]),
            y: S::load(&y[first..]),
            z: S::load(&z[first..]),
            r: S::load(&r[first..]),
        }
    }
}
