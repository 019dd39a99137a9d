//! Where a header is verified.

use clap::ValueEnum;
use gainsmith_kernels::{Error, Gpu, HostCompiler, Target};

use crate::terminal;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Device {
    /// The GPU if there is one, or else the CPU
    Auto,
    /// The CPU, through the host's C++ compiler
    Cpu,
    /// The first GPU that CUDA shows
    Cuda,
}

impl Device {
    pub fn open(self) -> Result<Target, Error> {
        if self != Self::Cpu {
            match Gpu::open(0) {
                Err(why) if self == Self::Auto => {
                    terminal::warn(format!("{why}; falling back to the CPU"))
                }
                opened => return opened.map(Target::Gpu),
            }
        }
        HostCompiler::find().map(Target::Host)
    }
}
