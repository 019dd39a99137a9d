//! Doublets: the pairs of hits, on paired layers, that a track from the beam spot could join.

use std::ops::Range;

use rayon::prelude::*;

use super::grid::{Grid, Window};
use super::limits::{MAX_DOUBLETS, Overflow};
use super::point::{Point, arc_over_chord, arcsine};
use super::tables::{Cuts, Pair, Tables};

/// The doublets of so many points are stored together, and are one thread's work.
pub(super) const BLOCK: usize = 256;
/// A point's doublets are sorted into so many buckets, by where along the beam they point.
const BUCKETS: usize = 16;
/// How much further from the beam the outer hit must be, mm.
const MIN_STEP: f32 = 0.5;

/// It belongs to its outer point.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Doublet {
    pub inner: u32,
    /// Of the circle through the beam and both points. Positive turns anticlockwise.
    pub curvature: f32,
    pub cot: f32,
    /// Of its chord in the bending plane.
    pub inverse_length: f32,
}

/// Where one point's doublets stand in its block.
#[derive(Clone, Copy, Default)]
pub(super) struct Fan {
    starts: [u32; BUCKETS + 1],
    /// The largest of its doublets'.
    pub inverse_length: f32,
}

#[derive(Default)]
pub(super) struct Block {
    pub doublets: Vec<Doublet>,
    pub fans: Vec<Fan>,
    /// Each point's windows, as ranges of the grid with the |z0| that they allow.
    ranges: Vec<(Range<u32>, f32)>,
    ends: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Doublets {
    pub blocks: Vec<Block>,
}

impl Doublet {
    pub fn new(outer: &Point, inner: &Point, index: u32) -> Self {
        let (dx, dy) = (outer.x - inner.x, outer.y - inner.y);
        let sine = (inner.x * outer.y - inner.y * outer.x) / (inner.r * outer.r);
        let (inverse_length, arc) = ((dx * dx + dy * dy).sqrt().recip(), arc_over_chord(sine));
        let cot = (outer.z - inner.z) * inverse_length / arc;
        Self { inner: index, curvature: 2.0 * sine * inverse_length, cot, inverse_length }
    }

    /// Whether two points make one.
    pub fn joins(cuts: &Cuts, max_z0: f32, outer: &Point, inner: &Point) -> bool {
        let (dx, dy, dr) = (outer.x - inner.x, outer.y - inner.y, outer.r - inner.r);
        let (cross, bend) =
            (inner.x * outer.y - inner.y * outer.x, 0.5 * cuts.max_curvature * outer.r * inner.r);
        (dr > MIN_STEP)
            & ((inner.z * outer.r - outer.z * inner.r).abs() <= max_z0 * dr)
            & (cross * cross <= (dx * dx + dy * dy) * (bend * bend + cuts.max_d0 * cuts.max_d0))
    }
}

impl Fan {
    pub fn all(&self) -> Range<usize> {
        self.starts[0] as usize..self.starts[BUCKETS] as usize
    }

    /// Those of its point's doublets among which are all with a cot θ in this range.
    pub fn between(&self, cuts: &Cuts, point: &Point, cot: [f32; 2]) -> Range<usize> {
        let [low, high] = cot.map(|cot| bucket(cuts, point, cot));
        self.starts[low] as usize..self.starts[high + 1] as usize
    }
}

impl Doublets {
    /// Returns their number.
    pub fn fill(&mut self, tables: &Tables, grid: &Grid) -> Result<u64, Overflow> {
        self.blocks.resize_with(grid.points.len().div_ceil(BLOCK), Block::default);
        let blocks = self.blocks.par_iter_mut().zip(grid.points.par_chunks(BLOCK));
        let tests: u64 = blocks.map(|(block, points)| block.survey(tables, grid, points)).sum();
        if tests > MAX_DOUBLETS {
            return Err(Overflow::Doublets);
        }
        let blocks = self.blocks.par_iter_mut().zip(grid.points.par_chunks(BLOCK));
        Ok(blocks.map(|(block, points)| block.fill(&tables.cuts, grid, points)).sum())
    }

