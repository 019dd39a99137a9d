//! Sorts an event's hits by module and stripe.

use gainsmith_formulas::ckf::hits::{
    Entry, HitIndex, MODULE_STARTS, Occupancy, STRIPES, across_stripes, stripe_of, stripe_variance,
};
use gainsmith_formulas::ckf::tables::Tables;
use gainsmith_formulas::math::NONE;
use gainsmith_formulas::track::Hit;
use rayon::prelude::*;

use crate::binning::{Binning, CHUNK};

/// The arrays of a [`HitIndex`].
#[derive(Default)]
pub(super) struct SortedHits {
    stripes: Vec<u32>,
    binning: Binning,
    entries: Vec<Entry>,
    entry_hits: Vec<u32>,
    occupancies: Vec<Occupancy>,
}

impl SortedHits {
    pub fn index<'a>(
        &'a mut self,
        tables: &Tables,
        hits: &'a [Hit],
        is_used: &[bool],
    ) -> HitIndex<'a> {
        let Self { stripes, binning, entries, entry_hits, occupancies } = self;
        let stripe = |(hit, &is_used): (&Hit, &bool)| {
            if is_used {
                return NONE;
            }
            let edges = &tables.edges[hit.module as usize];
            hit.module * MODULE_STARTS + stripe_of(edges, across_stripes(edges, hit.local))
        };
        hits.par_iter().zip(is_used).with_min_len(CHUNK).map(stripe).collect_into_vec(stripes);
        let order = binning.sort((tables.settings.modules * MODULE_STARTS) as usize, stripes);
        let entry = |hit: usize| {
            (Entry { local: hits[hit].local, variance: hits[hit].variance }, hit as u32)
        };
        order.map(entry).unzip_into_vecs(entries, entry_hits);

        let modules = binning
            .starts
            .par_chunks(MODULE_STARTS as usize)
            .zip(tables.surfaces.par_iter().zip(tables.edges))
            .with_min_len(CHUNK);
        let occupancy = |(starts, (surface, edges)): (&[u32], _)| {
            let on_module = &entries[starts[0] as usize..starts[STRIPES as usize] as usize];
            let variances = on_module
                .iter()
                .map(|entry| stripe_variance(surface, edges, entry.variance).to_bits());
            Occupancy { hits: on_module.len() as u32, variance_bits: variances.max().unwrap_or(0) }
        };
        modules.map(occupancy).collect_into_vec(occupancies);
        HitIndex { hits, entries, entry_hits, starts: &binning.starts, occupancies }
    }
}
