use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::tune::{self, Tuned};

use super::Outcome;
use crate::flags::{ApparatusFlags, CellFlags, WantedFlags};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith tune --data events --detector detectors.csv --field 2T --out tuning

A beam spot that is not stated is measured from the events.")]
pub struct Tune {
    /// Folders of events with truth
    #[arg(long, value_name = "DIR", num_args = 1.., required = true)]
    data: Vec<PathBuf>,
    /// The folder for tuning.toml
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    apparatus: ApparatusFlags,
    #[command(flatten)]
    cells: CellFlags,
    #[command(flatten)]
    wanted: WantedFlags,
}

impl Tune {
    pub fn run(self) -> Result<Outcome> {
        let mut options =
            tune::Options::new(self.data, self.cells.apply(self.apparatus.read()?)?, self.out);
        self.wanted.apply(&mut options.wanted);
        let Tuned { file, events, tracks, .. } = tune::tune(&options, &Terminal)?;
        terminal::print(format!(
            "wrote {}, from {tracks} particles in {events} events",
            file.display()
        ))?;
        Ok(Outcome::Passed)
    }
}
