//! A counting sort on all threads, by which hits are put into bins.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use gainsmith_formulas::math::NONE;
use rayon::prelude::*;

/// The fewest cheap items that are worth a task.
pub(crate) const CHUNK: usize = 4096;

/// Sorts positions by their bins. Within a bin they come in any order.
#[derive(Default)]
pub(crate) struct Binning {
    /// Where each bin begins in the order.
    pub starts: Vec<u32>,
    sizes: Vec<AtomicU32>,
    ranks: Vec<u32>,
    order: Vec<AtomicU32>,
}

impl Binning {
    /// Sorts the positions of `keys`, each of which is one of so many bins. Those whose key is `NONE` are left out.
    pub fn sort(
        &mut self,
        bins: usize,
        keys: &[u32],
    ) -> impl IndexedParallelIterator<Item = usize> {
        let Self { starts, sizes, ranks, order } = self;
        zeroed(sizes, bins);
        let rank =
            |&key: &u32| if key == NONE { NONE } else { sizes[key as usize].fetch_add(1, Relaxed) };
        keys.par_iter().with_min_len(CHUNK).map(rank).collect_into_vec(ranks);

        let mut total = 0;
        starts.clear();
        starts.extend(sizes.iter_mut().map(|size| {
            total += *size.get_mut();
            total - *size.get_mut()
        }));
        zeroed(order, total as usize);
        let ranked = keys.par_iter().zip(&*ranks).enumerate().with_min_len(CHUNK);
        ranked.filter(|(_, (key, _))| **key != NONE).for_each(|(position, (&key, &rank))| {
            order[(starts[key as usize] + rank) as usize].store(position as u32, Relaxed);
        });
        order.par_iter().with_min_len(CHUNK).map(|position| position.load(Relaxed) as usize)
    }
}

/// Makes a vector so many zeros long.
pub(crate) fn zeroed<T: Default>(vector: &mut Vec<T>, length: usize) {
    vector.clear();
    vector.resize_with(length, T::default);
}
