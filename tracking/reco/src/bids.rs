//! The highest bid for each hit.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::binning::{CHUNK, zeroed};

/// Takes bids from all threads at once.
#[derive(Default)]
pub(crate) struct Bids {
    open: Vec<AtomicU64>,
    closed: Vec<u64>,
}

impl Bids {
    /// Begins with no bid for any of so many hits.
    pub fn reset(&mut self, hits: usize) {
        zeroed(&mut self.open, hits);
    }

    pub fn place(&self, hit: u32, bid: u64) {
        let highest = &self.open[hit as usize];
        if highest.load(Relaxed) < bid {
            highest.fetch_max(bid, Relaxed);
        }
    }

    /// The highest bid so far for each hit.
    pub fn highest(&mut self) -> &[u64] {
        let highest = self.open.par_iter().with_min_len(16 * CHUNK).map(|bid| bid.load(Relaxed));
        highest.collect_into_vec(&mut self.closed);
        &self.closed
    }
}
