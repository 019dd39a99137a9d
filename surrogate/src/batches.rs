//! The random batches of training.

use gainsmith_quantize::Batch;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(crate) fn batch_rng(seed: u64, index: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(index);
    rng
}

/// A batch of rows drawn evenly from `all`, whose rows have so many codes and outputs, and any number of weights.
pub(crate) fn draw_rows(
    all: &Batch,
    [codes, outputs]: [usize; 2],
    seed: u64,
    index: u64,
    rows: usize,
) -> Batch {
    let (mut rng, count) = (batch_rng(seed, index), all.codes.len() / codes);
    let drawn = Vec::from_iter((0..rows).map(|_| rng.random_range(0..count)));
    Batch {
        codes: gather(&all.codes, codes, &drawn),
        targets: gather(&all.targets, outputs, &drawn),
        weights: gather(&all.weights, all.weights.len() / count, &drawn),
    }
}

/// A loop of nothing but copies lets their cache misses overlap.
fn gather<T: Copy>(all: &[T], width: usize, rows: &[usize]) -> Vec<T> {
    Vec::from_iter(rows.iter().map(|row| &all[row * width..][..width])).concat()
}
