//! Holds a compiled header of a graph against its model, through the harness of a table's model or of a classifier.

use std::hint::black_box;

use bytemuck::{cast_slice, pod_collect_to_vec};
use gainsmith_graph::{Form, Precision, Program, Value};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::GraphFile;
use crate::classifier::questions;
use crate::column::probe_rows;
use crate::kind::{Comparison, Deviation, Harness, Pass};
use crate::table::Status;
use crate::{Inputs, Kind};

/// The instructions that all probes together may take.
const PROBE_WORK: f64 = 2e9;
/// The rms by which a warp may differ from one thread, over what rounding to halves alone makes of it.
const RMS_BOUND: f64 = 1.5;
/// The same for the row that differs most.
const LARGEST_BOUND: f64 = 4.0;
/// Beside those, the roundings of a float by which an output may differ, since tensor cores sum in another order.
const ROUNDINGS: f64 = 64.0;
/// The words of a classifier's answer before its score.
const BEFORE_SCORE: usize = 4;

impl GraphFile {
    /// The words of the harness's answers in one thread.
    fn answers(&self, rows: &[f32]) -> Vec<u32> {
        if let Some(rule) = &self.interface.rule {
            return self.decide(rule, rows).iter().flat_map(|decision| decision.words()).collect();
        }
        let (statuses, outputs) = self.evaluate(rows);
        let rows = outputs.chunks(self.graph.outputs().len()).zip(statuses);
        rows.flat_map(|(outputs, status)| outputs.iter().copied().chain([f32::from(status as u8)]))
            .map(f32::to_bits)
            .collect()
    }

    /// The graph's output at this position, and the status, from the words of an answer.
    fn read(&self, answer: &[u32], at: usize) -> (f64, u32) {
        let Some(rule) = &self.interface.rule else {
            return (
                f32::from_bits(answer[at]).into(),
                f32::from_bits(answer[answer.len() - 1]) as u32,
            );
        };
        let output = match rule.classes[..] {
            [first, _] if rule.signal.contains(first) => {
                1.0 - f64::from(f32::from_bits(answer[BEFORE_SCORE]))
            }
            [_, _] => f32::from_bits(answer[BEFORE_SCORE]).into(),
            _ => f32::from_bits(answer[BEFORE_SCORE + 1 + at]).into(),
        };
        (output, answer[0])
    }

    /// Holds the answers of fp16 on tensor cores to their bounds, on the rows inside the trained range.
    fn bound(&self, rows: &[f32], answers: &[&[u32]]) -> Comparison {
        let ((statuses, thread), outputs) = (self.evaluate(rows), self.graph.outputs().len());
        let rounded = Program::new(&self.graph, Form::Warp).evaluate(rows, self.width());
        let is_sound =
            |row: usize| rounded[row * outputs..][..outputs].iter().all(|y| y.is_finite());
        let inside = Vec::from_iter(
            (0..answers.len()).filter(|&row| statuses[row] == Status::Inside && is_sound(row)),
        );
        let sizes = |size: &dyn Fn(usize) -> f64| {
            let rms = (inside.iter().map(|&row| size(row).powi(2)).sum::<f64>()
                / inside.len() as f64)
                .sqrt();
            [rms, inside.iter().map(|&row| size(row).abs()).fold(0.0, f64::max)]
        };
        let deviation = |at: usize| {
            let exact = |row: usize| f64::from(thread[row * outputs + at]);
            let slack = ROUNDINGS * f64::from(f32::EPSILON) * sizes(&exact)[1] + f64::MIN_POSITIVE;
            let [rms, largest] = sizes(&|row| self.read(answers[row], at).0 - exact(row));
            let expected = sizes(&|row| f64::from(rounded[row * outputs + at]) - exact(row));
            Deviation {
                rms,
                largest,
                rms_bound: RMS_BOUND * expected[0] + slack,
                largest_bound: LARGEST_BOUND * expected[1] + slack,
            }
        };
        let deviation = (0..outputs)
            .filter(|_| !inside.is_empty())
            .map(deviation)
            .max_by(|a, b| a.share().total_cmp(&b.share()));
        // Far outside its range a half overflows, and a warp may then call a row invalid that one thread does not.
        let is_wrong = |&row: &usize| {
            let (status, has_input) = (
                self.read(answers[row], 0).1,
                rows[row * self.width()..][..self.width()].iter().all(|x| x.is_finite()),
            );
            status != statuses[row] as u32
                && (inside.binary_search(&row).is_ok() || !has_input && !self.graph.takes_missing())
        };
        Comparison {
            mismatches: (0..answers.len()).filter(is_wrong).count(),
            mean_squares: Vec::new(),
            deviation,
        }
    }
}

