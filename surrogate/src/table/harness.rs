//! Holds a compiled header's `infer` against the model. The C++ side is `harness.cuh`.

use std::hint::black_box;

use bytemuck::{cast_slice, pod_collect_to_vec};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::Function;
use crate::Inputs;
use crate::column::probe_rows;
use crate::kind::{Comparison, Harness, Outcome, Pass};

impl Harness for &Function {
    fn function(&self) -> &'static str {
        "infer"
    }

    fn source(&self) -> String {
        include_str!("harness.cuh").to_owned()
    }

    /// The status follows the outputs, as one more float.
    fn sizes(&self) -> [usize; 2] {
        [self.scaling.inputs().len(), self.network.outputs() + 1].map(|n| n * size_of::<f32>())
    }

    fn probes(&self) -> Vec<u8> {
        cast_slice(&probe_rows(self.scaling.inputs(), &mut ChaCha8Rng::seed_from_u64(1))).into()
    }

    fn compare(&self, cases: &[u8], answers: &[u8], _: bool) -> Comparison {
        Comparison::of_each(self.sizes(), [cases, answers], |case, answer| {
            let mut expected = vec![0.0; self.network.outputs()];
            let status = self.infer(&pod_collect_to_vec(case), &mut expected);
            expected.push(f32::from(status as u8));
            Outcome { agrees: expected == pod_collect_to_vec::<u8, f32>(answer), mean_square: None }
        })
    }

    fn benchmarks(&self) -> (String, &'static [(&'static str, i32)]) {
        let kernels = &[
            ("infer", 300),
            ("network", 300),
            ("dp4a", 300),
            ("warp_infer", 300),
            ("warp_network", 300),
        ];
        (include_str!("bench.cuh").to_owned(), kernels)
    }

    fn passes<'a>(&'a self, inputs: Inputs<'a>) -> Vec<Pass<'a>> {
        let mut outputs = vec![0.0; self.network.outputs()];
        let infer = move || {
            for row in inputs.values().chunks_exact(self.scaling.inputs().len()) {
                self.infer(row, black_box(&mut outputs));
            }
        };
        vec![("infer", Box::new(infer))]
    }
}
