//! Elementary functions that give the same bits everywhere, which those of the maths libraries do not. Each is right
//! to a few roundings. The C++ twins are in `export/templates/graph/math.cuh`.

use std::f32::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG2_E, PI};

/// A sum with this is rounded to a whole number, which its lowest bits then hold.
const ROUNDER: f32 = 12_582_912.0;

// Polynomials, from the highest power down.
pub const EXP: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
pub const ATANH: [f32; 5] = [2.0 / 9.0, 2.0 / 7.0, 0.4, 2.0 / 3.0, 2.0];
pub const TANH_ABOVE: [f32; 7] = [
    -2.760_768_4e-16,
    2.000_188e-13,
    -8.604_672e-11,
    5.122_297_3e-8,
    1.485_722_35e-5,
    6.372_619_5e-4,
    4.893_524_6e-3,
];
pub const TANH_BELOW: [f32; 4] = [1.198_258_4e-6, 1.185_347_1e-4, 2.268_434_7e-3, 4.893_525e-3];
pub const ERF_ABOVE: [f32; 7] = [
    2.726_142_3e-10,
    -2.770_681_5e-8,
    2.101_024e-6,
    5.692_506_4e-5,
    7.349_906_3e-4,
    2.954_6e-3,
    1.609_603_3e-2,
];
pub const ERF_BELOW: [f32; 5] =
    [1.456_607_2e-5, 2.133_740_6e-4, 1.682_827e-3, 7.373_329e-3, 1.426_473_9e-2];
pub const SIN: [f32; 6] =
    [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
/// Abramowitz and Stegun's 4.4.49.
pub const ATAN: [f32; 9] = [
    0.002_866_225_7,
    -0.016_165_737,
    0.042_909_615,
    -0.075_289_64,
    0.106_562_64,
    -0.142_089,
    0.199_935_51,
    -0.333_331_46,
    1.0,
];

/// Each polynomial under the name that the header's template has for it.
pub const POLYNOMIALS: [(&str, &[f32]); 8] = [
    ("exp", &EXP),
    ("atanh", &ATANH),
    ("tanh_above", &TANH_ABOVE),
    ("tanh_below", &TANH_BELOW),
    ("erf_above", &ERF_ABOVE),
    ("erf_below", &ERF_BELOW),
    ("sin", &SIN),
    ("atan", &ATAN),
];

#[inline(always)]
pub fn least(a: f32, b: f32) -> f32 {
    if a < b || a.is_nan() { a } else { b }
}

#[inline(always)]
pub fn greatest(a: f32, b: f32) -> f32 {
    if a > b || a.is_nan() { a } else { b }
}

#[inline(always)]
fn clamp(x: f32, low: f32, high: f32) -> f32 {
    least(greatest(x, low), high)
}

#[inline(always)]
fn multiply(a: f32, b: f32) -> f32 {
    a.mul_add(b, 0.0)
}

#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[0];
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// x·p(x²)/q(x²)
#[inline(always)]
fn odd_ratio<const P: usize, const Q: usize>(x: f32, above: [f32; P], below: [f32; Q]) -> f32 {
    let square = multiply(x, x);
    multiply(multiply(x, polynomial(square, above)), polynomial(square, below).recip())
}

/// It stops falling at the smallest normal number.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let x = clamp(x, -87.0, 89.0);
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let power = rounded - ROUNDER;
    // What a float lacks of ln 2 is taken off last.
    let rest = power.mul_add(1.904_654_2e-9, power.mul_add(-LN_2, x));
    multiply(polynomial(rest, EXP), f32::from_bits(rounded.to_bits().wrapping_add(127) << 23))
}

#[inline(always)]
pub fn log(x: f32) -> f32 {
    // x = 2^exponent·m with m between √½ and √2, where ln m = 2 atanh s converges at once.
    let is_tiny = x <= f32::MIN_POSITIVE;
    let bits = if is_tiny { multiply(x, 16_777_216.0) } else { x }.to_bits() & 0x7fff_ffff;
    let exponent = (bits as i32 - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m = f32::from_bits(bits.wrapping_sub((exponent as u32) << 23));
    let s = multiply(m - 1.0, (m + 1.0).recip());
    let exponent = (exponent - if is_tiny { 24 } else { 0 }) as f32;
    let value = exponent.mul_add(LN_2, multiply(s, polynomial(multiply(s, s), ATANH)));
    match x {
        _ if x <= 0.0 => {
            if x == 0.0 {
                f32::NEG_INFINITY
            } else {
                f32::NAN
            }
        }
        _ if x <= f32::MAX => value,
        _ => x,
    }
}

#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    (exp(least(multiply(x, -1.0), 80.0)) + 1.0).recip()
}

#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    odd_ratio(clamp(x, -7.9, 7.9), TANH_ABOVE, TANH_BELOW)
}

#[inline(always)]
pub fn erf(x: f32) -> f32 {
    odd_ratio(clamp(x, -4.0, 4.0), ERF_ABOVE, ERF_BELOW)
}

/// sin(x + `turn`·π)
#[inline(always)]
fn turned_sine(x: f32, turn: f32) -> f32 {
    let rounded = x.mul_add(FRAC_1_PI, turn) + ROUNDER;
    let halves = (rounded - ROUNDER) - turn;
    let rest = halves.mul_add(8.742_278e-8, halves.mul_add(-PI, x));
    let sine = multiply(rest, polynomial(multiply(rest, rest), SIN));
    f32::from_bits(sine.to_bits() ^ rounded.to_bits() << 31)
}

#[inline(always)]
pub fn sin(x: f32) -> f32 {
    turned_sine(x, 0.0)
}

#[inline(always)]
pub fn cos(x: f32) -> f32 {
    turned_sine(x, 0.5)
}

#[inline(always)]
pub fn atan(x: f32) -> f32 {
    let size = least(x.abs(), 1e30);
    let small = if size <= 1.0 { size } else { size.recip() };
    let angle = multiply(small, polynomial(multiply(small, small), ATAN));
    let angle = if size <= 1.0 { angle } else { FRAC_PI_2 - angle };
    f32::from_bits(angle.to_bits() ^ x.to_bits() & 1 << 31)
}

#[cfg(test)]
mod tests {
    use crate::Function::{self, *};

    fn both(function: Function, x: f32) -> [f64; 2] {
        [function.exact([&[x; _]; 3])[0].into(), function.reference([x.into(); 3])]
    }

    #[test]
    fn each_is_right_to_a_few_roundings() {
        let sizes = (-4400..190).map(|step| 10_f32.powf(step as f32 / 100.0));
        for x in sizes.flat_map(|size| [size, -size]) {
            for function in [Exp, Log, Sigmoid, Tanh, Erf, Sin, Cos, Atan] {
                let [exact, right] = both(function, x);
                let floor =
                    if matches!(function, Sin | Cos) && x.abs() > 1.0 { 2e-7 } else { 1e-34 };
                let is_close = (exact - right).abs() < 6e-7 * right.abs() + floor;
                assert!(
                    is_close || exact.is_nan() && right.is_nan(),
                    "{function:?}({x}): {exact}, {right}"
                );
            }
        }
    }

    #[test]
    fn what_is_not_finite_stays_so() {
        for function in [Relu, Exp, Log, Sigmoid, Tanh, Erf, Sin, Cos, Atan] {
            assert!(both(function, f32::NAN)[0].is_nan(), "{function:?}");
        }
        for (function, x) in [(Exp, 100.0), (Log, 0.0), (Log, f32::INFINITY)] {
            let [exact, right] = both(function, x);
            assert_eq!(exact as f32, right as f32, "{function:?}({x})");
        }
    }
}