impl Harness for &GraphFile {
    fn function(&self) -> &'static str {
        if self.interface.rule.is_some() { "classify" } else { "infer" }
    }

    fn source(&self) -> String {
        if self.interface.rule.is_some() {
            include_str!("../classifier/harness.cuh")
        } else {
            include_str!("../table/harness.cuh")
        }
        .into()
    }

    fn sizes(&self) -> [usize; 2] {
        [self.width(), self.answers(&vec![0.0; self.width()]).len()].map(|words| 4 * words)
    }

    fn probes(&self) -> Vec<u8> {
        let rng = &mut ChaCha8Rng::seed_from_u64(1);
        let mut rows = probe_rows(&self.interface.inputs, rng);
        rows.truncate((PROBE_WORK / self.graph.cost().thread).max(1000.0) as usize * self.width());
        let axes = self.interface.rule.iter().flat_map(|rule| &rule.working_point.axes);
        let mut edges =
            Vec::from_iter(axes.flat_map(|axis| axis.edges.iter().map(|&edge| (axis.input, edge))));
        for (node, forest) in
            self.graph.nodes().iter().filter_map(|node| Some((node, node.forest()?)))
        {
            edges.extend(forest.splits().filter_map(|split| {
                match node.operands[0][split.feature as usize] {
                    Value::Of(0, input) => Some((input as usize, split.threshold)),
                    _ => None,
                }
            }));
        }
        for row in rows.chunks_mut(self.width()).step_by(2).filter(|_| !edges.is_empty()) {
            let (input, edge) = edges[rng.random_range(0..edges.len())];
            row[input] = [edge.next_down(), edge, edge.next_up(), f32::NAN][rng.random_range(0..4)];
        }
        cast_slice(&rows).into()
    }

    fn compare(&self, cases: &[u8], answers: &[u8], is_warp: bool) -> Comparison {
        let (rows, words, each) = (
            pod_collect_to_vec(cases),
            pod_collect_to_vec::<u8, u32>(answers),
            self.sizes()[1] / 4,
        );
        if is_warp && self.graph.has_layer_in(Precision::Fp16) {
            return self.bound(&rows, &Vec::from_iter(words.chunks(each)));
        }
        // The two zeros are one number.
        let is_same = |(a, b): (&u32, &u32)| a == b || (a | b) << 1 == 0;
        let expected = self.answers(&rows);
        let wrong = expected
            .chunks(each)
            .zip(words.chunks(each))
            .filter(|(a, b)| !a.iter().zip(*b).all(is_same));
        Comparison { mismatches: wrong.count(), ..Comparison::default() }
    }

    fn questions(&self) -> (Vec<f32>, Vec<u32>) {
        self.classification().map(|model| questions(model, &self.probes())).unwrap_or_default()
    }

    fn benchmarks(&self) -> (String, &'static [(&'static str, i32)]) {
        Default::default()
    }

    fn passes<'a>(&'a self, inputs: Inputs<'a>) -> Vec<Pass<'a>> {
        let (program, mut outputs) = (
            Program::new(&self.graph, Form::Thread),
            vec![0.0; inputs.count() * self.graph.outputs().len()],
        );
        vec![(
            "predict",
            Box::new(move || {
                program.evaluate_into(inputs.values(), self.width(), black_box(&mut outputs))
            }),
        )]
    }
}
