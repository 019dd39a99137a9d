//! An activation as a sum of a few ReLUs. A distillation that starts from these has little left to learn.

use gainsmith_quantize::DMatrix;

use crate::Activation;

/// The quantiles of a neuron's sums at which the fit is judged, and every how many of them a knee is tried.
const POINTS: (usize, usize) = (128, 6);

/// A ReLU of `side` × (z − `knee`).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Piece {
    pub side: f64,
    pub knee: f64,
}

/// So many pieces that follow the activation where a neuron's `sums` lie. With them come their factors, and last
/// a constant.
pub(crate) fn fit(
    activation: Activation,
    mut sums: Vec<f64>,
    count: usize,
) -> (Vec<Piece>, Vec<f64>) {
    sums.sort_by(f64::total_cmp);
    let points =
        Vec::from_iter((0..POINTS.0).map(|k| sums[(2 * k + 1) * sums.len() / (2 * POINTS.0)]));
    let wanted = DMatrix::from_iterator(points.len(), 1, points.iter().map(|&z| activation.of(z)));
    let knees = points.iter().copied().step_by(POINTS.1).chain([0.0]);
    let candidates =
        Vec::from_iter(knees.flat_map(|knee| [1.0, -1.0].map(|side| Piece { side, knee })));
    let solve = |pieces: &[Piece]| {
        let value = |at: usize, k: usize| {
            pieces.get(k).map_or(1.0, |own| (own.side * (points[at] - own.knee)).max(0.0))
        };
        let design = DMatrix::from_fn(points.len(), pieces.len() + 1, value);
        let mut normal = design.tr_mul(&design);
        // Large factors that cancel would amplify the rounding to eight bits.
        normal.set_diagonal(&normal.diagonal().map(|own| own * (1.0 + 1e-5) + 1e-12));
        let factors = normal.cholesky().map(|normal| normal.solve(&design.tr_mul(&wanted)));
        let factors = factors.unwrap_or_else(|| DMatrix::zeros(pieces.len() + 1, 1));
        ((design * &factors - &wanted).norm_squared(), Vec::from(factors.data))
    };

    // Each is chosen beside those before it, and then twice more beside all the others.
    let is_two_lines = matches!(activation, Activation::LeakyRelu(_)) && count > 1;
    let exact = [1.0, -1.0].map(|side| Piece { side, knee: 0.0 });
    let mut pieces = if is_two_lines { exact.into() } else { Vec::new() };
    for _ in 0..3 * count {
        if pieces.len() == count {
            pieces.remove(0);
        }
        let loss = |&piece: &Piece| (solve(&[&pieces[..], &[piece]].concat()).0, piece);
        let best = candidates.iter().map(loss).min_by(|a, b| a.0.total_cmp(&b.0));
        pieces.extend(best.map(|(_, piece)| piece));
    }
    let (_, factors) = solve(&pieces);
    (pieces, factors)
}
