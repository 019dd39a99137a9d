//! The filter's matrix products. At these sizes plain loops, which the compiler unrolls and
//! vectorises, run well ahead of nalgebra's general routine.

use std::array::from_fn;

use nalgebra::{ArrayStorage, Matrix6, SMatrix};

/// A Bᵀ, for six rows each.
#[inline(always)]
pub(super) fn times_transposed<const N: usize>(
    a: &SMatrix<f64, 6, N>,
    b: &SMatrix<f64, 6, N>,
) -> Matrix6<f64> {
    let mut product = [[0.0; 6]; 6];
    for (j, column) in product.iter_mut().enumerate() {
        for (a, b) in a.data.0.iter().zip(&b.data.0) {
            column.iter_mut().zip(a).for_each(|(sum, a)| *sum += a * b[j]);
        }
    }
    Matrix6::from_data(ArrayStorage(product))
}

/// F P Fᵀ for a symmetric P, itself symmetric to the last bit.
#[inline]
pub(super) fn transported(covariance: &Matrix6<f64>, jacobian: &Matrix6<f64>) -> Matrix6<f64> {
    symmetric(times_transposed(&times_transposed(jacobian, covariance), jacobian))
}

/// The mean of a matrix and its transpose.
#[inline]
pub(super) fn symmetric(matrix: Matrix6<f64>) -> Matrix6<f64> {
    let elements = &matrix.data.0;
    let mean = from_fn(|j| from_fn(|i| 0.5 * (elements[j][i] + elements[i][j])));
    Matrix6::from_data(ArrayStorage(mean))
}
