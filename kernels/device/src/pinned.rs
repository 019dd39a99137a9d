//! Host memory that a GPU copies from and to directly.
#![allow(unsafe_code, reason = "the driver hands out memory that is not initialised")]

use cudarc::driver::PinnedHostSlice;

use crate::{Gpu, Result};

/// Bytes on the host that the GPU reads and writes directly, while the host goes on.
pub struct Pinned(PinnedHostSlice<u8>);

impl Pinned {
    /// Allocates so many zero bytes, and at least one.
    pub fn new(gpu: &Gpu, bytes: usize) -> Result<Self> {
        // SAFETY: all of it is written below.
        let mut pinned = Self(unsafe { gpu.context.alloc_pinned_with_flags(bytes.max(1), 0) }?);
        pinned.bytes()?.fill(0);
        Ok(pinned)
    }

    /// The contents.
    pub fn bytes(&mut self) -> Result<&mut [u8]> {
        Ok(self.0.as_mut_slice()?)
    }
}
