//! Holds a compiled header's `infer` against the model. The C++ side is `harness.cuh`.

use std::hint::black_box;

use bytemuck::{cast_slice, pod_collect_to_vec};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::Function;
use crate::Inputs;
use crate::column::probe_rows;
use crate::kind::{Comparison, Harness, Outcome, Pass};

impl Function {
    /// What the harness must answer for a row.
    fn answer(&self, row: &[f32]) -> Vec<f32> {
        let (mut answer, statuses) = self.infer_rows(row);
        let status = f32::from(statuses[0] as u8);
        answer.push(status);
        if self.scaling.has_uncertainty() {
            let components = self.mixtures(row).components;
            answer.extend(components.iter().flat_map(|of| [of.weight, of.mean, of.width]));
            answer.push(status);
        }
        answer
    }
}

impl Harness for &Function {
    fn function(&self) -> &'static str {
        "infer"
    }

    fn source(&self) -> String {
        let flag = if self.scaling.has_uncertainty() { "#define HARNESS_MIXTURE\n" } else { "" };
        [flag, include_str!("harness.cuh")].concat()
    }

    /// The status follows the outputs, as one more float. Any mixtures follow it, with their own status.
    fn sizes(&self) -> [usize; 2] {
        let row = vec![0.0; self.scaling.inputs().len()];
        [row.len(), self.answer(&row).len()].map(|n| n * size_of::<f32>())
    }

    fn probes(&self) -> Vec<u8> {
        cast_slice(&probe_rows(self.scaling.inputs(), &mut ChaCha8Rng::seed_from_u64(1))).into()
    }

    fn compare(&self, cases: &[u8], answers: &[u8], _: bool) -> Comparison {
        Comparison::of_each(self.sizes(), [cases, answers], |case, answer| {
            let expected = self.answer(&pod_collect_to_vec(case));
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
        let infer = move || {
            for row in inputs.values().chunks_exact(self.scaling.inputs().len()) {
                black_box(self.infer_rows(row));
            }
        };
        let mut passes: Vec<Pass> = vec![("infer", Box::new(infer))];
        if self.scaling.has_uncertainty() {
            passes.push((
                "mixtures",
                Box::new(move || drop(black_box(self.mixtures(inputs.values())))),
            ));
        }
        passes
    }
}
