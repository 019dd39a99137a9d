//! A CUDA stream with the buffers that it works in.

use std::ops::Index;

use gainsmith_device::{Buffer, Gpu, Result, Stream};

/// A stream and its numbered arrays, which grow to the largest batch so far.
pub(crate) struct Workspace {
    pub stream: Stream,
    arrays: Vec<Buffer>,
}

impl Workspace {
    pub fn new(gpu: &Gpu, arrays: usize) -> Result<Self> {
        let stream = gpu.stream()?;
        let arrays = (0..arrays).map(|_| stream.allocate(0)).collect::<Result<_>>()?;
        Ok(Self { stream, arrays })
    }

    /// Makes room in an array, and returns its address. One that is too small is replaced, and loses its contents.
    pub fn reserve(&mut self, array: usize, bytes: usize) -> Result<u64> {
        self.stream.reserve(&mut self.arrays[array], bytes).map(|()| self[array].address())
    }

    pub fn upload(&mut self, array: usize, bytes: &[u8]) -> Result<()> {
        self.stream.upload(bytes, &mut self.arrays[array])
    }

    pub fn download(&self, array: usize, bytes: &mut [u8]) -> Result<()> {
        self.stream.download(&self[array], bytes)
    }
}

impl Index<usize> for Workspace {
    type Output = Buffer;

    fn index(&self, array: usize) -> &Buffer {
        &self.arrays[array]
    }
}
