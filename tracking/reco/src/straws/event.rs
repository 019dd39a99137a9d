//! One event on its way through the stages, and the bidding for its hits.

use super::hits::Hits;
use super::lines::{Line, Segment};
use super::sweep::Candidate;
use super::tables::{MAX_PLANES, View};
use super::{DriftHit, Found, Row, Tables};
use crate::Track;

/// The memory that one event leaves to the next.
#[derive(Default)]
pub(super) struct Workspace {
    places: Vec<f32>,
    bids: Vec<u32>,
    /// The lines before the magnet and those behind it, each with its bid.
    lines: [Vec<(Line, u32)>; 2],
    candidates: Vec<(Candidate, u32)>,
}

impl Workspace {
    /// Adds the tracks of the event with this index in its batch.
    pub fn find(&mut self, tables: &Tables, (event, all): (u32, &[DriftHit]), found: &mut Found) {
        let (Self { places, bids, lines, candidates }, settings) = (self, &tables.settings);
        places.clear();
        places.extend(all.iter().map(|hit| tables.straws[hit.straw as usize].place));
        let mut starts = [all.len(); MAX_PLANES + 1];
        for (start, plane) in starts.iter_mut().zip(&tables.planes) {
            *start = all.partition_point(|hit| hit.straw < plane.first_straw);
        }
        let hits = Hits { tables, all, places, starts };

        let [front, rear] = lines;
        draw_lines(&hits, (&settings.front, false), bids, front);
        draw_lines(&hits, (&settings.rear, true), bids, rear);
        found.counts.front_lines += front.len() as u32;
        found.counts.rear_lines += rear.len() as u32;

        candidates.clear();
        for (line, anchor) in rear.iter().map(|(line, bid)| (line, anchor_of(*bid))) {
            let Some(y) = hits.skewed_line(line, 0.0) else { continue };
            let segment = Segment { x: *line, y };
            let (candidate, is_linked) = hits.link(&segment, front.iter().map(|(line, _)| line));
            found.counts.segments += 1;
            found.counts.links += u32::from(is_linked);
            if candidate.count >= settings.fewest {
                candidates.push((candidate, bid(candidate.score, anchor)));
            }
        }
        found.counts.candidates += candidates.len() as u32;

        let claims =
            candidates.iter().map(|(track, bid)| (track.hits().iter().map(|hit| hit >> 1), *bid));
        auction(all.len(), claims, bids);
        for (candidate, bid) in candidates.iter() {
            let won = candidate.hits().iter().filter(|&&hit| bids[usize::from(hit >> 1)] == *bid);
            let (first, count) = (found.hits.len() as u32, won.clone().count() as u32);
            if count >= settings.fewest && 2 * count > candidate.count {
                found.hits.extend(won);
                let track = Track::seeded([first, count], candidate.score, tables.seed(candidate));
                found.rows.push(Row { event, track });
            }
        }
    }
}

/// Each hit in the first part of a view draws its best line. The lines stay that win more than half of their hits.
fn draw_lines(
    hits: &Hits,
    (view, is_rear): (&View, bool),
    bids: &mut Vec<u32>,
    lines: &mut Vec<(Line, u32)>,
) {
    lines.clear();
    for member in 0..view.split as usize {
        for anchor in hits.of(view.planes[member]) {
            let line = hits.best_line((view, is_rear), (member, anchor));
            lines.extend(line.map(|line| (line, bid(line.score, anchor))));
        }
    }
    auction(hits.all.len(), lines.iter().map(|(line, bid)| (line.hits(), *bid)), bids);
    lines.retain(|(line, bid)| {
        2 * line.hits().filter(|&hit| bids[usize::from(hit)] == *bid).count() > line.hits().count()
    });
}

/// Leaves the highest bid for each hit.
fn auction(
    hits: usize,
    claims: impl Iterator<Item = (impl Iterator<Item = u16>, u32)>,
    bids: &mut Vec<u32>,
) {
    bids.clear();
    bids.resize(hits, 0);
    for (claimed, bid) in claims {
        claimed.for_each(|hit| bids[usize::from(hit)] = bids[usize::from(hit)].max(bid));
    }
}

/// The score in sixteenths, and below it the hit that the bidder began with, so that no two bids are equal.
fn bid(score: f32, anchor: usize) -> u32 {
    ((16.0 * score).clamp(1.0, 65535.0) as u32) << 16 | anchor as u32
}

fn anchor_of(bid: u32) -> usize {
    (bid & 0xffff) as usize
}
