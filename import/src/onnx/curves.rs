//! Exporters spell GELU and SiLU out in many ways, as chains of `Erf`, `Tanh`, `Sigmoid`, `Mul` and `Add`. So such a
//! chain is known by its values, and not by its nodes. Values cannot show a kink between them, so a chain that has
//! one anywhere but at zero is never taken for an activation.

use crate::Activation;
use crate::network::Step;

/// The values of a function of one number, at the [`PROBES`].
pub(super) type Curve = [f64; 200];

/// 0 and 1, and then numbers of both signs from 10⁻⁹ to 10¹⁶, so that no scaling before a chain hides a part of it.
pub(super) const PROBES: Curve = {
    let (mut probes, mut at, mut size) = ([0.0; _], 2, 1e-9);
    probes[1] = 1.0;
    while at < probes.len() {
        probes[at] = if at % 2 == 0 { size } else { -size };
        (at, size) = (at + 1, size * 1.34);
    }
    probes
};
/// A graph's constants are floats. The two forms of GELU differ by forty times as much.
const TOLERANCE: f64 = 1e-5;
/// The share of a value that arithmetic in double precision may lose.
const ROUNDING: f64 = 1e-13;

pub(super) fn is_close(curve: &Curve, function: impl Fn(f64) -> f64) -> bool {
    let (origin, unit) = (function(0.0), (function(1.0) - function(0.0)).abs());
    let agrees = |(&x, y): (&f64, &f64)| {
        let size = (function(x) - origin).abs().max(unit * x.abs().min(1.0));
        (function(x) - y).abs() < TOLERANCE * size + ROUNDING * (origin.abs() + unit)
    };
    unit > 0.0 && PROBES.iter().zip(curve).all(agrees)
}

/// Whether it only multiplies by a number, so that a kink after it still lies at zero.
pub(super) fn is_proportional(curve: &Curve) -> bool {
    curve[0] == 0.0 && is_close(curve, |x| curve[1] * x)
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
