//! Where a header is verified, or tracks are fitted.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser, ValueParserFactory};
use clap::{Arg, Command, ValueEnum};
use gainsmith_kernels::{Error, Gpu, HostCompiler, Target};

use crate::terminal;

#[derive(Clone, Copy, ValueEnum)]
pub enum Device {
    /// The GPU if there is one, or else the CPU
    Auto,
    /// The CPU
    Cpu,
    /// The first GPU that CUDA shows, or with cuda:N the one of that number
    Cuda,
    #[value(skip)]
    Card(usize),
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

/// Takes the names of [`Device`], and `cuda:N`.
#[derive(Clone)]
pub struct DeviceParser;

impl ValueParserFactory for Device {
    type Parser = DeviceParser;

    fn value_parser() -> DeviceParser {
        DeviceParser
    }
}

impl TypedValueParser for DeviceParser {
    type Value = Device;

    fn parse_ref(
        &self,
        command: &Command,
        flag: Option<&Arg>,
        value: &OsStr,
    ) -> Result<Device, clap::Error> {
        let parse = |text: &str| {
            let card = text.strip_prefix("cuda:").and_then(|number| number.parse().ok());
            let device = card.map(Device::Card).or_else(|| Device::from_str(text, false).ok());
            device.ok_or("expected auto, cpu, cuda or cuda:N")
        };
        parse.parse_ref(command, flag, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Device::value_variants().iter().filter_map(Device::to_possible_value)))
    }
}
