//! The surrogate inside the filter, beside the exact gain on the same hits.

use gainsmith_datasets::Track;
use gainsmith_physics::index::{QOP, TIME};
use gainsmith_physics::{ExactGain, Failure, Fit, Vector6};
use gainsmith_surrogate::Surrogate;
use serde::Serialize;

use crate::statistics::{Moments, Quantiles, largest};
use crate::tally::{Binning, Bins, Distribution, Mean};

const WORST_TRACKS: usize = 10;

/// The figures of the tracks that both filters keep, in the last filtered state unless they say otherwise.
#[derive(Serialize)]
pub(super) struct Closure {
    /// The number of tracks that were filtered.
    pub tracks: usize,
    /// The number of tracks that the exact filter loses.
    pub lost_exact: usize,
    /// The share of the exact filter's tracks that the surrogate loses.
    pub lost: f64,
    /// A track's largest σ with the surrogate over that with the exact gain, time aside.
    pub sigma_ratio: Quantiles,
    /// The σ ratio of the smoothed first state.
    pub first_sigma_ratio: Quantiles,
    /// A track's largest change of a parameter, in σ of the exact fit, time aside.
    pub shift: Quantiles,
    /// The sum of χ² over the sum of the degrees of freedom.
    pub chi2_per_ndf: Compared<f64>,
    /// The sum of the degrees of freedom with the exact gain.
    pub ndf: usize,
    /// (fitted − true)/σ of each parameter. Only generated tracks have a truth.
    pub pulls: Option<Compared<[Moments; 6]>>,
    pub resolution_by_eta: Vec<ResolutionBin>,
    /// The resolution against the transverse momentum in GeV.
    pub resolution_by_pt: Vec<ResolutionBin>,
    /// The tracks that the surrogate loses, then those of the largest σ ratio.
    pub worst_tracks: Vec<WorstTrack>,
}

/// One figure from each filter.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Compared<T> {
    pub exact: T,
    pub surrogate: T,
}

/// The tracks in one bin of a variable.
#[derive(Serialize)]
pub(super) struct ResolutionBin {
    pub range: [f64; 2],
    pub tracks: usize,
    /// The geometric mean of σ(q/p)/|q/p|.
    pub momentum_resolution: Compared<f64>,
    /// The geometric mean of the σ ratios.
    pub sigma_ratio: f64,
}

/// A track that the surrogate serves badly.
#[derive(Clone, Serialize)]
pub(super) struct WorstTrack {
    /// The track's number in its file.
    pub track: u64,
    /// `ok`, or why the surrogate's filter lost the track.
    status: String,
    /// The σ ratio, which is NaN if the track was lost.
    sigma_ratio: f64,
}

/// What became of a track in the two filters.
pub(super) enum Outcome {
    LostByExact,
    Lost(u64, Failure),
    Kept(Box<Kept>),
}

pub(super) struct Kept {
    number: u64,
    /// The fit with the exact gain, then with the surrogate. Every pair in this file has that order.
    fits: [Fit; 2],
    pulls: Option<[Vector6<f64>; 2]>,
    sigma_ratio: f64,
    first_sigma_ratio: f64,
    shift: f64,
}

/// Filters a track with both gains, or returns `None` if it cannot be filtered again, as with a block of an update log.
pub(super) fn measure(surrogate: &Surrogate, track: &Track) -> Option<Outcome> {
    let fits = match (track.refit(&ExactGain)?, track.refit(surrogate)?) {
        (Err(_), _) => return Some(Outcome::LostByExact),
        (_, Err(why)) => return Some(Outcome::Lost(track.number, why)),
        (Ok(exact), Ok(surrogate)) => [exact, surrogate],
    };
    // Local coordinates on the last surface may be angles.
    let surface = track.path()?.1.last()?.surface;
    let [exact, last] = fits.map(|fit| fit.last);
    let [exact_first, first] = fits.map(|fit| fit.smoothed_first.sigmas());
    let pulls = |truth: &[Vector6<f64>; 2]| {
        [exact, last].map(|state| {
            surface.difference(&state.parameters, &truth[1]).component_div(&state.sigmas())
        })
    };
    let shifts = surface.difference(&last.parameters, &exact.parameters).abs();
    Some(Outcome::Kept(Box::new(Kept {
        number: track.number,
        fits,
        pulls: track.truth().map(pulls),
        sigma_ratio: worst_ratio(&last.sigmas(), &exact.sigmas()),
        first_sigma_ratio: worst_ratio(&first, &exact_first),
        shift: worst_ratio(&shifts, &exact.sigmas()),
    })))
}

