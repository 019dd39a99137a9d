//! A logarithm and an exponential that give the same bits everywhere, which those of the maths
//! libraries do not. The C++ twin is `elementary.cuh`.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// The base-2 logarithm of a positive normal number.
#[inline(always)]
pub(crate) fn log2(x: f32) -> f32 {
    // x = 2^exponent · m with m between √½ and √2, where ln m = 2 atanh s converges at once.
    let exponent = (x.to_bits() as i32 - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m = f32::from_bits((x.to_bits() as i32 - exponent * (1 << 23)) as u32);
    let s = (m - 1.0) * (m + 1.0).recip();
    let series = [0.2, 1.0 / 3.0, 1.0].iter().fold(1.0_f32 / 7.0, |sum, &c| sum.mul_add(s * s, c));
    (s * series).mul_add(2.0 * LOG2_E, exponent as f32)
}

/// 2 to this power, which is held to where the result is a normal number.
#[inline(always)]
pub(crate) fn exp2(x: f32) -> f32 {
    let x = x.clamp(-125.0, 127.0);
    let biased = (x + 127.5) as i32;
    let rest = (x - (biased - 127) as f32) * LN_2;
    let terms = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let series = terms.iter().fold(1.0_f32 / 720.0, |sum, &c| sum.mul_add(rest, c));
    series * f32::from_bits((biased as u32) << 23)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_are_right_to_a_few_roundings_over_all_of_f32() {
        for step in -12_400..12_700 {
            let x = step as f32 / 100.0;
            let power = f64::from(x).exp2();
            assert!((f64::from(exp2(x)) / power - 1.0).abs() < 4e-7, "{x}");
            assert!((log2(power as f32) - x).abs() <= 2e-7 * x.abs().max(1.0), "{x}");
        }
        assert!(exp2(1e9).is_finite() && exp2(-1e9).is_normal());
    }
}
