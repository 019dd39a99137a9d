//! The filter's matrix products, in place. At these sizes plain loops, which the compiler unrolls
//! and vectorises, run well ahead of nalgebra's general routine, and a copy costs as much as a
//! product of rank two.

use nalgebra::{Matrix6, Matrix6x2};

/// The columns of a matrix of six rows.
type Columns<const N: usize> = [[f64; 6]; N];

/// Column `j` of A Bᵀ.
#[inline(always)]
fn product_column<const N: usize>(a: &Columns<N>, b: &Columns<N>, j: usize) -> [f64; 6] {
    let mut column = a[0].map(|a| a * b[0][j]);
    for (a, b) in a.iter().zip(b).skip(1) {
        column.iter_mut().zip(a).for_each(|(sum, a)| *sum += a * b[j]);
    }
    column
}

/// M ← M − A Bᵀ.
#[inline]
pub(super) fn subtract_product(m: &mut Matrix6<f64>, a: &Matrix6x2<f64>, b: &Matrix6x2<f64>) {
    for (j, column) in m.data.0.iter_mut().enumerate() {
        let product = product_column(&a.data.0, &b.data.0, j);
        column.iter_mut().zip(product).for_each(|(element, product)| *element -= product);
    }
}

/// OUT ← A Bᵀ.
pub(super) fn set_product(out: &mut Matrix6<f64>, a: &Matrix6<f64>, b: &Matrix6<f64>) {
    for (j, column) in out.data.0.iter_mut().enumerate() {
        *column = product_column(&a.data.0, &b.data.0, j);
    }
}

/// P ← F P Fᵀ for a symmetric P, which stays symmetric to the last bit.
pub(crate) fn transport(covariance: &mut Matrix6<f64>, jacobian: &Matrix6<f64>) {
    let mut half = Matrix6::zeros();
    set_product(&mut half, jacobian, covariance);
    set_product(covariance, &half, jacobian);
    symmetrise(covariance);
}

/// M ← (M + Mᵀ)/2.
#[inline]
pub(super) fn symmetrise(m: &mut Matrix6<f64>) {
    for j in 1..6 {
        for i in 0..j {
            let mean = 0.5 * (m[(i, j)] + m[(j, i)]);
            (m[(i, j)], m[(j, i)]) = (mean, mean);
        }
    }
}

/// P⁻¹ B for a covariance P, by elimination. A parameter that the earlier ones fix is passed over.
pub(super) fn solve(covariance: &Matrix6<f64>, mut b: Matrix6x2<f64>) -> Matrix6x2<f64> {
    let (mut p, mut inverse_pivots) = (*covariance, [0.0; 6]);
    for i in 0..6 {
        if p[(i, i)] > 1e-14 * covariance[(i, i)] {
            inverse_pivots[i] = p[(i, i)].recip();
        }
        for row in i + 1..6 {
            let factor = p[(i, row)] * inverse_pivots[i];
            (row..6).for_each(|column| p[(row, column)] -= factor * p[(i, column)]);
            b.set_row(row, &(b.row(row) - b.row(i) * factor));
        }
    }
    for i in (0..6).rev() {
        let rest = (i + 1..6).fold(b.row(i).into_owned(), |rest, j| rest - b.row(j) * p[(i, j)]);
        b.set_row(i, &(rest * inverse_pivots[i]));
    }
    b
}
