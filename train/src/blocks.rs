//! Rows on which a loss is measured again and again.

use gainsmith_quantize::Batch;
use rayon::prelude::*;

use crate::graph::{Graph, Loss};

/// With so many rows, a network's activations stay in a core's cache.
const BLOCK_ROWS: usize = 1024;

/// Batches, each with its share of all their rows.
pub(crate) struct Blocks(Vec<(Batch, f64)>);

impl Blocks {
    /// Takes at most so many of the rows, spread evenly over them. A row has `inputs` codes.
    pub fn new(Batch { codes, targets, weights }: &Batch, inputs: usize, most: usize) -> Self {
        fn some<T: Copy>(all: &[T], count: usize, rows: &[usize]) -> Vec<T> {
            let width = all.len() / count;
            rows.iter().flat_map(|row| &all[row * width..][..width]).copied().collect()
        }
        let count = codes.len() / inputs;
        let taken = Vec::from_iter((0..count.min(most)).map(|k| k * count / count.min(most)));
        let block = |rows: &[usize]| {
            let (codes, targets) = (some(codes, count, rows), some(targets, count, rows));
            (
                Batch { codes, targets, weights: some(weights, count, rows) },
                rows.len() as f64 / taken.len() as f64,
            )
        };
        Self(taken.chunks(BLOCK_ROWS).map(block).collect())
    }

    /// The mean loss of the graph that `forward` builds. It is the same on any number of threads.
    pub fn loss(&self, forward: impl Fn(&[u8]) -> Graph + Sync, kind: &Loss) -> f64 {
        let losses =
            self.0.par_iter().map(|(rows, share)| share * forward(&rows.codes).loss(rows, kind));
        losses.collect::<Vec<_>>().iter().sum()
    }
}
