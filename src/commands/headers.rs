use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{FinderOptions, Wanted, headers};

use super::outcome::Outcome;
use crate::flags::{SelectorFlag, SetupFlags, WantedFlags};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith headers --out chain
  gainsmith headers --detector detectors.csv --field 2T --tuning tuning --out chain
  gainsmith headers --detector detectors.csv --field 2T --tuning tuning --events events --out chain")]
pub struct Headers {
    /// The folder for include/, cmake/, reconstruct.cu and, given a detector, its tables.bin
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    setup: SetupFlags,
    /// What `gainsmith tune` wrote [default: derive one from the detector and the first events]
    #[arg(long, value_name = "DIR|FILE")]
    tuning: Option<PathBuf>,
    /// A folder of events, which give a derived tuning the resolutions of a detectors.csv
    #[arg(long, value_name = "DIR", conflicts_with = "tuning")]
    data: Option<PathBuf>,
    /// A folder of events. Also writes the standalone program, and sample.bin with their hits and the CPU's tracks
    #[arg(long, value_name = "DIR")]
    events: Option<PathBuf>,
    /// A model of the gain, for the standalone program's last fit [default: the closed form]
    #[arg(long, value_name = "MODEL", requires = "events")]
    gain: Option<PathBuf>,
    /// Write tables with which the chain also finds the primary vertices
    #[arg(long)]
    vertices: bool,
    #[command(flatten)]
    selector: SelectorFlag,
    #[command(flatten)]
    wanted: WantedFlags,
}

impl Headers {
    pub fn run(self) -> Result<Outcome> {
        let Self { out, setup, tuning, data, events, gain, vertices, selector, wanted } = self;
        let wanted = Wanted { vertices, ..wanted.read() };
        let finder = FinderOptions { tuning, selector: selector.read(), wanted };
        let shapes_tables =
            finder != FinderOptions::default() || data.is_some() || events.is_some();
        let setup = (setup.is_given() || shapes_tables).then(|| setup.read()).transpose()?;
        let options = headers::Options { out, setup, finder, data, events, gain };
        let files = headers::headers(&options, &Terminal)?;
        terminal::print(format!("wrote {} files into {}", files.len(), options.out.display()))?;
        Ok(Outcome::Passed)
    }
}
