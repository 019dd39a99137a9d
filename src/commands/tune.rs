use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::tune::Tuned;
use gainsmith_pipeline::{Score, percent, tune};

use super::outcome::Outcome;
use crate::flags::{CellFlags, SetupFlags, WantedFlags};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith tune --data events --detector detectors.csv --field 2T --out tuning

A beam spot that is not stated is measured from the events.")]
pub struct Tune {
    /// Folders of events. With truth the tuning is better, and has a selector
    #[arg(long, value_name = "DIR", num_args = 1.., required = true)]
    data: Vec<PathBuf>,
    /// Train no selector, so that the cuts alone decide
    #[arg(long)]
    no_selector: bool,
    /// The folder for tuning.toml and its networks
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    setup: SetupFlags,
    #[command(flatten)]
    cells: CellFlags,
    #[command(flatten)]
    wanted: WantedFlags,
}

impl Tune {
    pub fn run(self) -> Result<Outcome> {
        let setup = self.cells.apply(self.setup.read()?)?;
        let (wanted, with_selector) = (self.wanted.read(), !self.no_selector);
        let options =
            tune::Options { data: self.data, setup, wanted, with_selector, out: self.out };
        let Tuned { file, events, tracks, selector, later_sites, electrons, trial, .. } =
            tune::tune(&options, &Terminal)?;
        let mut text = format!("wrote {}, from {tracks} tracks in {events} events", file.display());
        if let Some(scores) = selector {
            let [fakes, efficiency] = [Score::fake_rate, Score::efficiency].map(|share| {
                let shares = scores.each_ref().map(|score| share(score).unwrap_or(f64::NAN));
                shares.map(percent).join(" to ")
            });
            text += &format!(
                "\nOn these same events, some of them also seen from a displaced beam, its selector takes the n-tuplets' fakes from {fakes}, and their efficiency from \
                 {efficiency}.\n`gainsmith gate` judges it on others."
            );
        }
        if !later_sites.is_empty() {
            let sites = later_sites.join(" and the ").replace('_', " ");
            text += &format!("\nNetworks select the {sites}, since they beat the cuts there.");
        }
        if let Some(electrons) = electrons {
            text += &format!(
                "\nIts network for electrons learned from {electrons} of theirs, and from simulated ones."
            );
        }
        terminal::print(text)?;
        trial.failures().iter().for_each(|failure| terminal::error(failure));
        Ok(Outcome::of(trial.passed()))
    }
}
