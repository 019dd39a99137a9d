//! The path for any CPU. `wide` maps its vectors to SSE2, NEON or plain integers.

use std::array::from_fn;

use bytemuck::cast;
use wide::{i16x8, i32x4};

use super::blocks::{Blocks, LANES, Operations, Path};
use crate::requantize;

pub(super) const PATH: Path = Path { codes_per_word: 2, run };

type Sums = [i32x4; LANES / 4];

fn run(blocks: &Blocks, codes: &[u8], outputs: &mut [f32]) {
    let widen = |codes: [u8; LANES]| cast::<_, [i32; LANES / 2]>(codes.map(i16::from));
    let operations = Operations {
        widen,
        dot: |sums: Sums, codes, weights: Sums| {
            let codes: i16x8 = cast(i32x4::splat(codes));
            let add = |k: usize| sums[k] + codes.dot(cast(weights[k]));
            [add(0), add(1), add(2), add(3)]
        },
        requantize: |sums, shifts| {
            let [sums, shifts]: [[i32; LANES]; 2] = cast([sums, shifts]);
            widen(from_fn(|lane| requantize(sums[lane], shifts[lane] as u8)))
        },
    };
    blocks.run::<2, _, _>(operations, codes, outputs);
}
