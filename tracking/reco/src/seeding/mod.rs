//! The seeding on the CPU. Its formulas are in `gainsmith_formulas::seeding`.

mod ambiguity;
mod found;
mod graph;
mod grid;
mod selector;
mod tables;
#[cfg(test)]
mod tests;
mod triplets;

use std::time::Instant;

use gainsmith_events::Event;
use gainsmith_formulas::seeding::tables::Counts;
use gainsmith_formulas::track::Hit;

pub use self::found::{Found, Ntuplet, Overflow, STAGES};
use self::graph::Links;
use self::grid::Points;
use self::selector::passes;
pub use self::selector::{Features, Selector, Site};
pub use self::tables::Tables;
use crate::bids::Bids;
use crate::rounded_hits;

/// The seeding on all of rayon's threads. It keeps its memory for the next event.
pub struct Finder<'a> {
    tables: &'a Tables,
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

    /// The n-tuplets among an event's [hits](rounded_hits).
    pub fn find(&mut self, hits: &[Hit]) -> Result<Found, Overflow> {
        let ((mut counts, [binning, triplets, selection]), start) =
            (self.link(hits)?, Instant::now());
        let (mut ntuplets, features): (Vec<_>, Vec<_>) =
            self.resolve(&mut counts).into_iter().unzip();
        if let Some(model) = self.tables.selector.at(Site::Ntuplets) {
            let mut verdicts = passes(model, &features);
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

    /// The hits and the features of all that would come before a classifier at this site, where the tables have none.
    /// They come in the order of their hits.
    pub(crate) fn candidates(
        &mut self,
        event: &Event,
        site: Site,
    ) -> Result<Vec<(Vec<u32>, Features)>, Overflow> {
        let (mut counts, _) = self.link(&rounded_hits(event))?;
        let mut candidates = if site == Site::Triplets {
            let points = &self.points.all;
            let triplets = self.links.triplets(&self.tables.view(), points).into_iter();
            Vec::from_iter(triplets.map(|(three, features)| {
                (three.map(|at| points[at as usize].hit).into(), features)
            }))
        } else {
            Vec::from_iter(
                self.resolve(&mut counts)
                    .into_iter()
                    .map(|(ntuplet, features)| (ntuplet.hits, features)),
            )
        };
        candidates.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(candidates)
    }

    /// Builds the graph, and returns the seconds of the first three stages.
    fn link(&mut self, hits: &[Hit]) -> Result<(Counts, [f64; 3]), Overflow> {
        let (tables, mut clock) = (self.tables.view(), Instant::now());
        let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();
        self.points.fill(&tables, hits);
        let binning = lap();
        let mut counts = self.links.fill(&tables, &self.points)?;
        counts.pixel_hits = self.points.all.len() as u64;
        let triplets = lap();
        if let Some(model) = self.tables.selector.at(Site::Triplets) {
            counts.rejected_triplets = self.links.select(&tables, &self.points.all, model);
        }
        Ok((counts, [binning, triplets, lap()]))
    }

    fn resolve(&mut self, counts: &mut Counts) -> Vec<(Ntuplet, Features)> {
        ambiguity::resolve(
            &self.tables.view(),
            &self.points.grid(),
            &self.links,
            &mut self.bids,
            counts,
        )
    }
}
