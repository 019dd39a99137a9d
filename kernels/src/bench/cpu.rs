//! Times the Rust model on one core.

use std::hint::black_box;
use std::time::{Duration, Instant};

use gainsmith_quantize::{InstructionSet, IntNetwork};
use gainsmith_surrogate::ModelFile;
use gainsmith_surrogate::table::TableFile;

use super::{Benchmark, TIMED_RUNS, Timing, fallback_share, random_codes};
use crate::{Error, Update};

/// The rows of a pass, which fit in a core's cache.
const ROWS: usize = 2048;
/// A run repeats a pass for so long and takes the fastest, which other programs disturbed least.
const RUN: Duration = Duration::from_millis(20);

impl Benchmark {
    /// Times gainsmith's own `gain` and `closed_form` on this thread, then the `network` row by
    /// row, and then a batch on each instruction set that this CPU has, under that set's name.
    pub fn on_cpu(file: &ModelFile, updates: &[Update]) -> Result<Self, Error> {
        let surrogate = &file.model().surrogate;
        let updates = &updates[..updates.len().min(ROWS)];
        let fallback = fallback_share(surrogate, updates)?;
        let gain = time("gain", updates.len(), || {
            for (state, hit) in updates {
                black_box(surrogate.evaluate(state, hit));
            }
        });
        let closed_form = time("closed_form", updates.len(), || {
            for (state, hit) in updates {
                black_box(hit.exact_gain(&state.covariance));
            }
        });
        let benchmark = with_network(vec![gain, closed_form], surrogate.network());
        Ok(Self { updates: updates.len(), fallback, ..benchmark })
    }

    /// The same for a table's model, with `infer` in place of the gains.
    pub fn of_table_on_cpu(file: &TableFile) -> Self {
        let function = file.function();
        let (inputs, network) = (function.scaling().random_inputs(ROWS), function.network());
        let mut outputs = vec![0.0; network.outputs()];
        let infer = time("infer", ROWS, || {
            for row in inputs.chunks(inputs.len() / ROWS) {
                function.infer(row, black_box(&mut outputs));
            }
        });
        with_network(vec![infer], network)
    }
}

fn with_network(mut kernels: Vec<Timing>, network: &IntNetwork) -> Benchmark {
    let (codes, mut outputs) = (random_codes(network, ROWS), vec![0.0; ROWS * network.outputs()]);
    kernels.push(time("network", ROWS, || {
        let rows = codes.chunks(network.inputs()).zip(outputs.chunks_mut(network.outputs()));
        rows.for_each(|(codes, outputs)| network.infer(codes, black_box(outputs)));
    }));
    kernels.extend(InstructionSet::ALL.iter().filter_map(|&set| {
        let network = network.with_instructions(set)?;
        Some(time(set.name(), ROWS, || network.infer_batch(&codes, black_box(&mut outputs))))
    }));
    Benchmark {
        device: "cpu",
        device_name: format!("one CPU core with {}", InstructionSet::best().name()),
        updates: ROWS,
        fallback: 0.0,
        dp4a: network.dp4a_count(),
        kernels,
    }
}

fn time(name: &'static str, rows: usize, mut pass: impl FnMut()) -> Timing {
    let mut seconds = [(); TIMED_RUNS].map(|()| {
        let (began, mut best) = (Instant::now(), Duration::MAX);
        while best == Duration::MAX || began.elapsed() < RUN {
            let start = Instant::now();
            pass();
            best = best.min(start.elapsed());
        }
        best.as_secs_f64()
    });
    Timing::new(name, rows as f64, &mut seconds)
}