#[derive(Clone)]
pub(super) struct Tally {
    lost_exact: usize,
    lost: Mean,
    sigma_ratio: Distribution,
    first_sigma_ratio: Distribution,
    shift: Distribution,
    /// The sums of χ² and of the degrees of freedom.
    chi2: [[f64; 2]; 2],
    /// Each parameter's pull, and its square.
    pulls: [[[Mean; 2]; 6]; 2],
    /// The logarithms of both momentum resolutions and of the σ ratio, by η and by pT.
    resolutions: [Bins<[Mean; 3]>; 2],
    worst: Vec<WorstTrack>,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            lost_exact: 0,
            lost: Mean::default(),
            sigma_ratio: Distribution::default(),
            first_sigma_ratio: Distribution::default(),
            shift: Distribution::default(),
            chi2: Default::default(),
            pulls: Default::default(),
            resolutions: [Binning::Linear(0.5), Binning::Logarithmic(3.0)].map(Bins::new),
            worst: Vec::new(),
        }
    }
}

impl Tally {
    pub fn add(&mut self, outcome: &Outcome) {
        let (track, why, sigma_ratio) = match outcome {
            Outcome::LostByExact => return self.lost_exact += 1,
            Outcome::Lost(number, why) => (*number, Some(why), f64::NAN),
            Outcome::Kept(kept) => {
                self.add_kept(kept);
                (kept.number, None, kept.sigma_ratio)
            }
        };
        self.lost.add(f64::from(why.is_some()));
        let place =
            self.worst.partition_point(|worse| worse.sigma_ratio.total_cmp(&sigma_ratio).is_ge());
        if place < WORST_TRACKS {
            let status = why.map_or("ok".into(), Failure::to_string);
            self.worst.insert(place, WorstTrack { track, status, sigma_ratio });
            self.worst.truncate(WORST_TRACKS);
        }
    }

    fn add_kept(&mut self, Kept { fits, pulls, sigma_ratio, first_sigma_ratio, shift, .. }: &Kept) {
        self.sigma_ratio.add(*sigma_ratio);
        self.first_sigma_ratio.add(*first_sigma_ratio);
        self.shift.add(*shift);
        for ([chi2, ndf], fit) in self.chi2.iter_mut().zip(fits) {
            (*chi2, *ndf) = (*chi2 + fit.chi2, *ndf + fit.ndf as f64);
        }
        let pulls = pulls.iter().flatten().flatten();
        for ([values, squares], pull) in self.pulls.iter_mut().flatten().zip(pulls) {
            values.add(*pull);
            squares.add(pull * pull);
        }
        let [exact, surrogate] = fits.map(|fit| fit.last.sigmas()[QOP] * fits[0].last.momentum());
        let first = fits[0].smoothed_first;
        let variables = [first.eta(), first.transverse_momentum()];
        for (bins, variable) in self.resolutions.iter_mut().zip(variables) {
            let figures = bins.at(variable).iter_mut().zip([exact, surrogate, *sigma_ratio]);
            figures.for_each(|(mean, figure)| mean.add(figure.ln()));
        }
    }

    pub fn finish(self) -> Option<Closure> {
        let bin = |range, logarithms: [Mean; 3]| {
            let [exact, surrogate, sigma_ratio] = logarithms.map(|mean| mean.get().exp());
            let momentum_resolution = Compared { exact, surrogate };
            ResolutionBin { range, tracks: logarithms[0].count, momentum_resolution, sigma_ratio }
        };
        let [resolution_by_eta, resolution_by_pt] = self.resolutions.map(|bins| bins.finish(bin));
        let tracks = self.lost.count + self.lost_exact;
        let has_truth = self.pulls[0][0][0].count > 0;
        (tracks > 0).then(|| Closure {
            tracks,
            lost_exact: self.lost_exact,
            lost: self.lost.get(),
            sigma_ratio: Quantiles::new(self.sigma_ratio),
            first_sigma_ratio: Quantiles::new(self.first_sigma_ratio),
            shift: Quantiles::new(self.shift),
            chi2_per_ndf: Compared::of(self.chi2.map(|[chi2, ndf]| chi2 / ndf.max(1.0))),
            ndf: self.chi2[0][1] as usize,
            pulls: has_truth.then(|| Compared::of(self.pulls.map(|pulls| pulls.map(Moments::new)))),
            resolution_by_eta,
            resolution_by_pt,
            worst_tracks: self.worst,
        })
    }
}

impl<T> Compared<T> {
    fn of([exact, surrogate]: [T; 2]) -> Self {
        Self { exact, surrogate }
    }
}

/// The largest `value/sigma` of the first five parameters. One that the fit holds fixed has no ratio.
fn worst_ratio(values: &Vector6<f64>, sigmas: &Vector6<f64>) -> f64 {
    largest((0..TIME).filter(|&i| sigmas[i] != 0.0).map(|i| values[i] / sigmas[i]))
}
