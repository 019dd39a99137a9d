use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::candidates::{self, Written};
use gainsmith_pipeline::{FinderOptions, Site};

use super::outcome::Outcome;
use crate::flags::{CellFlags, SelectorFlag, SetupFlags, WantedFlags};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith candidates --place tracks --data events --detector detectors.csv --field 2T --tuning tuning --out tracks.parquet")]
pub struct Candidates {
    /// The place in the chain: triplets, ntuplets, later_ntuplets or tracks
    #[arg(long)]
    place: Site,
    /// Folders of events with truth
    #[arg(long, value_name = "DIR", num_args = 1.., required = true)]
    data: Vec<PathBuf>,
    /// The features to write [default: the place's whole catalogue]
    #[arg(long, value_name = "A,B,…", value_delimiter = ',')]
    features: Vec<String>,
    /// The table, as CSV or Parquet
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    setup: SetupFlags,
    #[command(flatten)]
    cells: CellFlags,
    /// What `gainsmith tune` wrote [default: derive one from the detector and the first events]
    #[arg(long, value_name = "DIR|FILE")]
    tuning: Option<PathBuf>,
    #[command(flatten)]
    selector: SelectorFlag,
    #[command(flatten)]
    wanted: WantedFlags,
}

fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Candidates {
    pub fn run(self) -> Result<Outcome> {
        let Self { place, data, features, out, tuning, .. } = self;
        let setup = self.cells.apply(self.setup.read()?)?;
        let finder =
            FinderOptions { tuning, selector: self.selector.read(), wanted: self.wanted.read() };
        let options = candidates::Options { data, setup, finder, place, features, out };
        let Written { features, events, rows, true_rows } =
            candidates::candidates(&options, &Terminal)?;
        terminal::print(format!(
            "wrote {}: {true_rows} true and {} false {place} of {}, with {}",
            options.out.display(),
            rows - true_rows,
            counted(events, "event"),
            counted(features.len(), "feature")
        ))?;
        Ok(Outcome::Passed)
    }
}
