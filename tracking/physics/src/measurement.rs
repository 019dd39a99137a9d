//! A hit, and the closed-form Kalman gain for it.

use nalgebra::{Matrix2, Matrix2x6, Matrix6, Matrix6x2, Vector2, Vector6};

/// A Kalman gain K. For a one-dimensional measurement its second column is zero.
pub type GainMatrix = Matrix6x2<f64>;

/// A matrix H of one or two rows, each of which picks one parameter, perhaps negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Projection {
    dim: u8,
    index: [u8; 2],
    sign: [i8; 2],
}

impl Projection {
    /// H = [I 0]: loc0 and loc1, as a pixel measures them.
    pub const LOCAL: Self = Self { dim: 2, index: [0, 1], sign: [1, 1] };

    /// Builds H from each row's column and sign. `None` unless there are one or two rows, on different columns below 6,
    /// with signs of ±1.
    pub fn new(rows: &[(usize, i8)]) -> Option<Self> {
        let (first, second) = match *rows {
            [only] => (only, only),
            [first, second] if first.0 != second.0 => (first, second),
            _ => return None,
        };
        rows.iter().all(|&(index, sign)| index < 6 && matches!(sign, 1 | -1)).then_some(Self {
            dim: rows.len() as u8,
            index: [first.0 as u8, second.0 as u8],
            sign: [first.1, second.1],
        })
    }

    /// Builds H from its six or twelve elements, row by row. `None` if H is not a projection.
    pub fn from_elements(elements: &[f64]) -> Option<Self> {
        let pick = |row: &[f64]| {
            let mut entries = row.iter().enumerate().filter(|(_, value)| **value != 0.0);
            match (entries.next(), entries.next()) {
                (Some((index, &value)), None) if value.abs() == 1.0 => Some((index, value as i8)),
                _ => None,
            }
        };
        Self::new(&elements.chunks(6).map(pick).collect::<Option<Vec<_>>>()?)
    }

    /// The number of rows: 1 or 2.
    pub fn dim(&self) -> usize {
        self.dim.into()
    }

    /// Each row's column and sign.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (usize, f64)> + '_ {
        (0..self.dim()).map(|row| (self.index[row].into(), self.sign[row].into()))
    }

    /// H as a matrix, whose second row is zero in one dimension.
    pub fn matrix(&self) -> Matrix2x6<f64> {
        let mut h = Matrix2x6::zeros();
        for (row, (index, sign)) in self.rows().enumerate() {
            h[(row, index)] = sign;
        }
        h
    }

    /// The product H x.
    #[inline]
    pub(crate) fn apply(&self, parameters: &Vector6<f64>) -> Vector2<f64> {
        let mut projected = Vector2::zeros();
        for (row, (index, sign)) in self.rows().enumerate() {
            projected[row] = sign * parameters[index];
        }
        projected
    }

    /// The product M Hᵀ.
    #[inline]
    pub(crate) fn columns_of(&self, matrix: &Matrix6<f64>) -> Matrix6x2<f64> {
        let column = |row: usize| {
            let sign = if row < self.dim() { self.sign[row].into() } else { 0.0 };
            matrix.data.0[usize::from(self.index[row])].map(|element| sign * element)
        };
        [column(0), column(1)].into()
    }
}

/// A measurement z = H x + noise of covariance V.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    projection: Projection,
    value: Vector2<f64>,
    covariance: Matrix2<f64>,
}

impl Measurement {
    /// Builds a measurement. In one dimension all but `value[0]` and `covariance[(0, 0)]` is set to zero, so that no
    /// placeholder (0, 3.4e38, NaN) reaches a formula.
    pub fn new(projection: Projection, value: Vector2<f64>, covariance: Matrix2<f64>) -> Self {
        if projection.dim() == 2 {
            return Self { projection, value, covariance };
        }
        let covariance = Matrix2::new(covariance[(0, 0)], 0.0, 0.0, 0.0);
        Self { projection, value: Vector2::new(value[0], 0.0), covariance }
    }

    /// The projection H.
    pub fn projection(&self) -> Projection {
        self.projection
    }

    /// The measured value z.
    pub fn value(&self) -> &Vector2<f64> {
        &self.value
    }

    /// The covariance V of the measured value.
    pub fn covariance(&self) -> &Matrix2<f64> {
        &self.covariance
    }

    /// S = H P Hᵀ + V, padded with zeros in one dimension.
    #[inline]
    pub fn innovation_covariance(&self, p: &Matrix6<f64>) -> Matrix2<f64> {
        let mut s = self.covariance;
        for (row, (i, sign_i)) in self.projection.rows().enumerate() {
            for (column, (j, sign_j)) in self.projection.rows().enumerate() {
                s[(row, column)] += sign_i * sign_j * p[(i, j)];
            }
        }
        s
    }

