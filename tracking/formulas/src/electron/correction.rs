//! How the network's answer corrects an electron's plain fit.

use std::f32::consts::TAU;

use crate::lanes::{Lanewise, Real, select};
use crate::math::{exponential, square, student, triangle, wrapped};
use crate::track::Track;

/// The network's targets. They are the logarithm of the true momentum over the fitted one, the errors of d0 and of φ
/// over their standard deviations and times the charge, and the share of the energy that was radiated.
pub const TARGETS: usize = 4;
/// The Gaussians of each target's distribution.
pub const COMPONENTS: usize = 3;
/// The share of a distribution that lies within one standard deviation.
const ONE_SIGMA: f32 = 0.6827;
/// Each target is estimated as the middle of its likeliest window of about this half width.
const MOMENTUM_WINDOW: f32 = 0.07;
const ERROR_WINDOW: f32 = 8.0;
const RADIATED_WINDOW: f32 = 0.1;

/// One Gaussian of a target's distribution.
#[derive(Clone, Copy, Lanewise)]
#[repr(C)]
pub struct Component<S: Real = f32> {
    /// Its share of the distribution.
    pub weight: S,
    /// Its mean.
    pub mean: S,
    /// Its standard deviation.
    pub width: S,
}

/// Corrects the fitted tracks of the mask by the distribution of each target. The correlations stay as they were.
#[inline(always)]
pub fn correct<S: Real>(
    track: &mut Track<S>,
    mixtures: &[[Component<S>; COMPONENTS]; TARGETS],
    mask: S::Mask,
) {
    let (mut corrected, qop, mut scales) = (*track, track.perigee[4], [S::of(1.0); 5]);
    let gain = mode(&mixtures[0], MOMENTUM_WINDOW);
    corrected.perigee[4] = qop * exponential(-gain);
    // The long tail lies toward higher momenta, where q/p is smaller.
    let error = corrected.perigee[4] * (1.0 - exponential(-reach(&mixtures[0], gain)));
    scales[4] = error.abs() * track.covariance[triangle(4, 4)].rsqrt();
    for k in 0..2 {
        let (pull, sigma) =
            (mode(&mixtures[1 + k], ERROR_WINDOW), track.covariance[triangle(2 * k, 2 * k)].sqrt());
        corrected.perigee[2 * k] += pull * sigma.copysign(qop);
        scales[2 * k] = reach(&mixtures[1 + k], pull);
    }
    corrected.perigee[2] = wrapped(corrected.perigee[2], S::of(TAU));
    for i in 0..5 {
        for j in 0..i + 1 {
            corrected.covariance[triangle(i, j)] *= scales[i] * scales[j];
        }
    }
    corrected.radiated = mode(&mixtures[3], RADIATED_WINDOW).max(0.0).min(1.0);
    *track = select(mask & track.chi2.above(-1.0), corrected, *track);
}

/// The peak of a mixture that is blurred by a window. It climbs there from the mean that lies highest.
#[inline(always)]
fn mode<S: Real>(mixture: &[Component<S>; COMPONENTS], window: f32) -> S {
    let (mut heights, mut precisions) = ([S::of(0.0); COMPONENTS], [S::of(0.0); COMPONENTS]);
    for k in 0..COMPONENTS {
        let inverse_width = (square(mixture[k].width) + window * window).rsqrt();
        heights[k] = mixture[k].weight * inverse_width;
        precisions[k] = square(inverse_width);
    }
    let (mut peak, mut highest) = (mixture[0].mean, S::of(0.0));
    for start in 0..COMPONENTS {
        let mut height = S::of(0.0);
        for k in 0..COMPONENTS {
            height +=
                heights[k] * student(square(mixture[start].mean - mixture[k].mean) * precisions[k]);
        }
        peak = select(height.above(highest), mixture[start].mean, peak);
        highest = highest.max(height);
    }
    for _ in 0..2 {
        let (mut sum, mut total) = (S::of(0.0), S::of(1e-30));
        for k in 0..COMPONENTS {
            let offset = mixture[k].mean - peak;
            let pull = heights[k] * precisions[k] * student(square(offset) * precisions[k]);
            sum += pull * offset;
            total += pull;
        }
        peak += sum * total.recip();
    }
    peak
}

/// The half width of the interval around a point that holds 68% of a mixture, by bisection of its logarithm and
/// then by interpolation.
#[inline(always)]
fn reach<S: Real>(mixture: &[Component<S>; COMPONENTS], centre: S) -> S {
    let (mut low, mut high) = (mixture[0].width, S::of(0.0));
    for k in 0..COMPONENTS {
        low = low.min(mixture[k].width);
        high = high.max((mixture[k].mean - centre).abs() + mixture[k].width);
    }
    // These two shares are rough, and a step or two replaces them.
    let (mut below, mut above) = (S::of(0.3), S::of(0.85));
    for _ in 0..4 {
        let (middle, mut inside) = ((low * high).sqrt(), S::of(0.0));
        for k in 0..COMPONENTS {
            let (offset, per_width) = (mixture[k].mean - centre, mixture[k].width.recip());
            inside += mixture[k].weight
                * (up_to((middle - offset) * per_width) + up_to((middle + offset) * per_width));
        }
        let is_short = inside.below(ONE_SIGMA);
        low = select(is_short, middle, low);
        below = select(is_short, inside, below);
        high = select(is_short, high, middle);
        above = select(is_short, above, inside);
    }
    low + (high - low) * (ONE_SIGMA - below) * (above - below).recip()
}

/// The share of a Gaussian between its mean and so many standard deviations from it, with their sign, to 0.001.
#[inline(always)]
fn up_to<S: Real>(pull: S) -> S {
    let squared = square(pull).min(100.0);
    let stretched = pull * (0.8028 + squared * (0.1048 + squared * 0.0242));
    0.5 * stretched * (1.0 + square(stretched)).rsqrt()
}
