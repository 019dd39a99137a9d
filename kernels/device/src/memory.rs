//! Memory on the card, and page-locked memory on the host.
#![allow(unsafe_code, reason = "the driver hands out memory that is not initialised")]

use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaSlice, DevicePtr, PinnedHostSlice};

use crate::{Error, Gpu, Result, Stream};

/// Bytes on the card. They are freed in the order of the stream that allocated them.
pub struct Buffer {
    pub(crate) bytes: CudaSlice<u8>,
    address: u64,
}

impl Buffer {
    /// What a kernel takes as a pointer to it.
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Stream {
    /// At least so many bytes, with every bit set: a result that is never written cannot pass.
    pub fn allocate(&self, bytes: usize) -> Result<Buffer> {
        // SAFETY: it is filled below.
        let buffer = unsafe { self.0.alloc::<u8>(bytes.max(1)) }.map_err(|error| match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::Run(format!(
                "the card has too little free memory for {} MB more: give it less at a time, or free some",
                bytes.div_ceil(1_000_000)
            )),
            _ => error.into(),
        })?;
        let (address, stream) = (buffer.device_ptr(&self.0).0, self.0.cu_stream());
        // SAFETY: these are the buffer's address and size.
        unsafe { cudarc::driver::result::memset_d8_async(address, 0xff, buffer.len(), stream) }?;
        Ok(Buffer { bytes: buffer, address })
    }

    /// Replaces a buffer that has fewer than so many bytes, and with it its contents.
    pub fn reserve(&self, buffer: &mut Buffer, bytes: usize) -> Result<()> {
        if buffer.bytes.len() < bytes {
            *buffer = self.allocate(bytes)?;
        }
        Ok(())
    }

    /// A new buffer with a copy of these bytes, which any stream may read at once.
    pub fn copy_of(&self, bytes: &[u8]) -> Result<Buffer> {
        let mut buffer = self.allocate(bytes.len())?;
        self.upload(bytes, &mut buffer)?;
        self.finish().map(|()| buffer)
    }
}

/// Bytes on the host that the card reads and writes by itself, while the host goes on.
pub struct Pinned(PinnedHostSlice<u8>);

impl Pinned {
    /// So many zeros, and at least one.
    pub fn new(gpu: &Gpu, bytes: usize) -> Result<Self> {
        // SAFETY: all of it is written below.
        let mut pinned = Self(unsafe { gpu.context.alloc_pinned_with_flags(bytes.max(1), 0) }?);
        pinned.bytes()?.fill(0);
        Ok(pinned)
    }

    /// Its contents.
    pub fn bytes(&mut self) -> Result<&mut [u8]> {
        Ok(self.0.as_mut_slice()?)
    }
}
