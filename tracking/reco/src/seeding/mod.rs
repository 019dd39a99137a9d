//! The seeding on the CPU. Its formulas are in `gainsmith_formulas::seeding`.

mod ambiguity;
mod found;
mod graph;
mod grid;
mod passes;
mod tables;
#[cfg(test)]
mod tests;
mod triplets;

use std::time::Instant;

use gainsmith_formulas::pass::Pass;
use gainsmith_formulas::seeding::tables::Counts;
use gainsmith_formulas::track::Hit;

pub use self::found::{Found, Ntuplet, Overflow, STAGES};
use self::graph::Links;
use self::grid::Points;
pub(crate) use self::passes::Caution;
pub use self::tables::Tables;
use crate::bids::Bids;
use crate::selector::{Candidate, Classifier, Site};

/// The seeding on all of rayon's threads. It keeps its memory for the next event.
pub struct Finder<'a> {
    pub(crate) tables: &'a Tables,
    points: Points,
    links: Links,
    bids: Bids,
}

impl<'a> Finder<'a> {
    /// A finder for events in the detector of these tables.
    pub fn new(tables: &'a Tables) -> Self {
        let (points, links, bids) = Default::default();
        Self { tables, points, links, bids }
    }

    /// Another finder with the same tables.
    pub fn sibling(&self) -> Self {
        Self::new(self.tables)
    }

    /// The n-tuplets of the first pass among an event's [hits](crate::rounded_hits).
    pub fn find(&mut self, hits: &[Hit]) -> Result<Found, Overflow> {
        let hits = self.tables.conditions.widen(hits);
        self.find_in_pass(&self.tables.passes[0], &hits, &vec![false; hits.len()])
    }

    /// The n-tuplets of one pass, among the hits that are not used. Their errors must have taken in the misalignment.
    pub(crate) fn find_in_pass(
        &mut self,
        pass: &Pass,
        hits: &[Hit],
        is_used: &[bool],
    ) -> Result<Found, Overflow> {
        let ((mut counts, [binning, triplets, selection]), start) =
            (self.link(pass, hits, is_used)?, Instant::now());
        let classifier = self.tables.selector.at(Site::of_ntuplets(pass));
        let positions = classifier.map_or(&[][..], Classifier::positions);
        let (mut ntuplets, features): (Vec<_>, Vec<_>) =
            self.resolve(pass, positions, &mut counts).into_iter().unzip();
        if let Some(classifier) = classifier {
            let mut verdicts = classifier.passes(&features.concat());
            ntuplets.retain(|_| verdicts.next() == Some(true));
            counts.rejected_ntuplets = (features.len() - ntuplets.len()) as u64;
        }
        counts.tracks = ntuplets.len() as u64;
        Ok(Found::new(
            ntuplets,
            counts,
            [binning, triplets, selection, start.elapsed().as_secs_f64()],
        ))
    }

    /// The triplets of a pass, or else its n-tuplets, with their features at these positions.
    pub(crate) fn candidates(
        &mut self,
        (pass, site): (&Pass, Site),
        (hits, is_used): (&[Hit], &[bool]),
        positions: &[usize],
    ) -> Result<Vec<Candidate>, Overflow> {
        let (mut counts, _) = self.link(pass, hits, is_used)?;
        if site != Site::Triplets {
            let ntuplets = self.resolve(pass, positions, &mut counts).into_iter();
            return Ok(ntuplets.map(|(ntuplet, features)| (ntuplet.hits, features)).collect());
        }
        Ok(self.links.triplets(&self.tables.view(pass), &self.points.all, positions))
    }

    /// Builds the graph, and returns the seconds of the first three stages.
    fn link(
        &mut self,
        pass: &Pass,
        hits: &[Hit],
        is_used: &[bool],
    ) -> Result<(Counts, [f64; 3]), Overflow> {
        let (tables, mut clock) = (self.tables.view(pass), Instant::now());
        let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
        self.points.fill(&tables, hits, is_used);
        let binning = lap();
        let mut counts = self.links.fill(&tables, &self.points)?;
        counts.pixel_hits = self.points.all.len() as u64;
        let triplets = lap();
        if let Some(classifier) =
            self.tables.selector.at(Site::Triplets).filter(|_| pass.is_first())
        {
            counts.rejected_triplets = self.links.select(&tables, &self.points.all, classifier);
        }
        Ok((counts, [binning, triplets, lap()]))
    }

    /// The n-tuplets, each with its features at these positions.
    fn resolve(
        &mut self,
        pass: &Pass,
        positions: &[usize],
        counts: &mut Counts,
    ) -> Vec<(Ntuplet, Vec<f32>)> {
        let (tables, grid) = (self.tables.view(pass), self.points.grid());
        ambiguity::resolve((&tables, pass), (&grid, &self.links), positions, &mut self.bids, counts)
    }
}
