//! Elementary functions.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use crate::lanes::{Real, select};

/// Stands for no index.
pub const NONE: u32 = 0xffff_ffff;
/// More than any length, variance or score.
pub const LARGE: f32 = 1e30;
/// Residuals follow Student's t with so many degrees of freedom, for the tails of scattering.
const TAILS: f32 = 6.0;
/// What the float `PI` lacks of π.
const PI_REST: f32 = -8.742_278e-8;

/// x².
#[inline(always)]
pub fn square<S: Real>(x: S) -> S {
    x * x
}

/// Which of so many unit intervals from 0 holds x. The outer ones have no end, and the last takes NaN.
#[inline(always)]
pub fn interval<S: Real>(x: S, intervals: S) -> S::Index {
    x.min(intervals - 0.5).max(0.0).to_index()
}

/// Which of so many equal parts of a range holds x. The outer ones have no end.
#[inline(always)]
pub fn part_of<S: Real>(x: S, range: [S; 2], parts: S) -> S::Index {
    interval((x - range[0]) * (range[1] - range[0]).recip() * parts, parts)
}

/// x less the nearest multiple of a period.
#[inline(always)]
pub fn wrapped<S: Real>(x: S, period: S) -> S {
    x - period * (x * period.recip()).round_ties_even()
}

/// What exp(−χ²/2) is to a Gaussian, for residuals with tails.
#[inline(always)]
pub fn student<S: Real>(chi2: S) -> S {
    square(square((1.0 + chi2 * (1.0 / TAILS)).recip()))
}

/// The length of an arc over that of its chord, from the sine of its half angle.
#[inline(always)]
pub fn arc_over_chord<S: Real>(sine: S) -> S {
    let s = sine * sine;
    1.0 + s * (0.166_666_67 + s * (0.075 + s * 0.044_642_86))
}

/// The arcsine by its series, which is good to 0.1 mrad up to 30°.
#[inline(always)]
pub fn arcsine<S: Real>(x: S) -> S {
    x * arc_over_chord(x)
}

/// atan(x) / x, to 2e-4 at 1.
#[inline(always)]
pub fn arctangent_ratio<S: Real>(x: S) -> S {
    let a = x * x;
    (945.0 + a * (735.0 + 64.0 * a)) * (945.0 + a * (1050.0 + 225.0 * a)).recip()
}

/// The azimuth of a point to 2e-4, which is enough to find its bin.
#[inline(always)]
pub fn rough_azimuth<S: Real>(x: S, y: S) -> S {
    let tangent = octant_tangent(x, y);
    unfolded(tangent * arctangent_ratio(tangent), x, y)
}

/// The azimuth of a point, to a float's precision.
#[inline(always)]
pub fn azimuth<S: Real>(x: S, y: S) -> S {
    let tangent = octant_tangent(x, y);
    let of_half = tangent / (1.0 + (1.0 + tangent * tangent).sqrt());
    unfolded(2.0 * of_half * arctangent_ratio(of_half), x, y)
}

/// The tangent of a point's angle to the nearer axis.
#[inline(always)]
fn octant_tangent<S: Real>(x: S, y: S) -> S {
    x.abs().min(y.abs()) * x.abs().max(y.abs()).max(1e-30).recip()
}

/// A point's azimuth, from its angle to the nearer axis.
#[inline(always)]
fn unfolded<S: Real>(angle: S, x: S, y: S) -> S {
    let in_quadrant = select(y.abs().above(x.abs()), FRAC_PI_2 - angle, angle);
    select(x.below(0.0), PI - in_quadrant, in_quadrant).copysign(y)
}

/// The sine and the cosine of an angle within ±3π, by Taylor's series about the nearest multiple of π.
#[inline(always)]
pub fn sin_cos<S: Real>(angle: S) -> [S; 2] {
    let turns = (angle * (2.0 / TAU)).round_ties_even();
    let x = angle - turns * PI - turns * PI_REST;
    let (xx, sign) = (x * x, 1.0 - 2.0 * wrapped(turns, S::of(2.0)).abs());
    let (mut odd, mut even) = (S::of(1.0), S::of(1.0));
    for term in 0..6 {
        let order = (12 - 2 * term) as f32;
        odd = 1.0 - xx * odd * (1.0 / (order * (order + 1.0)));
        even = 1.0 - xx * even * (1.0 / (order * (order - 1.0)));
    }
    [sign * x * odd, sign * even]
}

/// exp(x), to 3e-5 within ±4: the sixteenth power of Padé's approximation.
#[inline(always)]
pub fn exponential<S: Real>(x: S) -> S {
    let (half, even) = (x * (1.0 / 32.0), 1.0 + x * x * (1.0 / 3072.0));
    square(square(square(square((even + half) * (even - half).recip()))))
}

/// The logarithm of |x| to base 2, linear between the powers of two: the bits of a float, read as a number.
#[inline]
pub fn rough_log(x: f32) -> f32 {
    (x.abs().to_bits() as i32 - 0x3f80_0000_i32) as f32 * (1.0 / 8_388_608.0)
}

/// The position of an element of a symmetric matrix in its lower triangle, row by row.
#[inline(always)]
pub fn triangle(i: usize, j: usize) -> usize {
    if i > j { i * (i + 1) / 2 + j } else { j * (j + 1) / 2 + i }
}
