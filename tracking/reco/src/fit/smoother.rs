//! The smoother of Bryson and Frazier, with the track's first state held as a parameter (de Jong, 1991).
//!
//! The filter starts from that state as if it were exact, so that it never strays from the fitted momentum. Each
//! result is then linear in the first state, and follows for any [`Start`] that the caller has.

use gainsmith_physics::index::{PHI, QOP, THETA};
use gainsmith_physics::{Crossing, Fitter, Matrix6, State, Step, Vector6};

/// A prior this many times as wide as a track's errors adds nothing to its hits.
pub(crate) const FLAT_PRIOR: f64 = 100.0;

/// A track's hits, as seen from each of its crossings.
pub(crate) struct Smoother(Vec<Node>);

/// What is known of the first state, less the parameters that the smoother began with.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub shift: Vector6<f64>,
    pub covariance: Matrix6<f64>,
}

/// The scattering behind a crossing, in one of its two planes.
pub(crate) struct Kink {
    /// The smoothed angle over the spread that the assumed material would give it.
    pub pull: f64,
    /// The share of the angle's variance that the hits resolve, from 0 to 1.
    pub resolved: f64,
}

/// What hits say of a number that changes q/p along the track, such as a factor on the assumed energy loss.
#[derive(Clone, Copy, Default)]
pub(crate) struct Evidence {
    /// The derivative of the hits' log-likelihood by the number, at its assumed value.
    pub gradient: f64,
    /// The variance of `gradient`.
    pub information: f64,
}

struct Node {
    step: Step,
    /// The derivative of the predicted state by the first state.
    sensitivity: Matrix6<f64>,
    /// The gradient by the predicted state of the log-likelihood of this hit and the later ones.
    gradient: Vector6<f64>,
    /// The covariance of `gradient`.
    information: Matrix6<f64>,
    /// The χ² of this hit and the later ones.
    chi2: f64,
    /// The gradient and its covariance for this hit alone.
    hit: (Vector6<f64>, Matrix6<f64>),
}

impl Smoother {
    /// Smooths a track, or returns `None` if it cannot be taken from these parameters through its crossings.
    pub fn new(fitter: &Fitter, parameters: Vector6<f64>, crossings: &[Crossing]) -> Option<Self> {
        let seed = State { parameters, covariance: Matrix6::zeros() };
        let steps = fitter.trace(&seed, crossings).ok()?;

        let (mut nodes, mut filtered) = (Vec::with_capacity(steps.len()), Matrix6::identity());
        for (step, crossing) in steps.into_iter().zip(crossings) {
            let node = Node::new(step, crossing, step.jacobian * filtered)?;
            let kept = Matrix6::identity() - step.predicted.covariance * node.information;
            filtered = kept * node.sensitivity;
            nodes.push((node, kept));
        }
        for index in (1..nodes.len()).rev() {
            let [(node, kept), (next, _)] = nodes.get_disjoint_mut([index - 1, index]).ok()?;
            let carried = next.step.jacobian * *kept;
            node.gradient += carried.tr_mul(&next.gradient);
            node.information += carried.tr_mul(&(next.information * carried));
            node.chi2 += next.chi2;
        }
        Some(Self(nodes.into_iter().map(|(node, _)| node).collect()))
    }

    /// The first state given the hits and a prior with these standard deviations, and the track's χ² then.
    pub fn fit_start(&self, widths: &Vector6<f64>) -> Option<(Start, f64)> {
        let Node { gradient, information, chi2, .. } = self.0.first()?;
        let prior = Matrix6::from_diagonal(&widths.map(|width| width.powi(-2)));
        let covariance = (information + prior).cholesky()?.inverse();
        let shift = covariance * gradient;
        Some((Start { shift, covariance }, chi2 - gradient.dot(&shift)))
    }

    /// The state on a crossing, given all the hits.
    pub fn state(&self, crossing: usize, start: &Start) -> State {
        let Node { step, sensitivity, gradient, information, .. } = &self.0[crossing];
        let State { parameters, covariance } = step.predicted;
        let kept = Matrix6::identity() - covariance * information;
        let response = kept * sensitivity;
        State {
            parameters: parameters + covariance * gradient + response * start.shift,
            covariance: kept * covariance + response * start.covariance * response.transpose(),
        }
    }