    /// The doublets of a point's block, and where its own stand among them.
    pub fn of(&self, point: u32) -> (&[Doublet], &Fan) {
        let block = &self.blocks[point as usize / BLOCK];
        (&block.doublets, &block.fans[point as usize % BLOCK])
    }
}

impl Block {
    /// Notes where each point's partners may lie, and returns how many lie there.
    fn survey(&mut self, tables: &Tables, grid: &Grid, points: &[Point]) -> u64 {
        self.ranges.clear();
        self.ends.clear();
        for point in points {
            let ([first, end], phi) = (tables.layers[point.layer as usize].pairs, point.phi());
            for pair in &tables.pairs[first as usize..end as usize] {
                let Some(window) = window(tables, pair, point, phi) else { continue };
                let rows = grid.around(tables, &window).filter(|row| !row.is_empty());
                self.ranges.extend(rows.map(|row| (row.start as u32..row.end as u32, pair.max_z0)));
            }
            self.ends.push(self.ranges.len());
        }
        self.ranges.iter().map(|(range, _)| range.len() as u64).sum()
    }

    fn fill(&mut self, cuts: &Cuts, grid: &Grid, points: &[Point]) -> u64 {
        self.doublets.clear();
        self.fans.clear();
        let (mut partners, mut unsorted, mut begin) = (Vec::new(), Vec::new(), 0);
        for (outer, &end) in points.iter().zip(&self.ends) {
            // Every candidate is written, and only a good one is counted: this has no branch to mispredict.
            let mut count = 0;
            for (range, max_z0) in &self.ranges[std::mem::replace(&mut begin, end)..end] {
                partners.resize(partners.len().max(count + range.len()), 0);
                let candidates = &grid.points[range.start as usize..range.end as usize];
                for (index, inner) in range.clone().zip(candidates) {
                    partners[count] = index;
                    count += usize::from(Doublet::joins(cuts, *max_z0, outer, inner));
                }
            }

            let mut fan = Fan::default();
            unsorted.clear();
            unsorted.extend(partners[..count].iter().map(|&index| {
                let doublet = Doublet::new(outer, &grid.points[index as usize], index);
                let bucket = bucket(cuts, outer, doublet.cot);
                fan.starts[bucket] += 1;
                fan.inverse_length = fan.inverse_length.max(doublet.inverse_length);
                (doublet, bucket)
            }));
            let first = self.doublets.len() as u32;
            fan.starts
                .iter_mut()
                .fold(first, |total, start| total + std::mem::replace(start, total));
            self.doublets.resize(first as usize + count, Doublet::default());
            let mut next = fan.starts;
            for &(doublet, bucket) in &unsorted {
                self.doublets[next[bucket] as usize] = doublet;
                next[bucket] += 1;
            }
            self.fans.push(fan);
        }
        self.doublets.len() as u64
    }
}

fn bucket(cuts: &Cuts, outer: &Point, cot: f32) -> usize {
    let place = (cot * outer.r - outer.z + cuts.max_z0) * (0.5 * BUCKETS as f32 / cuts.max_z0);
    (place as i32).clamp(0, BUCKETS as i32 - 1) as usize
}

/// The part of a pair's inner layer that holds every partner of an outer point.
fn window(tables: &Tables, pair: &Pair, outer: &Point, phi: f32) -> Option<Window> {
    let along = outer.along(&tables.layers[outer.layer as usize]);
    if along < pair.outer_window[0] || along > pair.outer_window[1] {
        return None;
    }
    let (layer, mut low, mut high) = (&tables.layers[pair.inner as usize], f32::MAX, f32::MIN);
    for depth in layer.depth {
        for z0 in [-pair.max_z0, pair.max_z0] {
            let along = if layer.is_barrel != 0 {
                z0 + (outer.z - z0) * depth / outer.r
            } else if (depth - z0) * (outer.z - depth) > 0.0 {
                outer.r * (depth - z0) / (outer.z - z0)
            } else {
                0.0
            };
            (low, high) = (low.min(along), high.max(along));
        }
    }
    let along = [low.max(pair.inner_window[0]), high.min(pair.inner_window[1])];
    let r = if layer.is_barrel != 0 { layer.depth[0] } else { along[0] }.max(1.0);
    let cuts = &tables.cuts;
    let half = (0.25 * cuts.max_curvature.powi(2) + (cuts.max_d0 / (r * outer.r)).powi(2)).sqrt();
    let turn = arcsine((half * outer.r).min(1.0)) - arcsine((half * r).min(0.7));
    (along[0] <= along[1] && r < outer.r).then_some(Window {
        layer: pair.inner,
        phi: [phi - turn, phi + turn],
        along,
    })
}
