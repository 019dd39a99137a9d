//! Proves that a compiled header computes its model.

use gainsmith_quantize::{IntLayer, IntNetwork};
use gainsmith_surrogate::{ModelFile, Status, Surrogate};
use gainsmith_tracking::GainMatrix;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::Serialize;

use crate::cases::{Answer, Case, Update, random_codes, random_update};
use crate::harness::Program;
use crate::{Error, Header, Target};

const RANDOM_INPUTS: usize = 1_000_000;
const RANDOM_UPDATES: usize = 50_000;
/// The rows that go to the program at once.
const BATCH: usize = 200_000;

/// What a header did, beside the Rust model.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// Whether it is this model's header, with its tables, and gave no mismatch.
    pub passed: bool,
    /// `cuda` or `cpu`: where it ran.
    pub device: &'static str,
    /// The card, or the host's compiler.
    pub device_name: String,
    /// Whether it carries the model's hash. If not, it is not run.
    pub same_model: bool,
    /// Whether its weights and biases are the model's.
    pub same_tables: bool,
    /// The network's inputs that came from the data.
    pub data_inputs: usize,
    /// Its random and extreme inputs.
    pub random_inputs: usize,
    /// The inputs for which any integer output differs.
    pub mismatches: usize,
    /// The updates, from the data and random, that `gain` was given in float and in double.
    pub updates: usize,
    /// Those with another status, or another bit in a network's gain, or a closed form that is off
    /// by more than rounding.
    pub gain_mismatches: usize,
    /// The MSE of its float gains against the analytic ones, where the network takes the data.
    pub mse: f64,
}

/// Compiles `header` for `target` and compares it with the model, on `data` and on random inputs.
pub fn verify(
    target: &Target,
    file: &ModelFile,
    header: &Header,
    data: &[Update],
) -> Result<Verification, Error> {
    let (device, device_name) = (target.kind(), target.description().to_owned());
    let mut result = Verification { device, device_name, mse: f64::NAN, ..Verification::default() };
    result.same_model = header.text().contains(&file.sha256());
    if !result.same_model {
        return Ok(result);
    }
    let surrogate = &file.model().surrogate;
    let (network, program) = (surrogate.network(), target.build(header, surrogate)?);
    let digest = network.layers().iter().map(digest).fold(0, u32::wrapping_add);
    result.same_tables = program.map::<u32, u32>("tables", &[0], 1, 1)? == [digest];

    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let encoded = |&(state, hit): &Update| {
        surrogate.infer(state, hit).map(|(encoded, _)| encoded.codes().to_vec())
    };
    let mut codes: Vec<u8> = data.par_iter().filter_map(encoded).flatten_iter().collect();
    (result.data_inputs, result.random_inputs) = (codes.len() / network.inputs(), RANDOM_INPUTS);
    codes.resize(codes.len() + RANDOM_INPUTS * network.inputs(), 0);
    codes
        .chunks_mut(network.inputs())
        .skip(result.data_inputs)
        .for_each(|row| random_codes(row, &mut rng));
    for batch in codes.chunks(BATCH * network.inputs()) {
        result.mismatches += network_mismatches(&*program, network, batch)?;
    }

    let random: Vec<_> = (0..RANDOM_UPDATES).map(|_| random_update(&mut rng)).collect();
    let random: Vec<Update> = random.iter().map(|(state, hit)| (state, hit)).collect();
    let outcomes =
        [try_gains(&*program, surrogate, data)?, try_gains(&*program, surrogate, &random)?];
    let errors: Vec<f64> = outcomes[0].iter().filter_map(|outcome| outcome.mean_square).collect();
    result.mse = errors.iter().sum::<f64>() / errors.len() as f64;
    result.updates = data.len() + random.len();
    result.gain_mismatches = outcomes.iter().flatten().filter(|outcome| !outcome.agrees).count();
    result.passed = result.same_tables && result.mismatches == 0 && result.gain_mismatches == 0;
    Ok(result)
}

