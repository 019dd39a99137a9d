//! Memory on the card, and page-locked memory on the host.

use cudarc::driver::CudaSlice;

/// Bytes on the card. They are freed in the order of the stream that allocated them.
pub struct Buffer {
    pub(crate) bytes: CudaSlice<u8>,
    pub(crate) address: u64,
}

impl Buffer {
    /// What a kernel takes as a pointer to it.
    pub fn address(&self) -> u64 {
        self.address
    }
}