    /// The kinks in φ and θ in the material of a crossing. The last crossing has none that the hits show.
    pub fn kinks(&self, crossing: usize, start: &Start) -> Option<[Kink; 2]> {
        let (step, next) = (&self.0[crossing].step, self.0.get(crossing + 1)?);
        let variance = step.scattering_variance(&next.step);
        let variances = [variance / step.filtered.parameters[THETA].sin().powi(2), variance];
        Some([(PHI, variances[0]), (THETA, variances[1])].map(|(angle, variance)| {
            let turn = next.step.jacobian.column(angle);
            let weighted = next.information * turn;
            let coupling = next.sensitivity.tr_mul(&weighted);
            let gradient = turn.dot(&next.gradient) - coupling.dot(&start.shift);
            let information = turn.dot(&weighted) - coupling.dot(&(start.covariance * coupling));
            Kink { pull: gradient / information.sqrt(), resolved: variance * information }
        }))
    }

    /// Measures the energy loss. A track that loses more than was assumed curves ever more on its way out.
    pub fn energy_loss(&self, start: &Start) -> Evidence {
        let qop = |state: &State| state.parameters[QOP];
        self.evidence(start, |k| qop(&self.0[k].step.predicted) - qop(&self.0[k - 1].step.filtered))
    }

    /// Measures a relative change of the field. `shape` says how much of it the step to each crossing feels.
    pub fn field_change(&self, start: &Start, shape: impl Fn(usize) -> f64) -> Evidence {
        self.evidence(start, |k| {
            self.0[k].step.predicted.parameters[QOP] * (shape(k) - shape(k - 1))
        })
    }

    /// `change` is the derivative by the number of the jump in q/p before the step to each crossing.
    fn evidence(&self, start: &Start, change: impl Fn(usize) -> f64) -> Evidence {
        // `response` is the derivative of the state by the number.
        let (mut response, mut coupling) = (Vector6::zeros(), Vector6::zeros());
        let mut sum = Evidence::default();
        for (index, node) in self.0.iter().enumerate().skip(1) {
            let Node { step, sensitivity, hit: (gradient, information), .. } = node;
            response[QOP] += change(index);
            response = step.jacobian * response;
            let weighted = information * response;
            sum.gradient += response.dot(gradient);
            sum.information += response.dot(&weighted);
            coupling += sensitivity.tr_mul(&weighted);
            response -= step.predicted.covariance * weighted;
        }
        sum.gradient -= coupling.dot(&start.shift);
        sum.information -= coupling.dot(&(start.covariance * coupling));
        sum
    }
}

impl Evidence {
    /// Sums that of several tracks with Cauchy's weights, so that a track which has radiated counts little.
    pub fn robust_sum(tracks: impl Iterator<Item = Self>) -> Self {
        let mut sum = Self::default();
        for Self { gradient, information } in tracks.filter(|track| track.information > 0.0) {
            let weight = (1.0 + 0.2 * gradient * gradient / information).recip();
            sum.gradient += weight * gradient;
            sum.information += weight * information;
        }
        sum
    }
}

impl Node {
    /// A node that knows only the hit on its crossing.
    fn new(step: Step, crossing: &Crossing, sensitivity: Matrix6<f64>) -> Option<Self> {
        let node = |gradient, information, chi2| {
            let hit = (gradient, information);
            Some(Self { step, sensitivity, gradient, information, chi2, hit })
        };
        let Some(hit) = crossing.measurement else {
            return node(Vector6::zeros(), Matrix6::zeros(), 0.0);
        };
        let (projection, State { parameters, covariance }) = (hit.projection(), step.predicted);
        let rows = projection.matrix();
        let residual = rows * crossing.surface.difference(&rows.tr_mul(hit.value()), &parameters);
        let mut innovation = hit.innovation_covariance(&covariance);
        if projection.dim() == 1 {
            innovation[(1, 1)] = 1.0;
        }
        let weight = innovation.try_inverse()?;
        let weighted = weight * residual;
        node(rows.tr_mul(&weighted), rows.tr_mul(&(weight * rows)), residual.dot(&weighted))
    }
}
