//! Proves that a compiled header computes its model.

use gainsmith_device::Result;
use gainsmith_quantize::{IntLayer, IntNetwork};
use gainsmith_surrogate::kind::{Deviation, Harness};
use gainsmith_surrogate::{Body, Inputs, Kind};
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::Serialize;

use crate::harness::Program;
use crate::{Header, Target};

const RANDOM_INPUTS: usize = 1_000_000;
/// The rows that go to the program at once.
const BATCH: usize = 200_000;
/// The first compute capability with INT8 tensor cores.
const FIRST_WITH_INT8_MMA: u32 = 75;
/// The first compute capability on which a graph uses its tensor cores.
const FIRST_FOR_GRAPHS: u32 = 80;
/// With fewer rows of data, they are held to a bound together with the probes.
const FEWEST_ROWS: usize = 1000;

/// The comparison of a compiled header with the Rust model.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Verification {
    /// Whether the header is this model's, has its tables, and gave no mismatch.
    pub passed: bool,
    /// Where the header ran: `cuda` or `cpu`.
    pub device: &'static str,
    /// The GPU's name, or the host's compiler.
    pub device_name: String,
    /// Whether the header carries the model's hash. If not, it is not run.
    pub same_model: bool,
    /// Whether the header's weights and biases are the model's.
    pub same_tables: bool,
    /// The number of the network's inputs that came from the data.
    pub data_inputs: usize,
    /// The number of the network's random and extreme inputs.
    pub random_inputs: usize,
    /// The number of inputs for which any integer output differs.
    pub mismatches: usize,
    /// The number of updates, from the data and random, that `gain` was given in float and in double.
    pub updates: usize,
    /// The number of updates with another status, or another bit in a network's gain, or a closed form that is off
    /// by more than rounding.
    pub gain_mismatches: usize,
    /// The MSE of the header's float gains against the analytic ones, where the network takes the data.
    pub mse: f64,
    /// The header's public function: `gain`, `infer` or `classify`.
    pub function: &'static str,
    /// The number of rows, from the data and random, that `infer` or `classify` was given.
    pub rows: usize,
    /// The number of rows with another status, or another bit in an output.
    pub infer_mismatches: usize,
    /// Whether the header's code for tensor cores ran too, as it does on a GPU that has them. Then
    /// its batch kernel and its warp-wide functions add their mismatches to the counts above.
    pub tensor_cores: bool,
    /// With layers of fp16 on tensor cores, the warp-wide function's distance from that of one thread, and its bounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deviation: Option<Deviation>,
}

impl Verification {
    /// Compiles `header` for `target`, and compares it with the model: its hash, its tables, its
    /// network and its public function, on `data` and on inputs that data seldom hold.
    pub fn new(target: &Target, model: &dyn Kind, header: &Header, data: Inputs) -> Result<Self> {
        let (device, device_name) = (target.kind(), target.description().to_owned());
        let function = model.harness().function();
        let mut result = Self { device, device_name, function, mse: f64::NAN, ..Self::default() };
        result.same_model = header.text().contains(&model.sha256());
        if !result.same_model {
            return Ok(result);
        }
        let program = &mut Program::new(target, model, header)?;
        let capability = if let Target::Gpu(gpu) = target { gpu.capability() } else { 0 };
        match model.body() {
            Body::Networks(networks) => {
                result.tensor_cores =
                    header.offers("network_batch") && capability >= FIRST_WITH_INT8_MMA;
                result.try_network(program, networks.integer, model.encode(data))?;
            }
            Body::Graph(graph) => {
                result.tensor_cores =
                    capability >= FIRST_FOR_GRAPHS && graph.spread().contains(&true);
                result.same_tables = header.has_tables_of(&Header::new(model, None));
            }
        }
        let [calls, mismatches] = result.try_function(program, &*model.harness(), data)?;
        match data {
            Inputs::Updates(_) => [result.updates, result.gain_mismatches] = [calls, mismatches],
            _ => [result.rows, result.infer_mismatches] = [calls, mismatches],
        }
        let is_bounded = result.deviation.is_none_or(|deviation| deviation.share() <= 1.0);
        result.passed = result.same_tables && is_bounded && result.mismatches + mismatches == 0;
        Ok(result)
    }

