//! Opens the device that a user asked for.

use gainsmith_device::{Device, Error, Result};
use gainsmith_kernels::{Gpu, HostCompiler, Target};

use crate::Progress;

/// `None` stands for the CPU.
pub(crate) fn gpu(device: Device, progress: &dyn Progress) -> Result<Option<Gpu>> {
    match device {
        Device::Cuda(ordinal) => Gpu::open(ordinal).map(Some),
        Device::Auto => {
            let warn = |why: &Error| progress.warn(&format!("{why}; falling back to the CPU"));
            Ok(Gpu::open(0).inspect_err(warn).ok())
        }
        _ => Ok(None),
    }
}

/// A GPU, or the host's C++ compiler.
pub(crate) fn target(device: Device, progress: &dyn Progress) -> Result<Target> {
    match gpu(device, progress)? {
        Some(gpu) => Ok(Target::Gpu(gpu)),
        None => HostCompiler::find().map(Target::Host),
    }
}
