//! A track's path through a detector, and how far two navigators agree on it.

use gainsmith_physics::{Detector, Failure, Navigator, Propagator, State, Surface};
use rayon::prelude::*;
use serde::Serialize;

/// The modules that a track meets.
#[derive(Clone, Debug, PartialEq)]
pub struct Trajectory {
    /// Each module's position among the detector's, and the state there before its material.
    pub states: Vec<(usize, State)>,
    /// `Ok` if the track then left the detector.
    pub end: Result<(), Failure>,
}

/// Compares trajectories with those of the CPU's navigator, a part at a time.
pub struct Comparison<'a> {
    detector: &'a Detector,
    propagator: Propagator<'a>,
    tracks: usize,
    same_modules: usize,
    same_end: usize,
    /// The distance and the difference of the covariances, for each track that has them.
    differences: Vec<[f64; 2]>,
}

/// The agreement with the CPU's navigator. The quantiles are over the tracks that meet the same modules, each at the
/// module where it differs most. They are `None` if no such track meets any.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Agreement {
    /// The share of the tracks that meet the same modules. Their order is not compared, since rounding
    /// decides it where they overlap in one plane.
    pub same_modules: f64,
    /// The share of the tracks that end in the same way.
    pub same_end: f64,
    /// The distance between the two points, in µm.
    pub distance_um: Option<Quantiles>,
    /// The largest difference of an element of the covariance, over its two standard deviations.
    pub covariance: Option<Quantiles>,
}

/// The quantiles of a number that each track has.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Quantiles {
    /// The median.
    pub median: f64,
    /// The 99th percentile.
    pub p99: f64,
}

impl<'a> Comparison<'a> {
    /// An empty comparison.
    pub fn new(detector: &'a Detector, propagator: Propagator<'a>) -> Self {
        let differences = Vec::new();
        Self { detector, propagator, tracks: 0, same_modules: 0, same_end: 0, differences }
    }

    /// Follows each seed on the CPU in double precision, and compares that with its trajectory.
    pub fn add(&mut self, from: &Surface, seeds: &[State], trajectories: &[Trajectory]) {
        let compare = |(seed, found): (&State, &Trajectory)| {
            let (navigator, mut states) = (Navigator::new(self.detector, self.propagator), vec![]);
            let end = navigator.follow(from, seed, |module, state| states.push((module, *state)));
            (self.difference(&found.states, &states), end == found.end, states.is_empty())
        };
        let all: Vec<_> = seeds.par_iter().zip_eq(trajectories).map(compare).collect();
        for (difference, same_end, meets_none) in all {
            self.tracks += 1;
            self.same_modules += usize::from(difference.is_some());
            self.same_end += usize::from(same_end);
            self.differences.extend(difference.filter(|_| !meets_none));
        }
    }

    /// The agreement of all the tracks that were added.
    pub fn agreement(&self) -> Agreement {
        let quantiles = |column: usize| {
            let mut values = Vec::from_iter(self.differences.iter().map(|both| both[column]));
            values.sort_unstable_by(f64::total_cmp);
            let at = |percent: usize| values.get(values.len() * percent / 100).copied();
            Some(Quantiles { median: at(50)?, p99: at(99)? })
        };
        let share = |count: usize| count as f64 / self.tracks as f64;
        Agreement {
            same_modules: share(self.same_modules),
            same_end: share(self.same_end),
            distance_um: quantiles(0),
            covariance: quantiles(1),
        }
    }

    /// The largest distance and difference of the covariances, or `None` unless both meet the same modules.
    fn difference(&self, found: &[(usize, State)], on_cpu: &[(usize, State)]) -> Option<[f64; 2]> {
        // Unlike `f64::max`, it keeps a NaN.
        let larger = |a: f64, b: &f64| std::cmp::max_by(a, b.abs(), f64::total_cmp);
        let mut worst = (found.len() == on_cpu.len()).then_some([0.0; 2])?;
        for (module, expected) in on_cpu {
            let (_, state) = found.iter().find(|(met, _)| met == module)?;
            let surface = &self.detector.modules()[*module].surface;
            let [a, b] = [state, expected].map(|at| surface.to_global(&at.parameters).position);
            let sigmas = expected.sigmas();
            let scale = (sigmas * sigmas.transpose()).add_scalar(f64::MIN_POSITIVE);
            let shares = (state.covariance - expected.covariance).component_div(&scale);
            worst =
                [larger(worst[0], &(1e3 * (a - b).norm())), shares.iter().fold(worst[1], larger)];
        }
        Some(worst)
    }
}
