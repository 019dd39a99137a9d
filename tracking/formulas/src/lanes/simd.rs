//! The widest lanes that this CPU has: sixteen with AVX-512, eight with AVX2, and else one.
#![allow(
    unsafe_code,
    reason = "a constant has no operand from which to take the proof of its instruction set"
)]

use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, Div, Mul, MulAssign, Neg, Not, Sub,
    SubAssign,
};

use fearless_simd::prelude::*;

use super::scalar::{methods, next_word};
use super::{Index, Lanes, Lanewise, MAX_LANES, Mask, Operations, Real};

/// Work that can be done in any number of lanes.
pub trait Job {
    /// What the work gives.
    type Output;

    /// Does the work. It and all generic code that it calls must be `#[inline(always)]`, or they lose the instruction set.
    fn run<S: Real>(self) -> Self::Output;
}

/// Runs a job in the widest lanes that this CPU has.
pub fn in_lanes<J: Job>(job: J) -> J::Output {
    #[cfg(target_arch = "x86_64")]
    {
        let level = fearless_simd::Level::new();
        if level.as_avx512().is_some() {
            return run_with::<fearless_simd::x86::Avx512, J>(job);
        }
        if level.as_avx2().is_some() {
            return run_with::<fearless_simd::x86::Avx2, J>(job);
        }
    }
    job.run::<f32>()
}

fn run_with<I: InstructionSet, J: Job>(job: J) -> J::Output {
    I::proof().vectorize(
        #[inline(always)]
        || job.run::<Floats<I>>(),
    )
}

/// The types that use it are private, and only [`in_lanes`] names them, after it has asked the CPU.
trait InstructionSet: Simd {
    fn proof() -> Self;
}

macro_rules! instruction_sets {
    ($($name:ident),*) => {$(
        #[cfg(target_arch = "x86_64")]
        impl InstructionSet for fearless_simd::x86::$name {
            #[inline(always)]
            fn proof() -> Self {
                // SAFETY: see the trait.
                unsafe { Self::assume_supported() }
            }
        }
    )*};
}
instruction_sets!(Avx2, Avx512);

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Floats<I: Simd>(I::f32s);

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Integers<I: Simd>(I::u32s);

#[derive(Clone, Copy)]
struct Bools<I: Simd>(I::mask32s);

/// Implements operators between two of a type, and between it and a plain number.
macro_rules! operators {
    ($type:ident, $number:ty: $($trait:ident $method:ident $($assign:ident $assigning:ident)?),*) => {$(
        impl<I: InstructionSet> $trait for $type<I> {
            type Output = Self;
            methods!(fn $method(self, other: Self) -> Self = Self(self.0.$method(other.0)););
        }

        impl<I: InstructionSet> $trait<$number> for $type<I> {
            type Output = Self;
            methods!(fn $method(self, other: $number) -> Self = self.$method(Self::of(other)););
        }

        impl<I: InstructionSet> $trait<$type<I>> for $number {
            type Output = $type<I>;
            methods!(fn $method(self, other: $type<I>) -> $type<I> = $type::of(self).$method(other););
        }

        $(impl<I: InstructionSet, Other> $assign<Other> for $type<I> where Self: $trait<Other, Output = Self> {
            methods!(fn $assigning(&mut self, other: Other) -> () = *self = (*self).$method(other););
        })?
    )*};
}
operators!(Floats, f32: Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign, Div div);
operators!(Integers, u32: Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign, BitAnd bitand);
operators!(Bools, bool: BitAnd bitand BitAndAssign bitand_assign, BitOr bitor BitOrAssign bitor_assign);

macro_rules! numbers {
    ($type:ident, $number:ty) => {
        impl<I: InstructionSet> Lanewise for $type<I> {
            type Real = Floats<I>;
            type One = $number;
            const WORDS: usize = 1;

            methods! {
                fn select(mask: Bools<I>, a: &Self, b: &Self) -> Self = Self(mask.0.select(a.0, b.0));
                fn from_words(words: &mut &[Floats<I>]) -> Self = Self(next_word(words).0.bitcast());
                fn lane(&self, lane: usize) -> $number = self.0.as_slice()[lane % I::f32s::LEN];
            }
        }

        numbers!($type, Self, other => other.0);
        numbers!($type, $number, other => Self::of(other).0);
    };
    ($type:ident, $operand:ty, $other:ident => $lanes:expr) => {
        impl<I: InstructionSet> Operations<$operand, Bools<I>> for $type<I> {
            methods! {
                fn below(self, $other: $operand) -> Bools<I> = Bools(self.0.simd_lt($lanes));
                fn above(self, $other: $operand) -> Bools<I> = Bools(self.0.simd_gt($lanes));
                fn equals(self, $other: $operand) -> Bools<I> = Bools(self.0.simd_eq($lanes));
                fn min(self, $other: $operand) -> Self = Self(self.0.min($lanes));
                fn max(self, $other: $operand) -> Self = Self(self.0.max($lanes));
            }
        }
    };
}
numbers!(Floats, f32);
numbers!(Integers, u32);

