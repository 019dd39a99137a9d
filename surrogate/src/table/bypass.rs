//! The linear part of a table's function. It is added in float, so that the network's eight bits resolve only
//! what is left.

use gainsmith_graph::{Dense, Vector};
use gainsmith_quantize::DMatrix;
use serde::{Deserialize, Serialize};

/// Of inputs that span ±1, a combination that varies less than this is taken for a constant.
const RESOLUTION: f64 = 1e-6;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Bypass {
    /// Each input is counted from here, so that a float keeps the digits of one with a large offset.
    centres: Vec<f32>,
    /// The slope of each target by each input. A target that goes without has none.
    slopes: Vec<Vec<f32>>,
}

impl Bypass {
    /// Fits to rows of inputs with these ranges, followed by this many targets.
    pub fn fit(ranges: &[[f64; 2]], targets: usize, rows: &[Vec<f64>]) -> Option<Self> {
        let (inputs, centres) =
            (ranges.len(), Vec::from_iter(ranges.iter().map(|[low, high]| 0.5 * (low + high))));
        let scale = |k: usize| match ranges[k] {
            [low, high] if high > low => 2.0 / (high - low),
            _ => 0.0,
        };
        let design = DMatrix::from_fn(rows.len(), inputs + 1, |row, k| {
            if k < inputs { (rows[row][k] - centres[k]) * scale(k) } else { 1.0 }
        });
        let wanted = DMatrix::from_fn(rows.len(), targets, |row, k| rows[row][inputs + k]);
        let normal = (design.transpose() * &design).svd(true, true);
        let least = RESOLUTION * RESOLUTION * rows.len() as f64;
        let solution = normal.solve(&(design.transpose() * wanted), least).ok()?;
        let slopes =
            |target| (0..inputs).map(|k| (solution[(k, target)] * scale(k)) as f32).collect();
        let centres = centres.iter().map(|&centre| centre as f32).collect();
        Some(Self { centres, slopes: (0..targets).map(slopes).collect() })
    }

    /// Leaves a target to the network alone.
    pub fn leave_out(&mut self, target: usize) {
        self.slopes[target].clear();
    }

    pub fn serves(&self, target: usize) -> bool {
        !self.slopes[target].is_empty()
    }

    /// Adds a target's part to a value, as the header does.
    #[inline(always)]
    pub fn add(&self, target: usize, features: &[f32], value: f32) -> f32 {
        let terms = self.slopes[target].iter().zip(features).zip(&self.centres);
        terms.fold(value, |sum, ((slope, x), centre)| slope.mul_add(x - centre, sum))
    }

    /// The linear part of each target in a graph.
    pub fn in_graph<'a>(&self, features: &Vector<'a>) -> Vector<'a> {
        let slope = |input: usize, target: usize| {
            self.slopes[target].get(input).map_or(0.0, |&slope| slope.into())
        };
        let centred = features - features.constants(self.centres.iter().copied());
        centred.dense(Dense::new(self.centres.len(), self.slopes.len(), slope, |_| 0.0))
    }

    /// A target's linear part alone, without the rounding of a float.
    pub fn part(&self, target: usize, features: &[f64]) -> f64 {
        let terms = self.slopes[target].iter().zip(features).zip(&self.centres);
        terms.map(|((&slope, x), &centre)| f64::from(slope) * (x - f64::from(centre))).sum()
    }

    pub fn is_valid_for(&self, inputs: usize, targets: usize) -> bool {
        [self.centres.len(), self.slopes.len()] == [inputs, targets]
            && self.slopes.iter().all(|slopes| [0, inputs].contains(&slopes.len()))
            && self.slopes.iter().flatten().chain(&self.centres).all(|number| number.is_finite())
    }
}
