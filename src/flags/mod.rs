//! The flags that several commands share.

mod acceptance;
mod config;
mod data;
mod events;
mod gate;

use std::path::PathBuf;

pub use acceptance::AcceptanceFlags;
use clap::Args;
pub use config::{ConfigFlag, GenerateFlags, ShapeFlags, TableFlags, TrainFlags};
pub use data::{ColumnFlags, DataFlag, MapFlags, ReadFlags};
pub use events::{
    BeamFlags, CellFlags, ChainFlags, FindFlags, GunFlags, ParticleFlag, SelectorFlag, SetupFlags,
    WantedFlags,
};
use gainsmith_pipeline::{Destination, Device, Name};
pub use gate::GateFlags;
use serde::de::DeserializeOwned;
use serde::de::value::{Error as NameError, StrDeserializer};

#[derive(Args)]
pub struct DestinationFlags {
    /// The folder for model.safetensors, NAME.cuh, metrics.json and report.html
    #[arg(long, value_name = "DIR", default_value = "out")]
    pub out: PathBuf,
    /// The header's namespace [default: kalman_gain, surrogate for a table, or classifier]
    #[arg(long)]
    name: Option<Name>,
    /// Where to verify the header: cpu, cuda, cuda:N, or auto for a GPU if there is one
    #[arg(long, default_value = "auto")]
    device: Device,
}

impl DestinationFlags {
    pub fn apply(self, destination: &mut Destination) {
        (destination.name, destination.device) = (self.name, self.device);
    }
}

/// Overrides a setting if its flag was given.
pub fn set<T>(setting: &mut T, flag: Option<T>) {
    if let Some(value) = flag {
        *setting = value;
    }
}

/// Parses a choice by the name that it has in a config.
pub fn named<T: DeserializeOwned>(text: &str) -> Result<T, NameError> {
    T::deserialize(StrDeserializer::new(text))
}

/// The file of a gain, unless it is the word for the closed form.
pub fn unless_exact(gain: PathBuf) -> Option<PathBuf> {
    Some(gain).filter(|path| path != "exact")
}
