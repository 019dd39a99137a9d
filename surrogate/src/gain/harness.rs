//! Holds a compiled header's `gain` against the model. The C++ side is `harness.cuh`.

use std::hint::black_box;
use std::mem::offset_of;

use bytemuck::{Pod, Zeroable, pod_read_unaligned};
use gainsmith_physics::GainMatrix;

use super::case::Case;
use super::probes;
use super::surrogate::{Status, Surrogate};
use crate::kind::{Comparison, Harness, Outcome, Pass};
use crate::{Inputs, Update};

const QUESTIONS: usize = 10_000;

/// `answer` of `harness.cuh`, which asserts the same offsets.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Answer {
    k: [[f64; 2]; 6],
    status: i64,
}

const _: () = {
    assert!(size_of::<Case>() == 392 && offset_of!(Case, p) == 48 && offset_of!(Case, v) == 336);
    assert!(offset_of!(Case, dim) == 368);
    assert!(offset_of!(Case, index) == 372 && offset_of!(Case, sign) == 380);
    assert!(size_of::<Answer>() == 104 && offset_of!(Answer, status) == 96);
};

impl Answer {
    fn gain(&self) -> GainMatrix {
        GainMatrix::from_fn(|row, column| self.k[row][column])
    }

    fn is(&self, status: Status, gain: &GainMatrix) -> bool {
        self.status == status as i64 && self.gain() == *gain
    }

    fn is_invalid(&self) -> bool {
        self.is(Status::Invalid, &GainMatrix::zeros())
    }
}

impl Harness for &Surrogate {
    fn function(&self) -> &'static str {
        "gain"
    }

    fn source(&self) -> String {
        let reads_x = u8::from(self.encoding().name() == "raw");
        let (weighs, calls) = (u8::from(self.encoding().is_compact()), include_str!("harness.cuh"));
        format!("#define HARNESS_READS_X {reads_x}\n#define HARNESS_WEIGHS {weighs}\n{calls}")
    }

    fn sizes(&self) -> [usize; 2] {
        [size_of::<Case>(), (2 + usize::from(self.encoding().is_compact())) * size_of::<Answer>()]
    }

    fn cases(&self, inputs: Inputs) -> Vec<u8> {
        bytemuck::cast_slice(&Vec::from_iter(inputs.updates().iter().copied().map(Case::new)))
            .into()
    }

    fn probes(&self) -> Vec<u8> {
        bytemuck::cast_slice(&probes::all(self)).into()
    }

    fn compare(&self, cases: &[u8], answers: &[u8], _: bool) -> Comparison {
        Comparison::of_each(self.sizes(), [cases, answers], |case, answer| {
            let (case, (gains, weight)) =
                (pod_read_unaligned(case), answer.split_at(2 * size_of::<Answer>()));
            let [float, double]: [Answer; 2] = pod_read_unaligned(gains);
            let weighs_alike =
                weight.is_empty() || is_weight(self, &case, &pod_read_unaligned(weight));
            let Some((state, hit)) = case.update() else {
                let agrees = float.is_invalid() && double.is_invalid() && weighs_alike;
                return Outcome { agrees, mean_square: None };
            };
            let (status, expected) = self.evaluate(&state, &hit);
            let agrees = |answer: &Answer, epsilon: f64| match status {
                Status::Network => answer.is(status, &expected),
                _ => is_closed_form(answer, (&state, &hit), (status, &expected), epsilon),
            };
            // A valid update that a float cannot hold has only its double answer to check.
            let overflows = status == Status::Exact
                && state
                    .covariance
                    .iter()
                    .chain(hit.covariance())
                    .any(|&x| (x as f32).is_infinite());
            let analytic = hit
                .exact_gain(&state.covariance)
                .filter(|_| float.status == Status::Network as i64);
            Outcome {
                agrees: (overflows || agrees(&float, f32::EPSILON.into()))
                    && agrees(&double, f64::EPSILON)
                    && weighs_alike,
                mean_square: analytic
                    .map(|analytic| (float.gain() - analytic).norm_squared() / 12.0),
            }
        })
    }

    fn questions(&self) -> (Vec<f32>, Vec<u32>) {
        let (mut rows, mut words) = (Vec::new(), Vec::new());
        // The last probes are those around the trained domain.
        for probe in probes::all(self).into_iter().rev().take(QUESTIONS) {
            let case = Case { dim: 2, index: [0, 1], sign: [1, 1], ..probe };
            let Some((state, hit)) = case.update() else { continue };
            let numbers = [&case.x[..], case.p.as_flattened(), case.v.as_flattened()];
            rows.extend(numbers.into_iter().flatten().map(|&x| x as f32));
            let (status, gain) = self.evaluate(&state, &hit);
            let is_network = status == Status::Network;
            let bits =
                |k: usize| if is_network { (gain[(k / 2, k % 2)] as f32).to_bits() } else { 0 };
            words.extend([is_network.into()].into_iter().chain((0..12).map(bits)));
        }
        (rows, words)
    }

    fn benchmarks(&self) -> (String, &'static [(&'static str, i32)]) {
        let kernels = &[
            ("gain", 100),
            ("closed_form", 3000),
            ("network", 100),
            ("dp4a", 100),
            ("weights_in_memory", 100),
            ("warp_gain", 200),
            ("warp_network", 300),
        ];
        (include_str!("bench.cuh").to_owned(), kernels)
    }

    fn passes<'a>(&'a self, inputs: Inputs<'a>) -> Vec<Pass<'a>> {
        let gain = move || {
            for (state, hit) in inputs.updates() {
                black_box(self.evaluate(state, hit));
            }
        };
        let closed_form = move || {
            for (state, hit) in inputs.updates() {
                black_box(hit.exact_gain(&state.covariance));
            }
        };
        vec![("gain", Box::new(gain)), ("closed_form", Box::new(closed_form))]
    }
}

