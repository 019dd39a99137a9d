use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{Data, Device, FieldChoice, MapOptions, bench};

use super::{Count, up_to};
use crate::commands::outcome::Outcome;
use crate::flags::{MapFlags, unless_exact};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith bench fit model.safetensors --field solenoid --tracks 200000 --out speed")]
pub struct BenchFit {
    /// A model.safetensors or an exported header. With `exact`, no network is timed
    #[arg(value_name = "MODEL|HEADER", default_value = "exact")]
    gain: PathBuf,
    /// The tracks to time, repeated to make up the number [default: generated ones]
    #[arg(long, value_name = "FILE", num_args = 1..)]
    data: Vec<PathBuf>,
    /// The number of tracks in the large sample. An event of 10,000 is timed too
    #[arg(long, value_name = "N", default_value_t = Count::FITTED.usual, value_parser = up_to(Count::FITTED))]
    tracks: usize,
    /// A uniform field, solenoid, or a map [default: that of the data, or 2T]
    #[arg(long, value_name = "FIELD", allow_hyphen_values = true)]
    field: Option<FieldChoice>,
    #[command(flatten)]
    map: MapFlags,
    /// The GPU: cuda, or cuda:N
    #[arg(long, default_value = "cuda")]
    device: Device,
    /// Write speed.json and speed.html, which has the plots, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl BenchFit {
    pub fn run(self) -> Result<Outcome> {
        let mut options = bench::FitOptions {
            gain: unless_exact(self.gain),
            data: Data::new(self.data),
            tracks: self.tracks,
            field: self.field,
            map: MapOptions::default(),
            device: self.device,
            folder: self.out,
        };
        self.map.apply(&mut options.map);
        let result = bench::fit(&options, &Terminal)?;
        terminal::print_either(&result.json, self.json, |_| result.speed.text())?;
        Ok(Outcome::Passed)
    }
}
