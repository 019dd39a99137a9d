//! Distillation of a distribution.
//!
//! A ReLU network bends sharply, and so learns the noise of its rows before it has learned their mean. A network with
//! a smooth activation gets much closer. That one, the teacher, learns from the rows. The ReLU network then learns the
//! teacher's distributions, which have no noise.

use gainsmith_quantize::DMatrix;

/// The teacher's weights shrink by this share of the learning rate at each step.
const WEIGHT_DECAY: f32 = 0.02;

/// The teacher's part of the float steps.
pub(crate) fn steps(float_steps: u64) -> u64 {
    float_steps / 3
}

/// Shrinks a layer's weights, and not its biases.
pub(crate) fn decay(layer: &mut DMatrix<f32>, rate: f32) {
    let inputs = layer.nrows() - 1;
    layer.rows_mut(0, inputs).scale_mut((1.0 - rate * WEIGHT_DECAY).max(0.0));
}
