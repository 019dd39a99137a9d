//! A symmetric 6×6 matrix as its upper triangle, row by row.

use gainsmith_tracking::Matrix6;

/// The row and column of each of the 21 elements.
pub(crate) fn positions() -> [(usize, usize); 21] {
    let mut all = (0..6).flat_map(|row| (row..6).map(move |column| (row, column)));
    std::array::from_fn(|_| all.next().unwrap_or_default())
}

pub(crate) fn pack(matrix: &Matrix6<f64>) -> [f64; 21] {
    positions().map(|position| matrix[position])
}

pub(crate) fn unpack(elements: &[f64]) -> Matrix6<f64> {
    let mut matrix = Matrix6::zeros();
    for ((row, column), &element) in positions().into_iter().zip(elements) {
        (matrix[(row, column)], matrix[(column, row)]) = (element, element);
    }
    matrix
}
