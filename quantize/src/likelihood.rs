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
        let [mean, log_width, log_weight] = component(outputs, k);
        let inverse_width = (-log_width).exp2();
        let pull = (target - mean) * inverse_width;
        let [cost, slope] = cost_and_slope(pull);
        log_weights[k] = log_weight;
        log_shares[k] = log_weights[k] - LN_2 * log_width - cost;
        gradient[k] = -slope * inverse_width;
        gradient[count + k] = within_limits(outputs[count + k], LN_2 * (1.0 - slope * pull));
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

/// The divergence of the mixture of these outputs from a teacher's, component by component. It bounds the
/// Kullback–Leibler divergence of the two mixtures from above. Its derivative by each output goes to `gradient`.
pub fn mixture_divergence(outputs: &[f32], teacher: &[f32], gradient: &mut [f32]) -> f32 {
    let count = outputs.len().div_ceil(3);
    let [(weights, log_total), (wanted, wanted_log_total)] = [outputs, teacher].map(|of| {
        let mut weights = [0.0; MAX_COMPONENTS];
        (0..count).for_each(|k| weights[k] = component(of, k)[2]);
        let log_total = softmax(&mut weights[..count]);
        (weights, log_total)
    });
    let mut loss = log_total - wanted_log_total - 0.5;
    for k in 0..count {
        let ([mean, log_width, log_weight], right) = (component(outputs, k), component(teacher, k));
        let inverse_width = (-log_width).exp2();
        let (shift, ratio) = ((right[0] - mean) * inverse_width, (right[1] - log_width).exp2());
        // This is the rms pull of the teacher's component.
        let pull = (shift * shift + ratio * ratio).sqrt();
        let [cost, slope] = cost_and_slope(pull);
        loss += wanted[k] * (cost + LN_2 * (log_width - right[1]) + right[2] - log_weight);
        gradient[k] = -wanted[k] * slope * shift / pull * inverse_width;
        gradient[count + k] =
            wanted[k] * within_limits(outputs[count + k], LN_2 * (1.0 - slope * pull));
        if let Some(by_weight) = gradient.get_mut(2 * count + k) {
            *by_weight = LN_2 * (weights[k] - wanted[k]);
        }
    }
    gradient[0] = gradient[..count].iter().sum();
    loss
}

/// What a pull adds to the loss, and the derivative of that.
fn cost_and_slope(pull: f32) -> [f32; 2] {
    if pull.abs() <= TAIL_PULL {
        return [0.5 * pull * pull, pull];
    }
    let square = TAIL_PULL * TAIL_PULL;
    [square * (0.5 + (pull.abs() / TAIL_PULL).ln()), square / pull]
}

/// The derivative by the logarithm of a width, which may only come back from beyond its limits.
fn within_limits(log_width: f32, derivative: f32) -> f32 {
    if log_width.abs() > MAX_LOG_WIDTH && derivative * log_width < 0.0 { 0.0 } else { derivative }
}

/// A component's mean, the base-2 logarithm of its width, and the natural one of its weight before it is normalised.
fn component(outputs: &[f32], k: usize) -> [f32; 3] {
    let count = outputs.len().div_ceil(3);
    [
        outputs[k] + if k > 0 { outputs[0] } else { 0.0 },
        outputs[count + k].clamp(-MAX_LOG_WIDTH, MAX_LOG_WIDTH),
        outputs.get(2 * count + k).map_or(0.0, |output| LN_2 * output),
    ]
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

    fn assert_gradient(outputs: &[f32], loss: impl Fn(&[f32], &mut [f32]) -> f32) {
        let mut gradient = outputs.to_vec();
        loss(outputs, &mut gradient);
        for (at, slope) in gradient.into_iter().enumerate() {
            let moved = |step: f32| {
                let mut moved = outputs.to_vec();
                moved[at] += step;
                loss(&moved, &mut outputs.to_vec())
            };
            let measured = (moved(0.01) - moved(-0.01)) / 0.02;
            assert!((measured - slope).abs() < 5e-3, "{at}: {measured}, {slope}");
        }
    }

    #[test]
    fn each_gradient_is_that_of_its_loss_in_the_core_and_in_the_tail() {
        for outputs in [vec![0.3, -1.0], vec![0.1, 0.5, -0.4, -1.0, 0.0, 0.3, 1.0, -0.5, 0.2]] {
            for target in [-0.7, 0.2, 30.0] {
                assert_gradient(&outputs, |outputs, gradient| {
                    mixture_loss(outputs, target, gradient)
                });
                let mut teacher = first_mixture(outputs.len().div_ceil(3));
                teacher[0] = target;
                assert_gradient(&outputs, |outputs, gradient| {
                    mixture_divergence(outputs, &teacher, gradient)
                });
            }
            assert!(mixture_divergence(&outputs, &outputs, &mut outputs.clone()).abs() < 1e-6);
        }
    }
}
