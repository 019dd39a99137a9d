//! The numbers and the containers on which the formulas stand. `kernels/cuda/primitives.cuh` has them for one lane.

mod containers;
mod device;
mod scalar;
mod simd;

use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, Div, Mul, MulAssign, Neg, Not, Sub,
    SubAssign,
};

use bytemuck::Pod;
pub use gainsmith_derive::Lanewise;

pub use self::containers::{Column, List, Trail};
pub use self::device::{Buffer, Device};
pub use self::simd::{Job, in_lanes};

/// The most lanes of any [`Real`].
pub const MAX_LANES: usize = 16;
/// The most 32-bit words of a record that is gathered or splat.
const MAX_WORDS: usize = 32;
/// The rows of a table that a loop loads before it looks at any. A GPU's thread takes several, so that it waits once.
pub const LOADS_AT_ONCE: usize = 1;

/// A number or a record that has a value in each lane.
pub trait Lanewise: Copy + Send {
    /// The numbers that it is made of.
    type Real: Lanes;
    /// The value of one lane.
    type One: Pod;
    /// The 32-bit words of that value.
    const WORDS: usize;

    /// See [`select`].
    fn select(mask: MaskOf<Self>, a: &Self, b: &Self) -> Self;
    /// Takes its words off the front of a list.
    fn from_words(words: &mut &[Self::Real]) -> Self;
    /// Its value in one lane.
    fn lane(&self, lane: usize) -> Self::One;
}

type MaskOf<T> = <<T as Lanewise>::Real as Lanes>::Mask;
type IndexOf<T> = <<T as Lanewise>::Real as Lanes>::Index;

/// The operations between lanes, and between lanes and a plain number.
pub trait Operations<Other, Mask>:
    Sized
    + Add<Other, Output = Self>
    + Sub<Other, Output = Self>
    + Mul<Other, Output = Self>
    + AddAssign<Other>
    + SubAssign<Other>
    + MulAssign<Other>
{
    /// The operator `<`.
    fn below(self, other: Other) -> Mask;
    /// The operator `>`.
    fn above(self, other: Other) -> Mask;
    /// The operator `==`.
    fn equals(self, other: Other) -> Mask;
    /// The lesser of the two, or `other` if `self` is NaN.
    fn min(self, other: Other) -> Self;
    /// The greater of the two, or `other` if `self` is NaN.
    fn max(self, other: Other) -> Self;
}

/// Lets a bound on `f32` follow from a bound on `Self`, so that generic code can write `0.5 * x`.
pub trait Literal {
    /// Always `f32`.
    type Is;
}

impl<T> Literal for T {
    type Is = f32;
}

/// Restates [`Literal::Is`], since one bound cannot both fix an associated type and constrain it.
pub trait IsF32: Literal<Is = f32> {}

impl<T> IsF32 for T {}

/// What a [`Real`] has beside its arithmetic.
pub trait Lanes: Copy {
    /// A `bool` in each lane.
    type Mask: Mask<Self::Index>;
    /// A `u32` in each lane.
    type Index: Index<Self>;
    /// The number of lanes.
    const LANES: usize;

    /// The same number in each lane.
    fn of(value: f32) -> Self;
    /// Fills `words` from the row of `table` that each lane names. A row is as long as `words`.
    fn gather_words(table: &[f32], rows: Self::Index, words: &mut [Self]);
}

/// An `f32` in each lane. Every operation is rounded exactly, so no result depends on the number of lanes.
pub trait Real:
    Lanes
    + Lanewise<Real = Self, One = f32>
    + Operations<Self, Self::Mask>
    + Operations<f32, Self::Mask>
    + Div<Output = Self>
    + Div<f32, Output = Self>
    + Neg<Output = Self>
    + IsF32
    + Literal<Is: Add<Self, Output = Self> + Sub<Self, Output = Self> + Mul<Self, Output = Self>>
    + Literal<Is: Add<Output = f32> + Sub<Output = f32> + Mul<Output = f32>>
{
    /// The first [`Self::LANES`] of these numbers.
    fn load(values: &[f32]) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The magnitude of `self` with the sign of `sign`.
    fn copysign(self, sign: Self) -> Self;
    /// The nearest whole number.
    fn round_ties_even(self) -> Self;
    /// The largest of its lanes.
    fn largest(self) -> f32;
    /// The whole part of a number from 0 to 2³¹.
    fn to_index(self) -> Self::Index;
    /// Its bits.
    fn to_bits(self) -> Self::Index;
    /// The number that has these bits.
    fn from_bits(bits: Self::Index) -> Self;

    /// The reciprocal.
    #[inline(always)]
    fn recip(self) -> Self {
        Self::of(1.0) / self
    }

    /// The reciprocal of the square root.
    #[inline(always)]
    fn rsqrt(self) -> Self {
        self.sqrt().recip()
    }

    /// The natural logarithm of a positive number, to 3e-7.
    #[inline(always)]
    fn ln(self) -> Self {
        // It is a power of two, times a mantissa from √½ to √2.
        let exponent =
            (self.to_bits() + (0x3f80_0000 - 0x3f35_04f3)) & Self::Index::of(0x7f80_0000);
        let mantissa = Self::from_bits(self.to_bits() + 0x3f80_0000 - exponent);
        let s = (mantissa - 1.0) / (mantissa + 1.0);
        let ss = s * s;
        let series = s * (2.0 + ss * (0.666_666_7 + ss * (0.4 + ss * 0.292)));
        (exponent.to_real() / 8_388_608.0 - 127.0) * std::f32::consts::LN_2 + series
    }
}