    /// K = P Hᵀ S⁻¹. `None` if a variance is negative, S is not positive definite or K is not
    /// finite.
    pub fn exact_gain(&self, p: &Matrix6<f64>) -> Option<GainMatrix> {
        let inverse = self.inverse_innovation_covariance(p)?;
        let mut gain = self.projection.columns_of(p) * inverse;
        // A measured parameter's row is also ±(I − V S⁻¹), which keeps its digits where P ≫ V.
        for (row, (index, sign)) in self.projection.rows().enumerate() {
            if p[(index, index)] > self.covariance[(row, row)] {
                gain.set_row(index, &(self.covariance.row(row) * inverse * -sign));
                gain[(index, row)] += sign;
            }
        }
        gain.iter().all(|element| element.is_finite()).then_some(gain)
    }

    /// S⁻¹ by the LDLᵀ factors of S, which cannot overflow as its determinant can.
    #[inline]
    pub(crate) fn inverse_innovation_covariance(&self, p: &Matrix6<f64>) -> Option<Matrix2<f64>> {
        let s = self.innovation_covariance(p);
        let mut variances = self.projection.rows().enumerate();
        let negative =
            variances.any(|(r, (i, _))| p[(i, i)] < 0.0 || self.covariance[(r, r)] < 0.0);
        let reciprocal = |pivot: f64| (pivot > 0.0 && pivot.is_finite()).then(|| pivot.recip());
        let first = reciprocal(s[(0, 0)]).filter(|_| !negative)?;
        if self.projection.dim() == 1 {
            return Some(Matrix2::new(first, 0.0, 0.0, 0.0));
        }
        let slope = s[(1, 0)] * first;
        let second = reciprocal(s[(1, 1)] - slope * s[(1, 0)])?;
        Some(Matrix2::new(first + slope * slope * second, -slope * second, -slope * second, second))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covariance() -> Matrix6<f64> {
        let root = Matrix6::from_fn(|i, j| ((i * 7 + j * j * 3) % 11) as f64 / 5.0 - 1.0);
        root * root.transpose() + Matrix6::identity() * 0.1
    }

    fn gain(rows: &[(usize, i8)], v: Matrix2<f64>, p: &Matrix6<f64>) -> Option<GainMatrix> {
        Measurement::new(Projection::new(rows).unwrap(), Vector2::zeros(), v).exact_gain(p)
    }

    #[test]
    fn the_gain_is_the_textbook_one_for_any_projection() {
        let p = covariance();
        for v in [Matrix2::new(0.3, 0.1, 0.1, 0.2), Matrix2::new(30.0, -1.0, -1.0, 0.2)] {
            for rows in [[(0, 1), (1, 1)], [(1, 1), (0, -1)], [(0, -1), (5, 1)]] {
                let h = Projection::new(&rows).unwrap().matrix();
                let textbook =
                    p * h.transpose() * (h * p * h.transpose() + v).try_inverse().unwrap();
                assert!((gain(&rows, v, &p).unwrap() - textbook).norm() < 1e-13);
            }
        }
    }

    #[test]
    fn a_strip_on_loc1_ignores_its_unused_variance() {
        let p = covariance();
        for unused in [0.0, 3.4e38, f64::NAN] {
            let k = gain(&[(1, 1)], Matrix2::new(0.5, unused, unused, unused), &p).unwrap();
            assert!((k.column(0) - p.column(1) / (p[(1, 1)] + 0.5)).norm() < 1e-15);
            assert_eq!(k.column(1).norm(), 0.0);
        }
    }

    #[test]
    fn bad_covariances_have_no_gain() {
        let local = [(0, 1), (1, 1)];
        for v in
            [[-0.01, 0.0, 1.0], [1.0, 50.0, 1.0], [f64::NAN, 0.0, 1.0], [1.0, 0.0, f64::INFINITY]]
        {
            assert_eq!(gain(&local, Matrix2::new(v[0], v[1], v[1], v[2]), &covariance()), None);
        }
        assert_eq!(gain(&local, Matrix2::zeros(), &Matrix6::zeros()), None);
    }

    #[test]
    fn only_signed_selections_are_projections() {
        let row = |values: [f64; 2]| [values[0], values[1], 0.0, 0.0, 0.0, 0.0];
        assert_eq!(Projection::from_elements(&row([0.0, -1.0])), Projection::new(&[(1, -1)]));
        assert_eq!(Projection::from_elements(&row([0.6, 0.8])), None);
        assert_eq!(Projection::from_elements(&[row([1.0, 0.0]); 2].concat()), None);
        assert_eq!(Projection::new(&[(6, 1)]), None);
    }
}
