//! A target's distribution as outputs of a network, and the likelihood by which it is learned.
//!
//! A mixture of n Gaussians takes n means, n base-2 logarithms of widths and, unless n is 1, n base-2 logarithms of
//! weights that are yet to be normalised. Each mean after the first is counted from the first, so that a component
//! which explains few rows still follows the function.

use std::f32::consts::{LN_2, TAU};

/// The most Gaussians that a mixture may have.
pub const MAX_COMPONENTS: usize = 8;
/// The base-2 logarithm of a width is held within ± this, so that a point mass has a finite likelihood.
pub const MAX_LOG_WIDTH: f32 = 14.0;
/// Past so many widths from a mean the loss grows only with the logarithm of the pull, so that no outlier can
/// dominate a gradient.
const TAIL_PULL: f32 = 5.0;

/// The number of outputs that a mixture of so many components takes.
pub fn mixture_outputs(components: usize) -> usize {
    if components == 1 { 2 } else { 3 * components }
}

/// The outputs with which a mixture starts, for a target of median 0 and width 1. Its components differ, since equal
/// ones would get equal gradients.
pub fn first_mixture(components: usize) -> Vec<f32> {
    if components == 1 {
        return vec![0.0; 2];
    }
    let means = (0..components).map(|k| k.div_ceil(2) as f32 * if k % 2 == 1 { 0.3 } else { -0.3 });
    let log_widths = (0..components).map(|k| 2.5 * k as f32 / (components - 1) as f32 - 1.5);
    means.chain(log_widths).chain(vec![0.0; components]).collect()
}

/// The negative log-likelihood of a target under the mixture of these outputs. Its derivative by each output goes to
/// `gradient`.
pub fn mixture_loss(outputs: &[f32], target: f32, gradient: &mut [f32]) -> f32 {
    let count = outputs.len().div_ceil(3);
    let (mut log_shares, mut log_weights) = ([0.0; MAX_COMPONENTS], [0.0; MAX_COMPONENTS]);
    for k in 0..count {
        let mean = outputs[k] + if k > 0 { outputs[0] } else { 0.0 };
        let log_width = outputs[count + k].clamp(-MAX_LOG_WIDTH, MAX_LOG_WIDTH);
        let inverse_width = (-log_width).exp2();
        let pull = (target - mean) * inverse_width;
        let (cost, slope) = if pull.abs() <= TAIL_PULL {
            (0.5 * pull * pull, pull)
        } else {
            let square = TAIL_PULL * TAIL_PULL;
            (square * (0.5 + (pull.abs() / TAIL_PULL).ln()), square / pull)
        };
        log_weights[k] = outputs.get(2 * count + k).map_or(0.0, |output| LN_2 * output);
        log_shares[k] = log_weights[k] - LN_2 * log_width - cost;
        gradient[k] = -slope * inverse_width;
        // A width that is held at a limit may only come back from it.
        let (by_width, excess) = (LN_2 * (1.0 - slope * pull), outputs[count + k] - log_width);
        gradient[count + k] = if by_width * excess < 0.0 { 0.0 } else { by_width };
    }
    let (shares, weights) = (&mut log_shares[..count], &mut log_weights[..count]);
    let loss = softmax(weights) - softmax(shares) + 0.5 * TAU.ln();
    for k in 0..count {
        gradient[k] *= shares[k];
        gradient[count + k] *= shares[k];
        if let Some(by_weight) = gradient.get_mut(2 * count + k) {
            *by_weight = LN_2 * (weights[k] - shares[k]);
        }
    }
    gradient[0] = gradient[..count].iter().sum();
    loss
}

/// Turns logarithms into shares of 1, and returns the logarithm of their sum.
fn softmax(values: &mut [f32]) -> f32 {
    let largest = values.iter().copied().fold(f32::MIN, f32::max);
    // The floor keeps the gradients clear of denormal numbers, which are slow.
    values.iter_mut().for_each(|value| *value = (*value - largest).clamp(-20.0, 0.0).exp());
    let sum: f32 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= sum);
    largest + sum.ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loss(outputs: &[f32], target: f32) -> f32 {
        mixture_loss(outputs, target, &mut outputs.to_vec())
    }

    #[test]
    fn the_likelihood_is_a_density() {
        for outputs in [vec![0.3, -1.0], first_mixture(3), vec![0.0, 2.0, -2.0, 0.5, 1.0, -1.0]] {
            let density = |step: i32| (-loss(&outputs, step as f32 / 100.0)).exp();
            assert!(((-2000..2000).map(density).sum::<f32>() / 100.0 - 1.0).abs() < 1e-4);
        }
    }

    #[test]
    fn the_gradient_is_that_of_the_loss_in_the_core_and_in_the_tail() {
        for outputs in [vec![0.3, -1.0], vec![0.1, 0.5, -0.4, -1.0, 0.0, 0.3, 1.0, -0.5, 0.2]] {
            for target in [-0.7, 0.2, 30.0] {
                let mut gradient = outputs.clone();
                mixture_loss(&outputs, target, &mut gradient);
                for (at, slope) in gradient.into_iter().enumerate() {
                    let moved = |step: f32| {
                        let mut outputs = outputs.clone();
                        outputs[at] += step;
                        loss(&outputs, target)
                    };
                    let measured = (moved(0.01) - moved(-0.01)) / 0.02;
                    assert!((measured - slope).abs() < 5e-3, "{at}: {measured}, {slope}");
                }
            }
        }
    }
}
