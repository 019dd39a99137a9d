//! The graph whose nodes are doublets, each linked to the hits that may continue it inward.

use bytemuck::{Pod, Zeroable};

use crate::capacities::MAX_LINKS;
use crate::lanes::List;
use crate::seeding::doublet::Doublet;
use crate::seeding::fishbone::{OVERLAP_CHI2, overlap_chi2};
use crate::seeding::point::Point;
use crate::seeding::tables::{Counts, Tables};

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

/// Puts a link into its place among the best of a doublet.
#[inline]
pub fn rank_link(best: &mut List<RankedLink, MAX_LINKS>, link: RankedLink, counts: &mut Counts) {
    let mut at = best.len();
    while at > 0
        && (link.chi2 < best[at - 1].chi2
            || (link.chi2 == best[at - 1].chi2 && link.hit < best[at - 1].hit))
    {
        at -= 1;
    }
    if best.is_full() {
        counts.pruned_links += 1;
        if at == MAX_LINKS {
            return;
        }
        best.pop();
    }
    best.insert(at, link);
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
            if other.at.r > point.at.r || (other.at.r == point.at.r && other.hit > point.hit) {
                is_hidden |=
                    overlap_chi2(tables, &Doublet::new(&middle.at, &point.at), point, other)
                        < OVERLAP_CHI2;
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
