//! The two places where C++ runs.

use gainsmith_device::{Gpu, HostCompiler, Result, Source};

/// Where C++ runs.
pub enum Target {
    /// On this GPU, compiled by NVRTC.
    Gpu(Gpu),
    /// On the host, compiled as plain C++.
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

    /// The GPU's name, or the compiler's version.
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
    gainsmith_device::compile(capability, &Source::default().line(source))
}
