//! Queues of copies and launches, and the events that order and time them.
#![allow(unsafe_code, reason = "the compiler can check neither a launch nor the driver's memory")]

use std::sync::Arc;

use bytemuck::{Pod, TransparentWrapper};
use cudarc::driver::sys::{CUevent_flags, CUresult};
use cudarc::driver::{
    CudaEvent, CudaSlice, CudaStream, DevicePtr, DeviceRepr, LaunchArgs, LaunchConfig,
    PushKernelArg,
};

use crate::{Error, Kernel, Result};

/// Work that the GPU does in order. A copy from or to [`Pinned`](crate::Pinned) memory returns
/// at once, so that memory must be left alone until the stream has [finished](Self::finish).
pub struct Stream(pub(crate) Arc<CudaStream>);

/// Bytes on the GPU. They are freed in the order of the stream that allocated them.
pub struct Buffer {
    bytes: CudaSlice<u8>,
    address: u64,
}

/// A point in a stream.
pub struct Event(CudaEvent);

/// A kernel, and the arguments that it has been given so far.
pub struct Launch<'a>(LaunchArgs<'a>);

#[derive(TransparentWrapper)]
#[repr(transparent)]
struct ByValue<T>(T);

// SAFETY: plain data means the same on the GPU.
unsafe impl<T: Pod> DeviceRepr for ByValue<T> {}

impl Stream {
    /// Copies bytes to the start of a buffer, which grows if it must.
    pub fn upload(&self, bytes: &[u8], buffer: &mut Buffer) -> Result<()> {
        self.reserve(buffer, bytes.len())?;
        Ok(self.0.memcpy_htod(bytes, &mut buffer.bytes)?)
    }

    /// Fills `bytes` from the start of a buffer that has as many.
    pub fn download(&self, buffer: &Buffer, bytes: &mut [u8]) -> Result<()> {
        Ok(self.0.memcpy_dtoh(&buffer.bytes.slice(..bytes.len()), bytes)?)
    }

    /// Begins a launch.
    pub fn launch<'a>(&'a self, kernel: &'a Kernel) -> Launch<'a> {
        Launch(self.0.launch_builder(&kernel.function))
    }

    /// The point after all the work so far.
    pub fn mark(&self) -> Result<Event> {
        Ok(Event(self.0.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT))?))
    }

    /// Moves an earlier point to after all the work so far.
    pub fn mark_again(&self, event: &Event) -> Result<()> {
        Ok(event.0.record(&self.0)?)
    }

    /// Holds later work back until another stream has reached this point.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        Ok(self.0.wait(&event.0)?)
    }

    /// Waits for all the work so far.
    pub fn finish(&self) -> Result<()> {
        Ok(self.0.synchronize()?)
    }

    /// The seconds that the GPU takes for what `work` queues on this stream.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<f64> {
        let start = self.mark()?;
        work()?;
        self.mark()?.seconds_since(&start)
    }
}

impl Buffer {
    /// The address that a kernel takes as a pointer to the buffer.
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Event {
    /// Waits for both points, and gives the time between them.
    pub fn seconds_since(&self, start: &Self) -> Result<f64> {
        Ok(f64::from(start.0.elapsed_ms(&self.0)?) / 1e3)
    }
}

impl<'a> Launch<'a> {
    /// Adds an argument by value. A pointer is a buffer's [address](Buffer::address).
    pub fn arg<T: Pod>(mut self, value: &'a T) -> Self {
        self.0.arg(ByValue::wrap_ref(value));
        self
    }

    /// Queues the kernel on a one-dimensional grid.
    ///
    /// # Safety
    /// The arguments must be the kernel's, and it must stay within their buffers.
    pub unsafe fn run(mut self, blocks: u32, threads: u32) -> Result<()> {
        let (grid_dim, block_dim) = ((blocks, 1, 1), (threads, 1, 1));
        // SAFETY: the caller's promise.
        unsafe { self.0.launch(LaunchConfig { grid_dim, block_dim, shared_mem_bytes: 0 }) }?;
        Ok(())
    }
}

impl Stream {
    /// Allocates at least so many bytes, with every bit set: a result that is never written cannot pass.
    pub fn allocate(&self, bytes: usize) -> Result<Buffer> {
        // SAFETY: it is filled below.
        let buffer = unsafe { self.0.alloc::<u8>(bytes.max(1)) }.map_err(|error| match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::Run(format!(
                "the GPU has too little free memory for {} MB more: give it less at a time, or free some",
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
