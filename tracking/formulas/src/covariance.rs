//! The covariance of five track parameters, as its lower triangle.

use crate::lanes::Real;
use crate::math::triangle;

/// A Jacobian.
pub trait Linear<S: Real> {
    /// What becomes of a small change of the parameters.
    fn apply(&self, change: [S; 5]) -> [S; 5];
}

/// A row of a covariance.
#[inline(always)]
pub fn row_of<S: Real>(covariance: &[S; 15], i: usize) -> [S; 5] {
    let mut row = [S::of(0.0); 5];
    for j in 0..5 {
        row[j] = covariance[triangle(i, j)];
    }
    row
}

/// Replaces the covariance C by J C Jᵀ.
#[inline(always)]
pub fn transport<S: Real>(covariance: &mut [S; 15], jacobian: &impl Linear<S>) {
    let mut half = [[S::of(0.0); 5]; 5];
    for i in 0..5 {
        half[i] = jacobian.apply(row_of(covariance, i));
    }
    for i in 0..5 {
        let whole = jacobian.apply([half[0][i], half[1][i], half[2][i], half[3][i], half[4][i]]);
        for j in 0..i + 1 {
            covariance[triangle(i, j)] = whole[j];
        }
    }
}