impl<I: InstructionSet> Neg for Floats<I> {
    type Output = Self;
    methods!(fn neg(self) -> Self = Self(-self.0););
}

impl<I: InstructionSet> Not for Bools<I> {
    type Output = Self;
    methods!(fn not(self) -> Self = Self(!self.0););
}

impl<I: InstructionSet> Lanes for Floats<I> {
    type Mask = Bools<I>;
    type Index = Integers<I>;
    const LANES: usize = I::f32s::LEN;

    methods!(fn of(value: f32) -> Self = Self(I::f32s::splat(I::proof(), value)););

    /// It loads four words of each row at a time and transposes them, which is several times as fast as the
    /// instruction that gathers one.
    #[inline(always)]
    fn gather_words(table: &[f32], rows: Integers<I>, words: &mut [Self]) {
        let width = words.len();
        let rows = rows.min((table.len() / width - 1) as u32);
        let mut starts = [table; MAX_LANES];
        for lane in 0..Self::LANES {
            // SAFETY: the row has just been limited to the table's last.
            starts[lane] = unsafe {
                table.get_unchecked(rows.lane(lane) as usize * width..).get_unchecked(..width)
            };
        }
        for first in (0..width / 4).map(|group| 4 * group) {
            let mut quads = [[0.0; 4]; MAX_LANES];
            for lane in 0..Self::LANES {
                quads[lane].copy_from_slice(&starts[lane][first..first + 4]);
            }
            let flat = quads.as_flattened();
            let (ab_even, ab_odd) =
                Self::load(flat).0.deinterleave(Self::load(&flat[Self::LANES..]).0);
            let (cd_even, cd_odd) = Self::load(&flat[2 * Self::LANES..])
                .0
                .deinterleave(Self::load(&flat[3 * Self::LANES..]).0);
            (words[first].0, words[first + 2].0) = ab_even.deinterleave(cd_even);
            (words[first + 1].0, words[first + 3].0) = ab_odd.deinterleave(cd_odd);
        }
        for word in width / 4 * 4..width {
            let mut column = [0.0; MAX_LANES];
            for lane in 0..Self::LANES {
                column[lane] = starts[lane][word];
            }
            words[word] = Self::load(&column);
        }
    }
}

impl<I: InstructionSet> Real for Floats<I> {
    methods! {
        fn load(values: &[f32]) -> Self = Self(I::f32s::from_slice(I::proof(), &values[..Self::LANES]));
        fn sqrt(self) -> Self = Self(self.0.sqrt());
        fn abs(self) -> Self = Self(self.0.abs());
        fn copysign(self, sign: Self) -> Self = Self(self.0.copysign(sign.0));
        fn round_ties_even(self) -> Self = Self(self.0.round_ties_even());
        fn largest(self) -> f32 = self.0.reduce_max();
        fn to_index(self) -> Integers<I> = Integers(self.0.to_int::<I::i32s>().bitcast());
        fn to_bits(self) -> Integers<I> = Integers(self.0.bitcast());
        fn from_bits(bits: Integers<I>) -> Self = Self(bits.0.bitcast());
    }
}

impl<I: InstructionSet> Index<Floats<I>> for Integers<I> {
    methods! {
        fn of(value: u32) -> Self = Self(I::u32s::splat(I::proof(), value));
        fn lanes() -> Self = Self(I::u32s::from_fn(I::proof(), |lane| lane as u32));
        fn to_real(self) -> Floats<I> = Floats(self.0.bitcast::<I::i32s>().to_float());
    }

    /// It is the exponent of that bit as a float.
    #[inline(always)]
    fn lowest_bit(self) -> Self {
        Self((self - (self & (self - 1))).to_real().to_bits().0 >> 23) - 127
    }

    #[inline(always)]
    fn compress(self, mask: Bools<I>, out: &mut [u32]) -> usize {
        self.0.compress(mask.0).store_slice(&mut out[..I::f32s::LEN]);
        mask.bits().count_ones() as usize
    }
}

impl<I: InstructionSet> Mask<Integers<I>> for Bools<I> {
    methods! {
        fn of(value: bool) -> Self = Self(I::mask32s::splat(I::proof(), value));
        fn any(self) -> bool = self.0.any_true();
        fn to_index(self) -> Integers<I> = Lanewise::select(self, &Integers::of(1), &Integers::of(0));
        fn bits(self) -> u32 = self.0.to_bitmask() as u32;
    }
}
