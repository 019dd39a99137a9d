//! A symmetric 6×6 matrix as its upper triangle, row by row.

use gainsmith_physics::Matrix6;

/// The row and column of each of the 21 elements.
#[rustfmt::skip]
pub(crate) const POSITIONS: [(usize, usize); 21] = [
    (0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (0, 5),
            (1, 1), (1, 2), (1, 3), (1, 4), (1, 5),
                    (2, 2), (2, 3), (2, 4), (2, 5),
                            (3, 3), (3, 4), (3, 5),
                                    (4, 4), (4, 5),
                                            (5, 5),
];

pub(crate) fn pack(matrix: &Matrix6<f64>) -> [f64; 21] {
    POSITIONS.map(|position| matrix[position])
}

pub(crate) fn unpack(elements: &[f64]) -> Matrix6<f64> {
    let mut matrix = Matrix6::zeros();
    for ((row, column), &element) in POSITIONS.into_iter().zip(elements) {
        (matrix[(row, column)], matrix[(column, row)]) = (element, element);
    }
    matrix
}
