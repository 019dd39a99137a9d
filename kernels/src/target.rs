//! The two places where C++ runs.

use std::ops::Deref;

use gainsmith_device::{self as device, HostCompiler, Result, Source};

/// A card, with a driver and a compiler for it.
pub struct Gpu(device::Gpu);

impl Gpu {
    /// Opens the card of this number, or says what is missing.
    pub fn open(ordinal: usize) -> Result<Self> {
        device::Gpu::open(ordinal).map(Self)
    }

    /// The card's model.
    pub(crate) fn name(&self) -> &str {
        self.0.name()
    }
}

impl Deref for Gpu {
    type Target = device::Gpu;

    fn deref(&self) -> &device::Gpu {
        &self.0
    }
}

/// Where a header runs.
pub enum Target {
    /// Compiled by NVRTC for this card.
    Gpu(Gpu),
    /// Compiled as plain C++.
    Host(HostCompiler),
}

impl Target {
    /// `cuda` or `cpu`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Gpu(_) => "cuda",
            Self::Host(_) => "cpu",
        }
    }

    /// The card, or the compiler.
    pub fn description(&self) -> &str {
        match self {
            Self::Gpu(gpu) => gpu.name(),
            Self::Host(compiler) => compiler.version(),
        }
    }
}

/// Compiles CUDA for a compute capability such as 90, and returns the CUBIN with whatever NVRTC
/// warned of. It needs no GPU. `NVRTC_FLAGS` in the environment adds options.
pub fn compile_for(capability: u32, source: &str) -> Result<(Vec<u8>, String)> {
    device::compile(capability, &Source::default().line(source))
}