/// A `u32` in each lane.
pub trait Index<S: Lanes>:
    Lanewise<Real = S, One = u32>
    + Operations<Self, S::Mask>
    + Operations<u32, S::Mask>
    + BitAnd<Output = Self>
{
    /// The same number in each lane.
    fn of(value: u32) -> Self;
    /// The number of each lane.
    fn lanes() -> Self;
    /// Converts a number below 2³¹.
    fn to_real(self) -> S;
    /// The position of the lowest bit that is set, in a number between 0 and 2³¹.
    fn lowest_bit(self) -> Self;
    /// Writes the lanes of a mask to the front of `out`, which needs room for all lanes. Returns their number.
    fn compress(self, mask: S::Mask, out: &mut [u32]) -> usize;
}

/// A `bool` in each lane.
pub trait Mask<Index>:
    Copy
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + Not<Output = Self>
    + BitAndAssign
    + BitOrAssign
{
    /// The same in each lane.
    fn of(value: bool) -> Self;
    /// Whether it holds in any lane.
    fn any(self) -> bool;
    /// 1 in each lane where it holds, and else 0.
    fn to_index(self) -> Index;
    /// A bit for each lane, from the lowest up.
    fn bits(self) -> u32;
}

/// The threads of a GPU that work on one track. All run the same code, and split some loops between them.
pub trait Team {
    /// The number of threads.
    fn size(&self) -> u32;
    /// The number of this thread among them.
    fn rank(&self) -> u32;
    /// The value that the thread of this rank has. Every thread must call it.
    fn share<T>(&self, value: T, rank: u32) -> T;
}

/// A team of one, as on a CPU.
pub struct Solo;

impl Team for Solo {
    #[inline(always)]
    fn size(&self) -> u32 {
        1
    }

    #[inline(always)]
    fn rank(&self) -> u32 {
        0
    }

    #[inline(always)]
    fn share<T>(&self, value: T, _: u32) -> T {
        value
    }
}

/// `a` in the lanes of the mask, and `b` in the others.
#[inline(always)]
pub fn select<T: Lanewise>(mask: MaskOf<T>, a: T, b: T) -> T {
    T::select(mask, &a, &b)
}

/// The row of a table that each lane names. If any lane is in use, those that are not may name anything.
#[inline(always)]
pub fn gather<T: Lanewise>(table: &[T::One], rows: IndexOf<T>) -> T {
    let mut words = [T::Real::of(0.0); MAX_WORDS];
    T::Real::gather_words(bytemuck::cast_slice(table), rows, &mut words[..T::WORDS]);
    T::from_words(&mut &words[..])
}

/// The same record in each lane.
#[inline(always)]
pub fn splat<T: Lanewise>(one: &T::One) -> T {
    let mut words = [T::Real::of(0.0); MAX_WORDS];
    for (word, &value) in words.iter_mut().zip(bytemuck::cast_slice(std::slice::from_ref(one))) {
        *word = T::Real::of(value);
    }
    T::from_words(&mut &words[..])
}

impl<T: Lanewise, const N: usize> Lanewise for [T; N] {
    type Real = T::Real;
    type One = [T::One; N];
    const WORDS: usize = N * T::WORDS;

    #[inline(always)]
    fn select(mask: MaskOf<T>, a: &Self, b: &Self) -> Self {
        let mut selected = *a;
        for k in 0..N {
            selected[k] = T::select(mask, &a[k], &b[k]);
        }
        selected
    }

    #[inline(always)]
    fn from_words(words: &mut &[T::Real]) -> Self {
        let mut array = [T::from_words(words); N];
        for k in 1..N {
            array[k] = T::from_words(words);
        }
        array
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Self::One {
        std::array::from_fn(|k| self[k].lane(lane))
    }
}
