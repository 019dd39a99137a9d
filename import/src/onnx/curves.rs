//! Exporters spell GELU and SiLU out in many ways, as chains of `Erf`, `Tanh`, `Sigmoid`, `Mul` and `Add`. So such a
//! chain is known by its values at a few points, and not by its nodes.

use crate::Activation;
use crate::network::Step;

/// The values of a function of one number, at the [`PROBES`].
pub(super) type Curve = [f64; 12];

pub(super) const PROBES: Curve = [0.0, 1.0, -1.0, 0.3, -0.4, 1.9, -2.2, 2.7, -3.1, 6.0, -7.0, 90.0];
/// A graph's constants are floats. The two forms of GELU differ by forty times as much.
const TOLERANCE: f64 = 1e-5;

pub(super) fn is_close(curve: &Curve, function: impl Fn(f64) -> f64) -> bool {
    let unit = (function(1.0) - function(0.0)).abs();
    let agrees =
        |(&x, y): (&f64, &f64)| (function(x) - y).abs() < TOLERANCE * unit * x.abs().max(1.0);
    PROBES.iter().zip(curve).all(agrees)
}

/// The steps that give this curve, if it is an activation that is perhaps scaled and shifted.
pub(super) fn recognise(curve: &Curve) -> Option<Vec<Step>> {
    Activation::USUAL.into_iter().find_map(|activation| {
        let factor = (curve[1] - curve[0]) / (activation.of(1.0) - activation.of(0.0));
        let term = curve[0] - factor * activation.of(0.0);
        let scale = ((factor - 1.0).abs().max(term.abs()) > TOLERANCE)
            .then(|| Step::Scale(vec![[factor, term]]));
        is_close(curve, |x| factor * activation.of(x) + term)
            .then(|| [Step::Activate(activation)].into_iter().chain(scale).collect())
    })
}
