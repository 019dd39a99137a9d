//! The kernels of `launcher/device.cu` on a GPU, with the field that they fit in.
#![allow(unsafe_code, reason = "a kernel launch cannot be checked by the compiler")]

use gainsmith_device as device;
use gainsmith_device::{Buffer, Footprint, Gpu, Result, Stream};

use super::arguments::{Arguments, Setup};
use super::batch::{RawStep, View};
use super::options::{Kernel, Options};
use super::source;

const WARP: u32 = 32;
/// The number of tracks that one block sorts: `order_tile` of `order.cuh`.
pub(super) const ORDER_TILE: u32 = 8192;

pub(crate) struct Compiled {
    fit: device::Kernel,
    sort: device::Kernel,
    step_bytes: usize,
    arguments: Arguments,
    /// What `arguments` points to.
    _table: Buffer,
    multiprocessors: u32,
}

impl Compiled {
    pub fn new(gpu: &Gpu, options: &Options) -> Result<Self> {
        let Setup { mut arguments, table } = Setup::new(options)?;
        let module = gpu.compile(&source::unit(options, "device.cu"))?;
        let table = gpu.stream()?.copy_of(bytemuck::cast_slice(&table))?;
        arguments.table = table.address();
        Ok(Self {
            fit: module.kernel("fit_kernel")?,
            sort: module.kernel("order_kernel")?,
            step_bytes: if options.kernel == Kernel::Covariance { size_of::<RawStep>() } else { 0 },
            arguments,
            _table: table,
            multiprocessors: gpu.multiprocessors(),
        })
    }

    /// The bytes that the kernel stores for each crossing.
    pub fn step_bytes(&self) -> usize {
        self.step_bytes
    }

    pub fn footprint(&self) -> Footprint {
        self.fit.footprint()
    }

    /// Queues the fit of a batch, which must hold no position outside its arrays. `order` is the address of a word for
    /// each track if similar tracks are to be put side by side first, and else 0.
    pub fn launch(&self, stream: &Stream, batch: View, order: u64, steps: &Buffer) -> Result<()> {
        let (size, steps) = (batch.size, steps.address());
        if order != 0 {
            let launch = stream.launch(&self.sort).arg(&batch).arg(&order);
            // SAFETY: these are its parameters, and the caller has sized the buffers.
            unsafe { launch.run(size.div_ceil(ORDER_TILE), self.sort.footprint().largest_block) }?;
        }
        // Few tracks go in smaller blocks, so that every multiprocessor gets some.
        let mut block = self.footprint().largest_block;
        while block > WARP && size.div_ceil(block) < self.multiprocessors {
            block /= 2;
        }
        let launch = stream.launch(&self.fit).arg(&batch).arg(&order).arg(&steps);
        // SAFETY: these are its parameters, and the caller has sized the buffers.
        unsafe { launch.arg(&self.arguments).run(size.div_ceil(block).max(1), block) }
    }
}
