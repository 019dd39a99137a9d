//! The cellular automaton, which finds n-tuplets among an event's pixel hits.
//!
//! Each stage has a file here, and one of the same name in `kernels/cuda/find`. No result depends on
//! the order in which hits or doublets are stored, so the card may store them as they come.

mod auction;
mod connection;
pub(crate) mod doublets;
mod filter;
mod fishbone;
mod found;
pub(crate) mod grid;
pub(crate) mod kinks;
mod limits;
pub(crate) mod point;
pub(crate) mod search;
mod selection;
mod selector;
pub mod tables;

use std::time::Instant;

use gainsmith_events::Event;
use rayon::prelude::*;

use self::auction::Auction;
use self::connection::{Connector, Links};
use self::doublets::Doublets;
pub use self::found::{Counts, Found, Ntuplet, STAGES};
use self::grid::Grid;
pub use self::limits::{MAX_CROWDED_TRIPLETS, MAX_DOUBLETS, Overflow, ROUNDS};
use self::selection::passes;
pub use self::selector::{Features, Selector, Site};
use self::tables::Tables;

/// The automaton on the CPU. It works on all of rayon's threads, and keeps its memory for the next event.
pub struct Finder<'a> {
    tables: &'a Tables,
    grid: Grid,
    doublets: Doublets,
    links: Links,
    auction: Auction,
}

impl<'a> Finder<'a> {
    /// For events in the detector of these tables.
    pub fn new(tables: &'a Tables) -> Self {
        let (grid, doublets, links, auction) = Default::default();
        Self { tables, grid, doublets, links, auction }
    }

    /// The n-tuplets of an event.
    pub fn find(&mut self, event: &Event) -> Result<Found, Overflow> {
        let ((mut counts, [binning, pairing, connection]), start) =
            (self.link(event)?, Instant::now());
        let Self { tables, grid, doublets, links, auction } = self;
        let mut won = auction.run((tables, grid, doublets, links), &mut counts);
        if let Some(model) = tables.selector.at(Site::Ntuplets) {
            let mut passes = passes(model, won.iter().map(|&(_, features)| features)).into_iter();
            counts.rejected_ntuplets =
                won.extract_if(.., |_| passes.next() == Some(false)).count() as u64;
        }
        let ntuplets = won.into_iter().map(|(ntuplet, _)| ntuplet).collect();
        Ok(Found::new(
            ntuplets,
            counts,
            [binning, pairing, connection, start.elapsed().as_secs_f64()],
        ))
    }

    /// The hits and the features of all that would come before a classifier at this site, where the tables have none.
    pub(crate) fn candidates(
        &mut self,
        event: &Event,
        site: Site,
    ) -> Result<Vec<(Vec<u32>, Features)>, Overflow> {
        let (mut counts, _) = self.link(event)?;
        let Self { tables, grid, doublets, links, auction } = self;
        if site == Site::Triplets {
            let blocks = (0..doublets.blocks.len())
                .flat_map(|number| links.triplets((tables, grid, doublets), number));
            return Ok(blocks.map(|(hits, features)| (hits.into(), features)).collect());
        }
        let won = auction.run((tables, grid, doublets, links), &mut counts);
        Ok(won.into_iter().map(|(ntuplet, features)| (ntuplet.hits, features)).collect())
    }

    /// The first three stages, with their seconds.
    fn link(&mut self, event: &Event) -> Result<(Counts, [f64; 3]), Overflow> {
        let Self { tables, grid, doublets, links, .. } = self;
        let (mut counts, mut clock) = (Counts::default(), Instant::now());
        let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed().as_secs_f64();

        grid.fill(tables, event);
        counts.pixel_hits = grid.points.len() as u64;
        let binning = lap();
        counts.doublets = doublets.fill(tables, grid)?;
        let pairing = lap();
        links.fill(Connector { tables, grid, doublets, crowded: 0.into() }, &mut counts)?;
        if let Some(model) = tables.selector.at(Site::Triplets) {
            let block = |number| {
                passes(model, links.triplets((tables, grid, doublets), number).map(|own| own.1))
            };
            let passes: Vec<_> = (0..doublets.blocks.len()).into_par_iter().map(block).collect();
            counts.rejected_triplets = links.retain(&passes, doublets);
        }
        Ok((counts, [binning, pairing, lap()]))
    }
}
