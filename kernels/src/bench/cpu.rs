//! Times the Rust model on one core.

use std::hint::black_box;

use gainsmith_device::Result;
use gainsmith_device::timing::measure_on_cpu;
use gainsmith_quantize::InstructionSet;
use gainsmith_surrogate::{Inputs, Kind};

use super::{Benchmark, Timing, random_codes};

/// The rows of a pass, which fit in a core's cache.
const ROWS: usize = 2048;

impl Benchmark {
    /// Times the Rust model's function on this thread, and its closed form if it has one. Then the
    /// `network` row by row, and a batch on each instruction set of this CPU, under that set's name.
    pub fn cpu(model: &dyn Kind, inputs: Inputs) -> Result<Self> {
        let inputs = *inputs.chunks(ROWS).first().unwrap_or(&inputs);
        let network = model.networks().integer;
        let core = format!("one CPU core with {}", InstructionSet::best().name());
        let mut benchmark = Self::new("cpu", core, model, inputs)?;
        let mut time = |name, rows: usize, pass: &mut dyn FnMut()| {
            benchmark.kernels.push(Timing::new(name, rows as f64, measure_on_cpu(pass)));
        };
        for (name, mut pass) in model.harness().passes(inputs) {
            time(name, inputs.count(), &mut pass);
        }
        let (codes, mut outputs) =
            (random_codes(network, ROWS), vec![0.0; ROWS * network.outputs()]);
        time("network", ROWS, &mut || {
            let rows = codes.chunks(network.inputs()).zip(outputs.chunks_mut(network.outputs()));
            rows.for_each(|(codes, outputs)| network.infer(codes, black_box(outputs)));
        });
        for &set in InstructionSet::ALL {
            if let Some(network) = network.with_instructions(set) {
                time(set.name(), ROWS, &mut || {
                    network.infer_batch(&codes, black_box(&mut outputs))
                });
            }
        }
        Ok(benchmark)
    }
}
