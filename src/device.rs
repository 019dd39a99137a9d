//! Where a header is verified, or tracks are fitted.

use clap::ValueEnum;
use gainsmith_kernels::{Error, Gpu, HostCompiler, Target};

use crate::terminal;

#[derive(Clone, Copy, ValueEnum)]
pub enum Device {
    /// The GPU if there is one, or else the CPU
    Auto,
    /// The CPU
    Cpu,
    /// The first GPU that CUDA shows
    Cuda,
    /// The GPU of this number
    #[value(skip)]
    Card(usize),
}

impl Device {
    /// One of the names above, or `cuda:N`.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let card = text.strip_prefix("cuda:").and_then(|number| number.parse().ok());
        let device = card.map(Self::Card).or_else(|| Self::from_str(text, false).ok());
        device.ok_or("expected auto, cpu, cuda or cuda:N")
    }

    /// A GPU, or the host's C++ compiler.
    pub fn open(self) -> Result<Target, Error> {
        match self.gpu()? {
            Some(gpu) => Ok(Target::Gpu(gpu)),
            None => HostCompiler::find().map(Target::Host),
        }
    }

    /// `None` stands for the CPU.
    pub fn gpu(self) -> Result<Option<Gpu>, Error> {
        match self {
            Self::Auto => {
                let warn = |why: &Error| terminal::warn(format!("{why}; falling back to the CPU"));
                Ok(Gpu::open(0).inspect_err(warn).ok())
            }
            Self::Cpu => Ok(None),
            Self::Cuda => Gpu::open(0).map(Some),
            Self::Card(ordinal) => Gpu::open(ordinal).map(Some),
        }
    }
}

/// Devices are compared by their kind: `cuda:N` is `cuda`.
impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        matches!(
            (self, other),
            (Self::Auto, Self::Auto)
                | (Self::Cpu, Self::Cpu)
                | (Self::Cuda | Self::Card(_), Self::Cuda | Self::Card(_))
        )
    }
}
