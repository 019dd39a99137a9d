//! Holds a compiled header's `classify` against the model. The C++ side is `harness.cuh`.

use std::fmt::Write;
use std::hint::black_box;

use bytemuck::{cast_slice, pod_collect_to_vec};
use gainsmith_quantize::CODES_PER_UNIT;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::model::outputs_for;
use super::{Axis, ClassifierFile};
use crate::column::probe_rows;
use crate::kind::{Classification, Comparison, Harness, Outcome, Pass};
use crate::{Inputs, Kind};

const QUESTIONS: usize = 20_000;

/// The [questions](Harness::questions) of any classifier, from its probes.
pub(crate) fn questions(model: &dyn Classification, probes: &[u8]) -> (Vec<f32>, Vec<u32>) {
    let mut rows = pod_collect_to_vec(probes);
    rows.truncate(QUESTIONS * (model as &dyn Kind).inputs().len());
    let decisions = model.classify(&rows).into_iter();
    let words =
        decisions.flat_map(|made| [made.status as u32, made.margin as u32, made.score.to_bits()]);
    (rows, words.collect())
}

impl Harness for &ClassifierFile {
    fn function(&self) -> &'static str {
        "classify"
    }

    fn source(&self) -> String {
        include_str!("harness.cuh").to_owned()
    }

    fn sizes(&self) -> [usize; 2] {
        [self.classifier.inputs().len(), 4 + outputs_for(self.classifier.classes().len())]
            .map(|words| 4 * words)
    }

    fn probes(&self) -> Vec<u8> {
        let (inputs, rng) = (self.classifier.inputs(), &mut ChaCha8Rng::seed_from_u64(1));
        let mut rows = probe_rows(inputs, rng);
        for row in rows.chunks_mut(inputs.len()).step_by(8) {
            for Axis { input, edges } in &self.classifier.working_point().axes {
                let edge = edges.get(rng.random_range(0..edges.len().max(1))).unwrap_or(&0.0);
                row[*input] = if rng.random() { *edge } else { edge.next_down() };
            }
        }
        cast_slice(&rows).into()
    }

    fn compare(&self, cases: &[u8], answers: &[u8], _: bool) -> Comparison {
        Comparison::of_each(self.sizes(), [cases, answers], |case, answer| {
            let decision = self.classifier.classify(&pod_collect_to_vec(case)).remove(0);
            let expected = Vec::from_iter(decision.words().flat_map(u32::to_ne_bytes));
            Outcome { agrees: expected == answer, mean_square: None }
        })
    }

    fn questions(&self) -> (Vec<f32>, Vec<u32>) {
        questions(*self, &self.probes())
    }

    fn benchmarks(&self) -> (String, &'static [(&'static str, i32)]) {
        let kernels = &[
            ("classify", 1000),
            ("fp32", 1000),
            ("network", 1000),
            ("dp4a", 1000),
            ("warp_classify", 1000),
            ("warp_network", 1000),
        ];
        (float_network(self) + include_str!("bench.cuh"), kernels)
    }

    fn passes<'a>(&'a self, inputs: Inputs<'a>) -> Vec<Pass<'a>> {
        let classify = move || drop(black_box(self.classifier.margins(inputs.values())));
        vec![("classify", Box::new(classify))]
    }
}

/// The float network's first output as CUDA, with each weight a constant of its multiply-add. A ramp is one
/// saturating multiply-add.
fn float_network(file: &ClassifierFile) -> String {
    let features = &file.classifier.encoding.features;
    let mut body = String::new();
    for (k, ramp) in features.ramps.iter().enumerate() {
        let [scale, offset] = [ramp.scale, ramp.offset - 0.5].map(|number| number / 255.0);
        let sum = format!("fmaf(feature[{}], {scale:?}f, {offset:?}f)", ramp.feature);
        let _ = writeln!(body, "  const float x0_{k} = __saturatef({sum});");
    }
    let layers = file.float.layers();
    for (depth, layer) in layers.iter().enumerate() {
        let (inputs, unit) =
            (layer.nrows() - 1, if depth == 0 { 255.0 / CODES_PER_UNIT } else { 1.0 });
        for (k, neuron) in layer.column_iter().enumerate() {
            let sum = format!("x{}_{k}", depth + 1);
            let _ = writeln!(body, "  float {sum} = {:?}f;", neuron[inputs]);
            for input in 0..inputs {
                let weight = unit * neuron[input];
                let _ = writeln!(body, "  {sum} = fmaf(x{depth}_{input}, {weight:?}f, {sum});");
            }
            if depth + 1 < layers.len() {
                let _ = writeln!(body, "  {sum} = fmaxf({sum}, 0.0f);");
            }
        }
    }
    format!(
        "constexpr int float_features = {};\n\
         __device__ __forceinline__ float float_network(const float (&feature)[float_features]) {{\n\
         {body}  return x{}_0;\n}}\n",
        features.tails.len(),
        layers.len()
    )
}
