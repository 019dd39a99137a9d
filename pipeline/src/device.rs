//! Opens the device that a user asked for.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

use gainsmith_device::{Device, Result};
use gainsmith_kernels::{Gpu, HostCompiler, Target};

use crate::Progress;

/// A device that another thread is opening, since CUDA takes some tenths of a second to start.
pub(crate) struct Opening {
    device: Device,
    thread: Option<JoinHandle<Result<Gpu>>>,
}

impl Opening {
    pub fn begin(device: Device) -> Self {
        let ordinal = match device {
            Device::Cuda(ordinal) => Some(ordinal),
            Device::Auto => Some(0),
            Device::Cpu => None,
        };
        Self { device, thread: ordinal.map(|ordinal| thread::spawn(move || Gpu::open(ordinal))) }
    }

    pub fn is_under_way(&self) -> bool {
        self.thread.as_ref().is_some_and(|thread| !thread.is_finished())
    }

    /// Waits for the GPU. `None` stands for the CPU.
    pub fn finish(mut self, progress: &dyn Progress) -> Result<Option<Gpu>> {
        match self
            .thread
            .take()
            .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
        {
            Some(Err(why)) if self.device == Device::Auto => {
                progress.warn(&format!("{why}; falling back to the CPU"));
                Ok(None)
            }
            opened => opened.transpose(),
        }
    }
}

/// A job that fails waits too, so that the process does not exit while the driver starts.
impl Drop for Opening {
    fn drop(&mut self) {
        drop(self.thread.take().map(JoinHandle::join));
    }
}

/// Opens the GPU. `None` stands for the CPU.
pub(crate) fn gpu(device: Device, progress: &dyn Progress) -> Result<Option<Gpu>> {
    Opening::begin(device).finish(progress)
}

/// Opens the GPU as a target for kernels. `None` stands for the CPU.
pub(crate) fn gpu_target(device: Device, progress: &dyn Progress) -> Result<Option<Target>> {
    Ok(gpu(device, progress)?.map(Target::Gpu))
}

/// Opens the GPU, or else finds the host's C++ compiler.
pub(crate) fn target(device: Device, progress: &dyn Progress) -> Result<Target> {
    gpu_target(device, progress)?.map_or_else(|| HostCompiler::find().map(Target::Host), Ok)
}
