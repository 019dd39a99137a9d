//! One lane: `f32`, `u32` and `bool`.

use super::{Index, Lanes, Lanewise, Mask, Operations, Real};

macro_rules! one_lane {
    ($type:ty) => {
        impl Lanewise for $type {
            type Real = f32;
            type One = Self;
            const WORDS: usize = 1;

            methods! {
                fn select(mask: bool, a: &Self, b: &Self) -> Self = if mask { *a } else { *b };
                fn from_words(words: &mut &[f32]) -> Self = bytemuck::cast(next_word(words));
                fn lane(&self, _lane: usize) -> Self = *self;
            }
        }

        impl Operations<Self, bool> for $type {
            methods! {
                fn below(self, other: Self) -> bool = self < other;
                fn above(self, other: Self) -> bool = self > other;
                fn equals(self, other: Self) -> bool = self == other;
                fn min(self, other: Self) -> Self = if self < other { self } else { other };
                fn max(self, other: Self) -> Self = if self > other { self } else { other };
            }
        }
    };
}

/// Defines methods of one expression each, which are always inlined.
macro_rules! methods {
    ($(fn $name:ident $parameters:tt -> $output:ty = $body:expr;)*) => {
        $(#[inline(always)] fn $name $parameters -> $output { $body })*
    };
}
pub(super) use methods;

one_lane!(f32);
one_lane!(u32);

#[inline(always)]
pub(super) fn next_word<S: Copy>(words: &mut &[S]) -> S {
    let first = words[0];
    *words = &words[1..];
    first
}

impl Lanes for f32 {
    type Mask = bool;
    type Index = u32;
    const LANES: usize = 1;

    methods!(fn of(value: f32) -> Self = value;);

    #[inline(always)]
    fn gather_words(table: &[f32], row: u32, words: &mut [Self]) {
        words.copy_from_slice(&table[row as usize * words.len()..][..words.len()]);
    }
}

impl Real for f32 {
    methods! {
        fn load(values: &[f32]) -> Self = values[0];
        fn sqrt(self) -> Self = f32::sqrt(self);
        fn abs(self) -> Self = f32::abs(self);
        fn copysign(self, sign: Self) -> Self = f32::copysign(self, sign);
        fn round_ties_even(self) -> Self = f32::round_ties_even(self);
        fn largest(self) -> f32 = self;
        fn to_index(self) -> u32 = self as i32 as u32;
        fn to_bits(self) -> u32 = f32::to_bits(self);
        fn from_bits(bits: u32) -> Self = f32::from_bits(bits);
    }
}

impl Index<f32> for u32 {
    methods! {
        fn of(value: u32) -> Self = value;
        fn lanes() -> Self = 0;
        fn to_real(self) -> f32 = self as i32 as f32;
        fn lowest_bit(self) -> Self = self.trailing_zeros();
    }

    #[inline(always)]
    fn compress(self, mask: bool, out: &mut [u32]) -> usize {
        out[0] = self;
        mask.into()
    }
}

impl Mask<u32> for bool {
    methods! {
        fn of(value: bool) -> Self = value;
        fn any(self) -> bool = self;
        fn to_index(self) -> u32 = self.into();
        fn bits(self) -> u32 = self.into();
    }
}
