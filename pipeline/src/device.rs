//! Opens the device that a user asked for.

use gainsmith_device::{Device, Error, Result};
use gainsmith_kernels::{Gpu, HostCompiler, Target};

use crate::Progress;

/// Opens the GPU. `None` stands for the CPU.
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

/// Opens the GPU as a target for kernels. `None` stands for the CPU.
pub(crate) fn gpu_target(device: Device, progress: &dyn Progress) -> Result<Option<Target>> {
    Ok(gpu(device, progress)?.map(Target::Gpu))
}

/// Opens the GPU, or else finds the host's C++ compiler.
pub(crate) fn target(device: Device, progress: &dyn Progress) -> Result<Target> {
    gpu_target(device, progress)?.map_or_else(|| HostCompiler::find().map(Target::Host), Ok)
}
