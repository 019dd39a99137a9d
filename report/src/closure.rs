//! The surrogate inside the filter, beside the exact gain on the same hits.

use gainsmith_datasets::Track;
use gainsmith_surrogate::Surrogate;
use gainsmith_tracking::index::{QOP, TIME};
use gainsmith_tracking::{ExactGain, Fit, Vector6};
use rayon::prelude::*;
use serde::Serialize;

use crate::statistics::{Binning, largest, mean};
use crate::{Moments, Quantiles};

const WORST_TRACKS: usize = 10;

/// Figures are those of the last filtered state, over the tracks that both filters keep.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Closure {
    /// The tracks that were filtered.
    pub tracks: usize,
    /// How many of them the exact filter loses.
    pub lost_exact: usize,
    /// The share of the others that the surrogate loses.
    pub lost: f64,
    /// A track's largest σ with the surrogate over that with the exact gain, time aside.
    pub sigma_ratio: Quantiles,
    /// A track's largest change of a parameter, in σ of the exact fit, time aside.
    pub shift: Quantiles,
    /// The sum of χ² over the sum of the degrees of freedom.
    pub chi2_per_ndf: Compared<f64>,
    /// (fitted − true)/σ. Only generated tracks have a truth.
    pub pulls: Option<Pulls>,
    /// Against the pseudorapidity.
    pub resolution_by_eta: Vec<ResolutionBin>,
    /// Against the transverse momentum in GeV.
    pub resolution_by_pt: Vec<ResolutionBin>,
    /// The tracks that the surrogate loses, then those of the largest σ ratio.
    pub worst_tracks: Vec<WorstTrack>,
}

/// The pulls of each of the six parameters.
pub type Pulls = Compared<[Moments; 6]>;

/// One figure from each filter.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Compared<T> {
    /// With the exact gain.
    pub exact: T,
    /// With the surrogate.
    pub surrogate: T,
}

/// The tracks in one bin of a variable.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ResolutionBin {
    /// The bin's edges.
    pub range: [f64; 2],
    /// Their number.
    pub tracks: usize,
    /// The geometric mean of σ(q/p)/|q/p|.
    pub momentum_resolution: Compared<f64>,
    /// The geometric mean of their σ ratios.
    pub sigma_ratio: f64,
}

/// A track that the surrogate serves badly.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WorstTrack {
    /// Its number in its file.
    pub track: u64,
    /// `ok`, or why the surrogate's filter lost it.
    pub status: String,
    /// Not a number if it was lost.
    pub sigma_ratio: f64,
}

/// A track that both filters keep.
struct Kept<'a> {
    track: &'a Track,
    fits: Compared<Fit>,
    sigma_ratio: f64,
}

impl Closure {
    /// `None` if no track can be filtered again, as with the blocks of an update log.
    pub fn new(surrogate: &Surrogate, tracks: &[&Track]) -> Option<Self> {
        let both = |&track: &&'_ Track| Some((track.refit(&ExactGain)?, track.refit(surrogate)?));
        let fits: Vec<_> = tracks.par_iter().map(both).collect();
        let (mut kept, mut lost, mut lost_exact) = (Vec::new(), Vec::new(), 0);
        for (&track, fits) in tracks.iter().zip(fits) {
            match fits {
                None => {}
                Some((Err(_), _)) => lost_exact += 1,
                Some((_, Err(why))) => lost.push(WorstTrack {
                    track: track.number,
                    status: why.to_string(),
                    sigma_ratio: f64::NAN,
                }),
                Some((Ok(exact), Ok(surrogate))) => {
                    let sigma_ratio = worst_ratio(&surrogate.last.sigmas(), &exact.last.sigmas());
                    kept.push(Kept { track, fits: Compared { exact, surrogate }, sigma_ratio });
                }
            }
        }
        (kept.len() + lost.len() + lost_exact > 0).then(|| Self::summarise(kept, lost, lost_exact))
    }

