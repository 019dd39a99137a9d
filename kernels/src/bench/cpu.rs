//! Times the Rust model on one core, and a header beside its source.

use std::hint::black_box;

use gainsmith_device::timing::{measure, measure_on_cpu};
use gainsmith_device::{HostCompiler, Result};
use gainsmith_graph::Graph;
use gainsmith_quantize::InstructionSet;
use gainsmith_surrogate::{Inputs, Kind};

use super::{Benchmark, Timing, random_codes, with_source};
use crate::{Header, harness};

/// The rows of a pass, which fit in a core's cache.
const ROWS: usize = 2048;

impl Benchmark {
    /// Times the Rust model's function on this thread, and its closed form if it has one. Then the
    /// `network` row by row, and a batch on each instruction set of this CPU, under that set's name.
    pub fn cpu(model: &dyn Kind, inputs: Inputs) -> Result<Self> {
        let inputs = *inputs.chunks(ROWS).first().unwrap_or(&inputs);
        let core = format!("one CPU core with {}", InstructionSet::best().name());
        let mut benchmark = Self::new("cpu", core, model, inputs)?;
        if let (Some(source), Ok(compiler)) = (&model.card().source, HostCompiler::find()) {
            benchmark.kernels = on_host(&compiler, model, source, inputs)?;
        }
        let mut time = |name, rows: usize, pass: &mut dyn FnMut()| {
            benchmark.kernels.push(Timing::new(name, rows as f64, measure_on_cpu(pass)));
        };
        for (name, mut pass) in model.harness().passes(inputs) {
            time(name, inputs.count(), &mut pass);
        }
        let Some(network) = model.networks().map(|networks| networks.integer) else {
            return Ok(benchmark);
        };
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

/// Times the compiled `header` and its source in `fp32`, both optimised for this processor.
fn on_host(
    compiler: &HostCompiler,
    model: &dyn Kind,
    source: &Graph,
    inputs: Inputs,
) -> Result<Vec<Timing>> {
    let program = with_source(harness::source(model, &Header::new(model, None)), model, source)
        .include("host_bench.cpp", include_str!("../../cuda/harness/host_bench.cpp"));
    let (mut program, rows) =
        (compiler.build_with(&program, &["-O3", "-march=native"])?, model.harness().cases(inputs));
    let time = |(name, function)| {
        let timed = measure(|| {
            Ok(bytemuck::try_pod_read_unaligned(&program.call(function, &rows)?)
                .unwrap_or(f64::NAN))
        });
        timed.map(|timed| Timing::new(name, inputs.count() as f64, timed))
    };
    [("fp32", "source"), ("header", "header")].into_iter().map(time).collect()
}
