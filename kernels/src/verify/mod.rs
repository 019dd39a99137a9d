//! Proves that a compiled header computes its model.

mod gain;
mod table;

pub use gain::verify;
use gainsmith_quantize::{IntLayer, IntNetwork};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::Serialize;
pub use table::verify_table;

use crate::cases::random_codes;
use crate::harness::{Program, Subject};
use crate::{Error, Header, Target};

const RANDOM_INPUTS: usize = 1_000_000;
/// The rows that go to the program at once.
const BATCH: usize = 200_000;
/// The first compute capability with INT8 tensor cores.
const FIRST_WITH_INT8_MMA: u32 = 75;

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
    /// The rows, from the data and random, that the `infer` of a table's model was given.
    pub rows: usize,
    /// Those with another status, or another bit in an output.
    pub infer_mismatches: usize,
    /// Whether the header's code for tensor cores ran too, as it does on a GPU that has them. Then
    /// its batch kernel and its warp-wide functions add their mismatches to the counts above.
    pub tensor_cores: bool,
}

impl Verification {
    /// The checks that every header gets: its hash, its tables, and its network on `codes` and on
    /// random ones. If it is the model's, `check_function` then tries its public function.
    fn of(
        (target, header): (&Target, &Header),
        (subject, sha256): (&dyn Subject, &str),
        mut codes: Vec<u8>,
        check_function: impl FnOnce(
            &mut Self,
            &(dyn Program + 'static),
            &mut ChaCha8Rng,
        ) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (device, device_name) = (target.kind(), target.description().to_owned());
        let mut result = Self { device, device_name, mse: f64::NAN, ..Self::default() };
        result.same_model = header.text().contains(sha256);
        if !result.same_model {
            return Ok(result);
        }
        let (network, program) = (subject.network(), target.build(header, subject)?);
        result.tensor_cores = header.has_tensor_cores()
            && matches!(target, Target::Gpu(gpu) if gpu.capability >= FIRST_WITH_INT8_MMA);
        let digest = network.layers().iter().map(digest).fold(0, u32::wrapping_add);
        result.same_tables = program.map::<u32, u32>("tables", &[0], 1, 1)? == [digest];

        let mut rng = ChaCha8Rng::seed_from_u64(0);
        (result.data_inputs, result.random_inputs) =
            (codes.len() / network.inputs(), RANDOM_INPUTS);
        codes.resize(codes.len() + RANDOM_INPUTS * network.inputs(), 0);
        codes
            .chunks_mut(network.inputs())
            .skip(result.data_inputs)
            .for_each(|row| random_codes(row, &mut rng));
        for batch in codes.chunks(BATCH * network.inputs()) {
            result.mismatches += result.network_mismatches(&*program, network, batch)?;
        }

        check_function(&mut result, &*program, &mut rng)?;
        let mismatches = result.mismatches + result.gain_mismatches + result.infer_mismatches;
        result.passed = result.same_tables && mismatches == 0;
        Ok(result)
    }

    /// A function of the harness, and its warp-wide form if that can run.
    fn forms_of(&self, function: &str) -> Vec<String> {
        let warp = self.tensor_cores.then(|| format!("warp_{function}"));
        [function.to_owned()].into_iter().chain(warp).collect()
    }

    fn network_mismatches(
        &self,
        program: &(dyn Program + 'static),
        network: &IntNetwork,
        codes: &[u8],
    ) -> Result<usize, Error> {
        let (inputs, outputs) = (network.inputs(), network.outputs());
        let rows = codes.len() / inputs;
        let mut expected = vec![0; rows * outputs];
        let pairs = codes.par_chunks(inputs).zip(expected.par_chunks_mut(outputs));
        pairs.for_each(|(codes, sums)| network.accumulate(codes, sums));
        let differing = |expected: &[i32], got: Vec<i32>| {
            expected.chunks(outputs).zip(got.chunks(outputs)).filter(|(a, b)| a != b).count()
        };

        let padding = &[0; 3][..inputs.next_multiple_of(4) - inputs];
        let words: Vec<u8> =
            codes.chunks(inputs).flat_map(|row| row.iter().chain(padding)).copied().collect();
        let mut mismatches = 0;
        for form in self.forms_of("network") {
            mismatches += differing(&expected, program.map(&form, &words, rows, expected.len())?);
        }
        if self.tensor_cores {
            let scaled = expected.iter().zip(network.scales().iter().cycle());
            let bits: Vec<i32> =
                scaled.map(|(&sum, scale)| bytemuck::cast(sum as f32 * scale)).collect();
            mismatches += differing(&bits, program.map("batch", codes, rows, bits.len())?);
        }
        Ok(mismatches)
    }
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