/// Whether this is the answer of a compact header's `weight`, which takes the top of P for H P Hᵀ.
fn is_weight(surrogate: &Surrogate, case: &Case, answer: &Answer) -> bool {
    let local = Case { index: [0, 1], sign: [1, 1], ..*case }.update();
    let run = local.and_then(|(state, hit)| surrogate.run(&state, &hit));
    match run.and_then(|(encoded, outputs)| encoded.weight(&outputs)).map(|w| w.map(f64::from)) {
        Some([w0, w1, w2]) => answer.status == 1 && answer.k[..2] == [[w0, w1], [w1, w2]],
        None => answer.status == 0,
    }
}

/// Whether a closed form in a precision of `epsilon` could have given this answer. Rounding grows
/// with the condition of S, and where it leaves no digit, either status is a true answer.
fn is_closed_form(
    answer: &Answer,
    (state, hit): Update,
    (status, exact): (Status, &GainMatrix),
    epsilon: f64,
) -> bool {
    let (s, dim) = (hit.innovation_covariance(&state.covariance), hit.projection().dim());
    let rho2 = if dim == 2 { s[(1, 0)] / s[(0, 0)] * s[(1, 0)] / s[(1, 1)] } else { 0.0 };
    let tolerance = 32.0 * epsilon / (1.0 - rho2).abs();
    if answer.status != Status::Exact as i64 {
        return answer.is_invalid() && (status == Status::Invalid || tolerance > 1.0);
    }
    if status == Status::Invalid {
        return tolerance > 1.0 && answer.gain().iter().all(|element| element.is_finite());
    }
    let error = answer.gain() - exact;
    (0..6).all(|i| {
        let size = (0..dim).map(|j| exact[(i, j)].abs() * s[(j, j)].sqrt()).sum::<f64>()
            + state.covariance[(i, i)].abs().sqrt();
        (0..2).all(|j| {
            error[(i, j)].abs() <= if j < dim { tolerance * size / s[(j, j)].sqrt() } else { 0.0 }
        })
    })
}