    /// Compares the tables of an INT8 network, and its sums for these codes and for random ones.
    fn try_network(
        &mut self,
        program: &mut Program,
        network: &IntNetwork,
        mut codes: Vec<u8>,
    ) -> Result<()> {
        let digest = network.layers().iter().map(digest).fold(0, u32::wrapping_add);
        self.same_tables = program.map::<u32>("tables", &[0; 4], 1, 1)? == [digest];
        (self.data_inputs, self.random_inputs) = (codes.len() / network.inputs(), RANDOM_INPUTS);
        codes.resize(codes.len() + RANDOM_INPUTS * network.inputs(), 0);
        let rng = &mut ChaCha8Rng::seed_from_u64(0);
        codes
            .chunks_mut(network.inputs())
            .skip(self.data_inputs)
            .for_each(|row| random_codes(row, rng));
        for batch in codes.chunks(BATCH * network.inputs()) {
            self.mismatches += self.network_mismatches(program, network, batch)?;
        }
        Ok(())
    }

    /// Sets the MSE and the deviation, and returns the cases that were tried and those that did not agree.
    fn try_function(
        &mut self,
        program: &mut Program,
        harness: &dyn Harness,
        data: Inputs,
    ) -> Result<[usize; 2]> {
        let ([case_bytes, answer_bytes], mut probes) = (harness.sizes(), harness.probes());
        let (calls, mut mismatches, mut squares) =
            (data.count() + probes.len() / case_bytes, 0, Vec::new());
        let mut compare = |cases: &[u8]| {
            let mut squares = Vec::new();
            for form in self.forms_of(harness.function()).iter().rev() {
                let answers: Vec<u8> =
                    program.map(form, cases, cases.len() / case_bytes, answer_bytes)?;
                let found = harness.compare(cases, &answers, form != harness.function());
                self.deviation = found
                    .deviation
                    .into_iter()
                    .chain(self.deviation)
                    .max_by(|a, b| a.share().total_cmp(&b.share()));
                (mismatches, squares) = (mismatches + found.mismatches, found.mean_squares);
            }
            Result::Ok(squares)
        };
        for batch in data.chunks(BATCH) {
            match batch {
                Inputs::Rows(..) if batch.count() < FEWEST_ROWS => {
                    probes.extend(harness.cases(batch))
                }
                _ => squares.extend(compare(&harness.cases(batch))?),
            }
        }
        compare(&probes)?;
        self.mse = squares.iter().sum::<f64>() / squares.len() as f64;
        Ok([calls, mismatches])
    }

    /// A function of the harness, and its warp-wide form if that can run.
    fn forms_of(&self, function: &str) -> Vec<String> {
        let warp = self.tensor_cores.then(|| format!("warp_{function}"));
        [function.to_owned()].into_iter().chain(warp).collect()
    }

    fn network_mismatches(
        &self,
        program: &mut Program,
        network: &IntNetwork,
        codes: &[u8],
    ) -> Result<usize> {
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
            mismatches += differing(&expected, program.map(&form, &words, rows, outputs)?);
        }
        if self.tensor_cores {
            let scaled = expected.iter().zip(network.scales().iter().cycle());
            let bits: Vec<i32> =
                scaled.map(|(&sum, scale)| bytemuck::cast(sum as f32 * scale)).collect();
            mismatches += differing(&bits, program.map("batch", codes, rows, outputs)?);
        }
        Ok(mismatches)
    }
}

/// Fills a row of codes: uniformly, with extremes only, or with one value throughout.
fn random_codes(codes: &mut [u8], rng: &mut impl Rng) {
    match rng.random_range(0..16) {
        0 => codes.fill(rng.random()),
        1..4 => codes.fill_with(|| [0, 255][rng.random_range(0..2)]),
        4..6 => codes.fill_with(|| [0, 1, 127, 128, 254, 255][rng.random_range(0..6)]),
        _ => rng.fill_bytes(codes),
    }
}

/// The hash of a layer as `digest` of `verify.cuh` computes it, with rows that are padded to whole words.
fn digest(layer: &IntLayer) -> u32 {
    let padding = layer.inputs().next_multiple_of(4) - layer.inputs();
    let neurons = layer.rows().zip(&layer.biases);
    let numbers = neurons.flat_map(|(row, &bias)| {
        row.iter().map(|&w| i32::from(w)).chain(vec![0; padding]).chain([bias])
    });
    numbers.fold(0, |hash: u32, number| hash.wrapping_mul(31).wrapping_add_signed(number))
}
