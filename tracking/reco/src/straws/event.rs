//! Takes one event through the stages.

use bytemuck::Zeroable;
use gainsmith_formulas::straws::ambiguity::{bid_of, hits_won, line_stays};
use gainsmith_formulas::straws::hits::{DriftHit, Hits};
use gainsmith_formulas::straws::lines::{Anchor, Line, NO_HIT, skewed_line, upright_line};
use gainsmith_formulas::straws::link::link;
use gainsmith_formulas::straws::sweep::Candidate;
use gainsmith_formulas::track::{Row, Track};

use super::{Found, Tables};
use crate::binning::zeroed;

/// Adds the tracks of the event with this index in its batch.
pub(super) fn find_in_event(tables: &Tables, event: u32, all: &[DriftHit], found: &mut Found) {
    let places = Vec::from_iter(all.iter().map(|hit| tables.straws[hit.straw as usize].place));
    let starts =
        tables.planes.iter().map(|plane| all.partition_point(|hit| hit.straw < plane.first_straw));
    let starts = Vec::from_iter(starts.chain([all.len()]).map(|start| start as u16));
    let (hits, mut bids) =
        (Hits { tables: tables.view(), all, places: &places, starts: &starts }, Vec::new());

    let [(front, _), (rear, anchors)] =
        [false, true].map(|is_rear| draw_lines(&hits, is_rear, &mut bids));
    found.counts.front_lines += front.len() as u64;
    found.counts.rear_lines += rear.len() as u64;

    let mut candidates = Vec::new();
    zeroed(&mut bids, all.len());
    for (x, anchor) in rear.iter().zip(anchors) {
        let (y, mut candidate) = (skewed_line(&hits, x, 0.0), Candidate::zeroed());
        if y.score > 0.0 {
            found.counts.segments += 1;
            found.counts.links +=
                u64::from(link(&hits, x, &y, &front, front.len() as u32, &mut candidate));
        }
        if y.score > 0.0 && candidate.count >= tables.settings.fewest {
            let bid = bid_of(candidate.score, anchor);
            place(
                &mut bids,
                candidate.hits[..candidate.count as usize].iter().map(|hit| hit / 2),
                bid,
            );
            candidates.push((candidate, bid));
        }
    }
    found.counts.candidates += candidates.len() as u64;

    for (candidate, bid) in candidates {
        if let count @ 1.. = hits_won(&tables.settings, &candidate, bid, &bids) {
            let start = candidate.start_of_fit(&hits.tables);
            found.rows.push(Row {
                event,
                track: Track::unfitted(found.hits.len() as u32, count, candidate.score, &start),
            });
            found.hits.extend(
                candidate.hits[..candidate.count as usize]
                    .iter()
                    .filter(|&&hit| bids[usize::from(hit / 2)] == bid),
            );
        }
    }
}

/// Each hit in the first part of a view draws its best line. Returns those that stay, and the hit of each.
fn draw_lines(hits: &Hits, is_rear: bool, bids: &mut Vec<u32>) -> (Vec<Line>, Vec<u32>) {
    let view = if is_rear { &hits.tables.settings.rear } else { &hits.tables.settings.front };
    let mut lines = Vec::new();
    zeroed(bids, hits.all.len());
    for member in 0..view.split {
        let [begin, end] = hits.on_plane(view.planes[member as usize]);
        for hit in begin..end {
            let line = upright_line(hits, is_rear, Anchor { member, hit });
            if line.score > 0.0 {
                place(
                    bids,
                    line.hits.into_iter().filter(|&hit| hit != NO_HIT),
                    bid_of(line.score, hit),
                );
                lines.push((line, hit));
            }
        }
    }
    lines.into_iter().filter(|(line, hit)| line_stays(line, bid_of(line.score, *hit), bids)).unzip()
}

fn place(bids: &mut [u32], hits: impl Iterator<Item = u16>, bid: u32) {
    hits.for_each(|hit| bids[usize::from(hit)] = bids[usize::from(hit)].max(bid));
}