    fn summarise(mut kept: Vec<Kept>, lost: Vec<WorstTrack>, lost_exact: usize) -> Self {
        kept.sort_by(|a, b| b.sigma_ratio.total_cmp(&a.sigma_ratio));
        let resolution = |binning: Binning, variable: fn(&Kept) -> f64| {
            binning
                .group(&kept, variable)
                .into_iter()
                .map(|(range, tracks)| ResolutionBin::new(range, &tracks))
                .collect()
        };
        let worst = kept.iter().map(|k| WorstTrack {
            track: k.track.number,
            status: "ok".into(),
            sigma_ratio: k.sigma_ratio,
        });
        let total =
            |side: Side, of: fn(&Fit) -> f64| kept.iter().map(|k| of(side(&k.fits))).sum::<f64>();
        Self {
            tracks: kept.len() + lost.len() + lost_exact,
            lost_exact,
            lost: lost.len() as f64 / (kept.len() + lost.len()) as f64,
            sigma_ratio: Quantiles::new(kept.iter().map(|k| k.sigma_ratio)),
            shift: Quantiles::new(kept.iter().map(Kept::shift)),
            chi2_per_ndf: compare(|side| {
                total(side, |fit| fit.chi2) / total(side, |fit| fit.ndf as f64).max(1.0)
            }),
            pulls: kept.iter().any(|k| k.track.truth().is_some()).then(|| {
                compare(|side| {
                    let pulls: Vec<_> = kept.iter().filter_map(|k| k.pulls(side)).collect();
                    std::array::from_fn(|i| Moments::new(pulls.iter().map(move |pulls| pulls[i])))
                })
            }),
            resolution_by_eta: resolution(Binning::Linear(0.5), |k| {
                k.fits.exact.smoothed_first.eta()
            }),
            resolution_by_pt: resolution(Binning::Logarithmic(3.0), |k| {
                k.fits.exact.smoothed_first.transverse_momentum()
            }),
            worst_tracks: lost.into_iter().chain(worst).take(WORST_TRACKS).collect(),
        }
    }
}

impl Kept<'_> {
    fn shift(&self) -> f64 {
        let Compared { exact, surrogate } = &self.fits;
        worst_ratio(
            &self.offset(&surrogate.last.parameters, &exact.last.parameters).abs(),
            &exact.last.sigmas(),
        )
    }

    fn pulls(&self, side: Side) -> Option<Vector6<f64>> {
        let last = &side(&self.fits).last;
        Some(self.offset(&last.parameters, &self.track.truth()?[1]).component_div(&last.sigmas()))
    }

    /// `a − b` on the last surface, whose local coordinates may be angles.
    fn offset(&self, a: &Vector6<f64>, b: &Vector6<f64>) -> Vector6<f64> {
        let surface = self
            .track
            .path()
            .and_then(|(_, crossings)| crossings.last())
            .map(|crossing| crossing.surface);
        surface.map_or(a - b, |surface| surface.difference(a, b))
    }
}

impl ResolutionBin {
    fn new(range: [f64; 2], tracks: &[&Kept]) -> Self {
        let geometric_mean =
            |of: &dyn Fn(&Kept) -> f64| mean(tracks.iter().map(|kept| of(kept).ln())).exp();
        let relative = |side: Side| {
            geometric_mean(&|k| side(&k.fits).last.sigmas()[QOP] * k.fits.exact.last.momentum())
        };
        Self {
            range,
            tracks: tracks.len(),
            momentum_resolution: compare(relative),
            sigma_ratio: geometric_mean(&|k| k.sigma_ratio),
        }
    }
}

/// Picks one of the two fits.
type Side = fn(&Compared<Fit>) -> &Fit;

fn compare<T>(figure: impl Fn(Side) -> T) -> Compared<T> {
    Compared { exact: figure(|fits| &fits.exact), surrogate: figure(|fits| &fits.surrogate) }
}

/// The largest `value/sigma` of the first five parameters. One that the fit holds fixed has no ratio.
fn worst_ratio(values: &Vector6<f64>, sigmas: &Vector6<f64>) -> f64 {
    largest((0..TIME).filter(|&i| sigmas[i] != 0.0).map(|i| values[i] / sigmas[i]))
}
