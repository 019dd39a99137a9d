use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::headers;

use super::outcome::Outcome;
use crate::flags::{SelectorFlag, SetupFlags, WantedFlags};
use crate::terminal;
use crate::terminal::Terminal;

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
    /// A folder of events, which tell that simulation the resolutions of a detectors.csv
    #[arg(long, value_name = "DIR", conflicts_with = "tuning")]
    data: Option<PathBuf>,
    /// A folder of events. Also writes the standalone program, and sample.bin with their hits and the CPU's tracks
    #[arg(long, value_name = "DIR")]
    events: Option<PathBuf>,
    /// A model of the gain, for the standalone program's last fit [default: the closed form]
    #[arg(long, value_name = "MODEL", requires = "events")]
    gain: Option<PathBuf>,
    #[command(flatten)]
    selector: SelectorFlag,
    #[command(flatten)]
    wanted: WantedFlags,
}

impl Headers {
    pub fn run(self) -> Result<Outcome> {
        let mut options = headers::Options::new(&self.out);
        let wants_tables = self.setup.is_given()
            || [&self.tuning, &self.data, &self.events].iter().any(|path| path.is_some());
        options.setup = wants_tables.then(|| self.setup.read()).transpose()?;
        (options.tuning, options.data) = (self.tuning, self.data);
        (options.events, options.gain) = (self.events, self.gain);
        options.selector = self.selector.read();
        self.wanted.apply(&mut options.wanted);
        let files = headers::headers(&options, &Terminal)?;
        terminal::print(format!("wrote {} files into {}", files.len(), self.out.display()))?;
        Ok(Outcome::Passed)
    }
}
