//! Where a header is verified or timed, or tracks are fitted.

use std::str::FromStr;

use gainsmith_kernels::{Error, Gpu, HostCompiler, Target};

use crate::terminal;

#[derive(Clone, Copy, PartialEq)]
pub enum Device {
    /// The first GPU if there is one, or else the CPU.
    Auto,
    Cpu,
    /// The GPU of this number.
    Cuda(usize),
}

impl FromStr for Device {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            _ => {
                let card = text.strip_prefix("cuda:").and_then(|number| number.parse().ok());
                card.map(Self::Cuda).ok_or("expected auto, cpu, cuda or cuda:N")
            }
        }
    }
}

impl Device {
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
            Self::Cuda(ordinal) => Gpu::open(ordinal).map(Some),
        }
    }
}
