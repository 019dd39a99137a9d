//! The graph whose nodes are doublets, each linked to the hits that may continue it inward.

use bytemuck::{Pod, Zeroable};

use crate::capacities::MAX_LINKS;
use crate::lanes::List;
use crate::math::square;
use crate::seeding::doublet::Doublet;
use crate::seeding::fishbone::{OVERLAP_CHI2, overlap_chi2};
use crate::seeding::point::Point;
use crate::seeding::tables::{Counts, Tables};

/// An overlap hit lies beside the doublet's line by no more than this angle in rad and this many mm, which is quick to test.
const MAX_TURN: f32 = 0.5;
const MAX_OFFSET: f32 = 1.0;

/// A doublet that has links.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Node {
    /// Its outer point.
    pub outer: u32,
    /// Its inner point, which is the middle one of its triplets.
    pub middle: u32,
    /// Where its links begin. The best comes first.
    pub first_link: u32,
    /// The number of its links.
    pub links: u32,
}

/// A step inward from a node.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Link {
    /// The point that it leads to.
    pub inner: u32,
    /// The node of the doublet that ends there, or `NONE` if that has no links.
    pub next: u32,
}

/// A link with what ranks it.
#[derive(Clone, Copy)]
pub struct RankedLink {
    /// The link.
    pub link: Link,
    /// The χ² of its triplet.
    pub chi2: f32,
    /// The hit that it leads to.
    pub hit: u32,
}

/// The points and the links of an event, and which points n-tuplets have taken.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Graph<'a> {
    pub tables: Tables<'a>,
    pub points: &'a [Point],
    pub nodes: &'a [Node],
    pub links: &'a [Link],
    pub taken: &'a [u8],
}

impl RankedLink {
    #[inline]
    fn beats(&self, other: &Self) -> bool {
        self.chi2 < other.chi2 || (self.chi2 == other.chi2 && self.hit < other.hit)
    }
}

/// Puts a link into its place among the best of a doublet.
#[inline]
pub fn rank_link(best: &mut List<RankedLink, MAX_LINKS>, link: RankedLink, counts: &mut Counts) {
    if best.is_full() {
        counts.pruned_links += 1;
        if !link.beats(&best[MAX_LINKS - 1]) {
            return;
        }
        best.pop();
    }
    let mut at = best.len();
    best.push(link);
    while at > 0 && link.beats(&best[at - 1]) {
        best[at] = best[at - 1];
        at -= 1;
    }
    best[at] = link;
}

/// The early fishbone: of a doublet's links that lead to overlap hits, only that to the outermost stays.
#[inline]
pub fn distinct_links(
    tables: &Tables,
    points: &[Point],
    middle: &Point,
    best: &List<RankedLink, MAX_LINKS>,
    counts: &mut Counts,
) -> List<Link, MAX_LINKS> {
    let mut kept: List<Link, MAX_LINKS> = List::new();
    for ranked in best {
        let (point, mut is_hidden) = (&points[ranked.link.inner as usize], false);
        for rival in best {
            let other = &points[rival.link.inner as usize];
            let (offset, chord) = (other.at.xy() - point.at.xy(), middle.at.xy() - point.at.xy());
            let is_in_line = square(chord.cross(offset))
                < square(chord.dot(offset) * MAX_TURN) + chord.dot(chord) * square(MAX_OFFSET);
            let is_outer =
                (other.at.r > point.at.r) | ((other.at.r == point.at.r) & (other.hit > point.hit));
            if is_in_line & is_outer {
                is_hidden |= overlap_chi2(
                    tables,
                    &Doublet::new(&tables.cuts, &middle.at, &point.at),
                    point,
                    other,
                ) < OVERLAP_CHI2;
            }
        }
        if !is_hidden {
            kept.push(ranked.link);
        }
    }
    counts.triplets += best.len() as u64;
    counts.fishbone_early += (best.len() - kept.len()) as u64;
    kept
}
