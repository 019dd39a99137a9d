//! The lists that a formula may keep.

use super::{IndexOf, Lanes, Lanewise, Mask, MaskOf, Operations, select};

/// A list of at most `N` values of one lane.
pub type List<T, const N: usize> = arrayvec::ArrayVec<T, N>;

/// An array for each lane, of which nothing is read before it is written. C++ has room for `N` elements.
pub struct Column<T, const N: usize>(Vec<T>);

/// The hits of each lane's track. It has no limit: on a device it is part of a buffer that the host enlarges.
pub type Trail<S> = Column<<S as Lanes>::Index, 0>;

impl<T, const N: usize> Default for Column<T, N> {
    fn default() -> Self {
        Self(Vec::with_capacity(N))
    }
}

impl<T: Lanewise, const N: usize> Column<T, N> {
    /// The element at the same position in every lane.
    #[inline(always)]
    pub fn at(&self, position: u32) -> T {
        self.0[position as usize]
    }

    /// Writes the element at the same position in each lane of the mask.
    #[inline(always)]
    pub fn put(&mut self, mask: MaskOf<T>, position: u32, value: T) {
        match self.0.get_mut(position as usize) {
            Some(element) => *element = select(mask, value, *element),
            None => self.0.resize(position as usize + 1, value),
        }
    }

    /// The element at each lane's own position, for a mask that has a lane.
    #[inline(always)]
    pub fn get(&self, mut mask: MaskOf<T>, positions: IndexOf<T>) -> T {
        let mut value = self.at(take_first::<T>(&mut mask, positions).0);
        while mask.any() {
            let (position, lanes) = take_first::<T>(&mut mask, positions);
            value = select(lanes, self.at(position), value);
        }
        value
    }

    /// Writes the element at each lane's own position, in the lanes of the mask.
    #[inline(always)]
    pub fn set(&mut self, mut mask: MaskOf<T>, positions: IndexOf<T>, value: T) {
        while mask.any() {
            let (position, lanes) = take_first::<T>(&mut mask, positions);
            self.put(lanes, position, value);
        }
    }
}

/// The position of a mask's first lane, and all its lanes that have that position. It takes them out of the mask.
#[inline(always)]
fn take_first<T: Lanewise>(mask: &mut MaskOf<T>, positions: IndexOf<T>) -> (u32, MaskOf<T>) {
    let position = positions.lane(mask.bits().trailing_zeros() as usize);
    let lanes = *mask & positions.equals(position);
    *mask &= !lanes;
    (position, lanes)
}
