//! Compiled code on a GPU.

use std::sync::Arc;

use cudarc::driver::sys::CUdevice_attribute;
use cudarc::driver::{CudaContext, CudaFunction, CudaModule};

use crate::Result;

/// The kernels of one translation unit.
pub struct Module {
    pub(crate) module: Arc<CudaModule>,
    pub(crate) context: Arc<CudaContext>,
}

/// One `extern "C"` kernel.
pub struct Kernel {
    pub(crate) function: CudaFunction,
    footprint: Footprint,
}

/// What a kernel takes of a multiprocessor.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// The threads of the kernel's largest block, which its launch bounds set.
    pub largest_block: u32,
    /// The registers of each thread.
    pub registers: u32,
    /// The bytes of local memory of each thread, to which registers spill.
    pub local_bytes: u32,
    /// The threads that fit in the largest blocks, over the most that a multiprocessor can hold.
    pub occupancy: f64,
}

impl Module {
    /// The kernel of this name.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let function = self.module.load_function(name)?;
        let largest_block = function.max_threads_per_block()? as u32;
        let blocks =
            function.occupancy_max_active_blocks_per_multiprocessor(largest_block, 0, None)?;
        let most = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR;
        let footprint = Footprint {
            largest_block,
            registers: function.num_regs()? as u32,
            local_bytes: function.local_size_bytes()? as u32,
            occupancy: f64::from(blocks * largest_block) / f64::from(self.context.attribute(most)?),
        };
        Ok(Kernel { function, footprint })
    }
}

impl Kernel {
    /// What the kernel takes of a multiprocessor.
    pub fn footprint(&self) -> Footprint {
        self.footprint
    }
}
