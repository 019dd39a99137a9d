//! Proves a header's `infer`.

use std::iter::repeat;

use gainsmith_surrogate::table::{Column, TableFile};
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::{BATCH, Verification};
use crate::{Error, Header, Target};

const RANDOM_ROWS: usize = 200_000;

/// Compiles the header of a table's model and compares it with the model, on whole rows of
/// `inputs` and on random ones.
pub fn verify_table(
    target: &Target,
    file: &TableFile,
    header: &Header,
    inputs: &[f32],
) -> Result<Verification, Error> {
    let (function, scaling) = (file.function(), file.function().scaling());
    let (width, outputs) = (scaling.inputs().len(), scaling.targets().len());
    let (mut rows, mut codes) = (inputs[..inputs.len() / width * width].to_vec(), Vec::new());
    for row in rows.chunks(width) {
        scaling.encode(row, &mut codes);
    }
    let differs = |expected: &mut Vec<f32>, (row, answer): (&[f32], &[f32])| {
        expected[outputs] = f32::from(function.infer(row, &mut expected[..outputs]) as u8);
        usize::from(expected != answer)
    };
    Verification::of((target, header), (function, &file.sha256()), codes, |result, program, rng| {
        let columns = scaling.inputs().iter().cycle().take(RANDOM_ROWS * width);
        rows.extend(columns.map(|column| random_input(column, width, rng)));
        result.rows = rows.len() / width;
        let (batches, forms) = (rows.chunks(BATCH * width), result.forms_of("infer"));
        for (batch, form) in batches.flat_map(|batch| repeat(batch).zip(&forms)) {
            let count = batch.len() / width;
            let answers: Vec<f32> = program.map(form, batch, count, count * (outputs + 1))?;
            let pairs = batch.par_chunks(width).zip(answers.par_chunks(outputs + 1));
            result.infer_mismatches +=
                pairs.map_with(vec![0.0; outputs + 1], differs).sum::<usize>();
        }
        Ok(())
    })
}

/// A value in the trained range or, in about one row of four, on its edge, past it, or no number.
fn random_input(column: &Column, width: usize, rng: &mut impl Rng) -> f32 {
    let [low, high] = column.range;
    if rng.random_ratio(1, 4 * width as u32) {
        let past = |edge: f32, by: f32| edge + by * edge.abs().max(1e-20);
        let odd = [low, high, past(low, -2e-7), past(high, 2e-7), 0.0, -0.0, 1e-40, -1e-40];
        let wild = [f32::MAX, f32::MIN, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
        return [&odd[..], &wild].concat()[rng.random_range(0..odd.len() + wild.len())];
    }
    column.at(rng.random()) as f32
}
