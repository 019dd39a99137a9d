//! The paths for x86-64. Every sum is a wrapping one of 32 bits, which a network cannot overflow.
#![allow(unsafe_code, reason = "the compiler cannot see which instructions the CPU has")]

use std::arch::x86_64::*;

use bytemuck::cast;

use super::InstructionSet;
use super::blocks::{Blocks, LANES, Operations, Path};

/// Sixteen lanes in two registers.
type Pair = [__m256i; 2];

/// The path for these instructions, if this CPU has them.
pub(super) fn detect(set: InstructionSet) -> Option<Path> {
    let has_avx2 = is_x86_feature_detected!("avx2");
    let has_avx_vnni = has_avx2 && is_x86_feature_detected!("avxvnni");
    let has_avx512_vnni =
        is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni");
    match set {
        InstructionSet::Avx512Vnni if has_avx512_vnni => Some(Path {
            codes_per_word: 4,
            // SAFETY: the CPU has the instructions.
            run: |blocks, codes, outputs| unsafe { avx512_vnni(blocks, codes, outputs) },
        }),
        InstructionSet::AvxVnni if has_avx_vnni => Some(Path {
            codes_per_word: 4,
            // SAFETY: the CPU has the instructions.
            run: |blocks, codes, outputs| unsafe { avx_vnni(blocks, codes, outputs) },
        }),
        InstructionSet::Avx2 if has_avx2 => Some(Path {
            codes_per_word: 2,
            // SAFETY: the CPU has the instructions.
            run: |blocks, codes, outputs| unsafe { avx2(blocks, codes, outputs) },
        }),
        _ => None,
    }
}

#[target_feature(enable = "avx512f,avx512vnni")]
fn avx512_vnni(blocks: &Blocks, codes: &[u8], outputs: &mut [f32]) {
    let operations = Operations {
        widen: cast::<_, [i32; LANES / 4]>,
        dot: |sums, codes, weights| _mm512_dpbusd_epi32(sums, _mm512_set1_epi32(codes), weights),
        requantize: |sums, shifts| {
            let positive = _mm512_max_epi32(sums, _mm512_setzero_si512());
            cast(_mm512_cvtusepi32_epi8(_mm512_srav_epi32(positive, shifts)))
        },
    };
    blocks.run::<8, _, _>(operations, codes, outputs);
}

#[target_feature(enable = "avx2,avxvnni")]
fn avx_vnni(blocks: &Blocks, codes: &[u8], outputs: &mut [f32]) {
    let operations = Operations {
        widen: cast::<_, [i32; LANES / 4]>,
        dot: |sums: Pair, codes, weights: Pair| {
            let add =
                |k: usize| _mm256_dpbusd_avx_epi32(sums[k], _mm256_set1_epi32(codes), weights[k]);
            [add(0), add(1)]
        },
        requantize: |sums, shifts| {
            let [low, high] = cast(shift_to_halves(sums, shifts));
            cast::<_, [i32; LANES / 4]>(_mm_packus_epi16(low, high))
        },
    };
    blocks.run::<5, _, _>(operations, codes, outputs);
}

/// AVX2's product of bytes, `vpmaddubsw`, saturates each pair's sum at 16 bits, which
/// 255 · 127 · 2 exceeds. So codes and weights are 16 bits wide here.
#[target_feature(enable = "avx2")]
fn avx2(blocks: &Blocks, codes: &[u8], outputs: &mut [f32]) {
    let operations = Operations {
        widen: |codes| cast::<_, [i32; LANES / 2]>(_mm256_cvtepu8_epi16(cast(codes))),
        dot: |sums: Pair, codes, weights: Pair| {
            let codes = _mm256_set1_epi32(codes);
            let add = |k: usize| _mm256_add_epi32(sums[k], _mm256_madd_epi16(codes, weights[k]));
            [add(0), add(1)]
        },
        requantize: |sums, shifts| {
            let positive = _mm256_max_epi16(shift_to_halves(sums, shifts), _mm256_setzero_si256());
            cast(_mm256_min_epi16(positive, _mm256_set1_epi16(255)))
        },
    };
    blocks.run::<5, _, _>(operations, codes, outputs);
}

/// The shifted sums in order, clamped to 16 bits on their way to 8.
#[inline]
#[target_feature(enable = "avx2")]
fn shift_to_halves(sums: Pair, shifts: Pair) -> __m256i {
    let shifted = |k: usize| _mm256_srav_epi32(sums[k], shifts[k]);
    // Packing interleaves the registers by quarters, and the permutation undoes that.
    _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi32(shifted(0), shifted(1)))
}