/// `digest` of `verify.cuh`, whose rows are padded to whole words.
fn digest(layer: &IntLayer) -> u32 {
    let padding = layer.inputs().next_multiple_of(4) - layer.inputs();
    let neurons = layer.rows().zip(&layer.biases);
    let numbers = neurons.flat_map(|(row, &bias)| {
        row.iter().map(|&w| i32::from(w)).chain(vec![0; padding]).chain([bias])
    });
    numbers.fold(0, |hash: u32, number| hash.wrapping_mul(31).wrapping_add_signed(number))
}

fn network_mismatches(
    program: &(dyn Program + 'static),
    network: &IntNetwork,
    codes: &[u8],
) -> Result<usize, Error> {
    let (inputs, outputs) = (network.inputs(), network.outputs());
    let padding = &[0; 3][..inputs.next_multiple_of(4) - inputs];
    let words: Vec<u8> =
        codes.chunks(inputs).flat_map(|row| row.iter().chain(padding)).copied().collect();
    let rows = codes.len() / inputs;
    let sums: Vec<i32> = program.map("network", &words, rows, rows * outputs)?;
    let differs = |expected: &mut Vec<i32>, (row, sums): (&[u8], &[i32])| {
        network.accumulate(row, expected);
        usize::from(expected != sums)
    };
    Ok(codes
        .par_chunks(inputs)
        .zip(sums.par_chunks(outputs))
        .map_with(vec![0; outputs], differs)
        .sum())
}

struct Outcome {
    agrees: bool,
    /// Of the float gain against the analytic one, if the network gave it.
    mean_square: Option<f64>,
}

fn try_gains(
    program: &(dyn Program + 'static),
    surrogate: &Surrogate,
    updates: &[Update],
) -> Result<Vec<Outcome>, Error> {
    let mut outcomes = Vec::with_capacity(updates.len());
    for batch in updates.chunks(BATCH) {
        let cases: Vec<Case> = batch.iter().copied().map(Case::new).collect();
        let answers: Vec<[Answer; 2]> = program.map("gain", &cases, cases.len(), cases.len())?;
        outcomes.par_extend(
            batch
                .par_iter()
                .zip(answers)
                .map(|(&update, answers)| judge(surrogate, update, answers)),
        );
    }
    Ok(outcomes)
}

fn judge(
    surrogate: &Surrogate,
    update @ (state, hit): Update,
    [float, double]: [Answer; 2],
) -> Outcome {
    let (status, expected) = surrogate.evaluate(state, hit);
    let agrees = |answer: &Answer, epsilon: f64| match status {
        Status::Exact => is_closed_form(answer, update, &expected, epsilon),
        _ => answer.status == status as i64 && answer.gain() == expected,
    };
    // A valid update that a float cannot hold has only its double answer to judge.
    let overflows = status == Status::Exact
        && state.covariance.amax().max(hit.covariance().amax()) > f32::MAX.into();
    let analytic =
        hit.exact_gain(&state.covariance).filter(|_| float.status == Status::Network as i64);
    Outcome {
        agrees: (overflows || agrees(&float, f32::EPSILON.into())) && agrees(&double, f64::EPSILON),
        mean_square: analytic.map(|analytic| (float.gain() - analytic).norm_squared() / 12.0),
    }
}

/// Whether a closed form in a precision of `epsilon` could have given this answer. Rounding grows
/// with the condition of S, and where it leaves no digit, `invalid` is a true answer too.
fn is_closed_form(answer: &Answer, (state, hit): Update, exact: &GainMatrix, epsilon: f64) -> bool {
    let (s, dim) = (hit.innovation_covariance(&state.covariance), hit.projection().dim());
    let rho2 = if dim == 2 { s[(1, 0)] / s[(0, 0)] * s[(1, 0)] / s[(1, 1)] } else { 0.0 };
    let tolerance = 32.0 * epsilon / (1.0 - rho2);
    if answer.status != Status::Exact as i64 {
        return answer.status == Status::Invalid as i64 && tolerance > 1.0;
    }
    let error = answer.gain() - exact;
    (0..6).all(|i| {
        let size = (0..dim).map(|j| exact[(i, j)].abs() * s[(j, j)].sqrt()).sum::<f64>()
            + state.covariance[(i, i)].sqrt();
        (0..2).all(|j| {
            error[(i, j)].abs() <= if j < dim { tolerance * size / s[(j, j)].sqrt() } else { 0.0 }
        })
    })
}
