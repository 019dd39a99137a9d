//! Proves a header's `gain`.

use gainsmith_surrogate::{ModelFile, Status, Surrogate};
use gainsmith_tracking::GainMatrix;
use rayon::prelude::*;

use super::{BATCH, Verification};
use crate::cases::{Answer, Case, Update, random_update};
use crate::harness::Program;
use crate::{Error, Header, Target};

const RANDOM_UPDATES: usize = 50_000;

/// Compiles `header` for `target` and compares it with the model, on `data` and on random inputs.
pub fn verify(
    target: &Target,
    file: &ModelFile,
    header: &Header,
    data: &[Update],
) -> Result<Verification, Error> {
    let surrogate = &file.model().surrogate;
    let encoded = |&(state, hit): &Update| {
        surrogate.infer(state, hit).map(|(encoded, _)| encoded.codes().to_vec())
    };
    let codes = data.par_iter().filter_map(encoded).flatten_iter().collect();
    Verification::of(
        (target, header),
        (surrogate, &file.sha256()),
        codes,
        |result, program, rng| {
            let random: Vec<_> = (0..RANDOM_UPDATES).map(|_| random_update(rng)).collect();
            let random: Vec<Update> = random.iter().map(|(state, hit)| (state, hit)).collect();
            result.updates = data.len() + random.len();
            for form in result.forms_of("gain") {
                let outcomes = try_gains(program, &form, surrogate, &[data, &random].concat())?;
                result.gain_mismatches += outcomes.iter().filter(|outcome| !outcome.agrees).count();
                if form == "gain" {
                    let errors = outcomes[..data.len()].iter().filter_map(|o| o.mean_square);
                    result.mse = errors.clone().sum::<f64>() / errors.count() as f64;
                }
            }
            Ok(())
        },
    )
}

struct Outcome {
    agrees: bool,
    /// Of the float gain against the analytic one, if the network gave it.
    mean_square: Option<f64>,
}

fn try_gains(
    program: &(dyn Program + 'static),
    function: &str,
    surrogate: &Surrogate,
    updates: &[Update],
) -> Result<Vec<Outcome>, Error> {
    let mut outcomes = Vec::with_capacity(updates.len());
    for batch in updates.chunks(BATCH) {
        let cases: Vec<Case> = batch.iter().copied().map(Case::new).collect();
        let answers: Vec<[Answer; 2]> = program.map(function, &cases, cases.len(), cases.len())?;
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
