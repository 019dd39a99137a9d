//! The SOAP optimiser (Vyas et al. 2024): Adam in the eigenbasis of each layer's gradient.
//!
//! Fitting a smooth function to a part in a thousand is badly conditioned, and plain Adam ends
//! with a larger error after as many steps. Layers this small make the eigenbases cheap.

use gainsmith_quantize::DMatrix;

const MOMENTUM: f32 = 0.95;
const SECOND_MOMENT: f32 = 0.99;
/// The number of steps between refreshes of the bases.
const REFRESH: u64 = 32;

/// The optimiser's state for one layer. Both moments are kept in the rotated basis.
pub(crate) struct Soap {
    sides: [Side; 2],
    first: DMatrix<f32>,
    second: DMatrix<f32>,
}

/// The running covariance of the gradient's rows or columns, and its approximate eigenvectors.
struct Side {
    covariance: DMatrix<f32>,
    basis: DMatrix<f32>,
}

impl Soap {
    pub fn new((rows, columns): (usize, usize)) -> Self {
        let side = |size| Side {
            covariance: DMatrix::zeros(size, size),
            basis: DMatrix::identity(size, size),
        };
        let zeros = DMatrix::zeros(rows, columns);
        Self { sides: [side(rows), side(columns)], first: zeros.clone(), second: zeros }
    }

    /// The direction in which to step against this gradient, after this many `steps`. Its elements
    /// are of order one.
    pub fn direction(&mut self, gradient: &DMatrix<f32>, steps: u64) -> DMatrix<f32> {
        let transposed = gradient.transpose();
        self.sides[0].covariance.gemm(1.0 - SECOND_MOMENT, gradient, &transposed, SECOND_MOMENT);
        self.sides[1].covariance.gemm(1.0 - SECOND_MOMENT, &transposed, gradient, SECOND_MOMENT);
        if steps.is_multiple_of(REFRESH) {
            self.refresh();
        }

        let rotated = self.rotate(gradient);
        self.first.zip_apply(&rotated, |mean, g| *mean += (1.0 - MOMENTUM) * (g - *mean));
        self.second.zip_apply(&rotated, |mean, g| *mean += (1.0 - SECOND_MOMENT) * (g * g - *mean));
        let filled = |decay: f32| 1.0 - decay.powi((steps + 1).min(10_000) as i32);
        let correction = filled(SECOND_MOMENT).sqrt() / filled(MOMENTUM);
        // The floor is relative, so that the size of the loss does not matter. It stills directions that hold
        // only rounding noise, such as those of a dead neuron.
        let floor = 1e-6 * self.second.max().sqrt() + f32::MIN_POSITIVE;
        let adam = |first: f32, second: f32| correction * first / (second.sqrt() + floor);
        self.unrotate(&self.first.zip_map(&self.second, adam))
    }

    /// The optimiser's whole state, as named matrices.
    pub fn matrices(&mut self) -> [(&'static str, &mut DMatrix<f32>); 6] {
        let Self { sides: [rows, columns], first, second } = self;
        [
            ("row_covariance", &mut rows.covariance),
            ("row_basis", &mut rows.basis),
            ("column_covariance", &mut columns.covariance),
            ("column_basis", &mut columns.basis),
            ("first", first),
            ("second", second),
        ]
    }

    /// One step of orthogonal iteration. Unlike a fresh decomposition it keeps the order of the
    /// eigenvectors, so that the second moments stay with their directions.
    fn refresh(&mut self) {
        let momentum = self.unrotate(&self.first);
        for Side { covariance, basis } in &mut self.sides {
            let trace = f64::from(covariance.trace());
            if trace > 0.0 && trace.is_finite() {
                let previous = basis.clone().cast::<f64>();
                let iterated = covariance.clone().cast::<f64>() * &previous / trace;
                *basis = (iterated + previous * 1e-9).qr().q().cast();
            }
            // Decaying towards zero, a dead neuron's entries would turn denormal, and slow.
            covariance.apply(|entry| *entry = if entry.abs() < 1e-30 { 0.0 } else { *entry });
        }
        self.first = self.rotate(&momentum);
    }

    fn rotate(&self, matrix: &DMatrix<f32>) -> DMatrix<f32> {
        self.sides[0].basis.transpose() * matrix * &self.sides[1].basis
    }

    fn unrotate(&self, matrix: &DMatrix<f32>) -> DMatrix<f32> {
        &self.sides[0].basis * matrix * self.sides[1].basis.transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_badly_conditioned_quadratic_is_solved() {
        let hilbert = DMatrix::from_fn(3, 3, |i, j| 1.0 / (i + j + 1) as f32);
        let solution = DMatrix::from_fn(3, 2, |i, j| (i as f32 - 1.0).powi(2) - 0.5 * j as f32);
        let (mut soap, mut point) = (Soap::new((3, 2)), DMatrix::zeros(3, 2));
        for step in 0..600 {
            point -= soap.direction(&(&hilbert * (&point - &solution)), step)
                * (0.02 * (1.0 - step as f32 / 600.0));
        }
        assert!((point - solution).norm() < 1e-3);
    }
}
