use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::{Device, Shard, TableFormat, TrackReport, find};

use super::outcome::Outcome;
use crate::flags::{AcceptanceFlags, FindFlags, WantedFlags, named};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith find --data events --detector silicon --field 2T --out found
  gainsmith find --data events --detector forward --field dipole --out found
  gainsmith find --data events --detector detectors.csv --field 2T --tuning tuning --device cuda --out found")]
pub struct Find {
    #[command(flatten)]
    find: FindFlags,
    /// Where the tracks are found: cpu, cuda, cuda:N, or auto for a GPU if there is one
    #[arg(long, default_value = "cpu")]
    device: Device,
    /// The folder for track_hits.csv, tracks.csv, metrics.json and report.html
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The format of the tables of tracks and hits
    #[arg(long, value_name = "csv|parquet", value_parser = named::<TableFormat>, default_value = "csv")]
    format: TableFormat,
    /// Also write the tracks in ColliderML's layout, as colliderml_tracks.parquet
    #[arg(long)]
    colliderml: bool,
    /// The events that the report draws, with their fakes and lost particles [default: the first]
    #[arg(long, value_name = "EVENT,…", value_delimiter = ',')]
    show: Vec<u64>,
    /// Take only part I of N of the events, counted from 0. `merge` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    wanted: WantedFlags,
    #[command(flatten)]
    acceptance: AcceptanceFlags,
}

/// Prints a reconstruction's summary, and the causes of each check that failed. A shard leaves the verdict to `merge`.
pub fn conclude(report: &TrackReport, shard: Option<Shard>) -> Result<Outcome> {
    terminal::print(report.summary())?;
    report.failures().iter().for_each(|failure| terminal::error(failure));
    Ok(Outcome::of(report.passed() || shard.is_some()))
}

impl Find {
    pub fn run(self) -> Result<Outcome> {
        let options = self.read()?;
        conclude(&find::find(&options, &Terminal)?, options.shard)
    }

    pub fn read(self) -> Result<find::Options> {
        let Self { device, out, format, colliderml, show, shard, .. } = self;
        let FindFlags { data, setup, cells, tuning, selector } = self.find;
        let setup = cells.apply(setup.read()?)?;
        let (selector, wanted, acceptance) =
            (selector.read(), self.wanted.read(), self.acceptance.read());
        Ok(find::Options {
            data,
            setup,
            tuning,
            selector,
            wanted,
            acceptance,
            device,
            out,
            format,
            colliderml,
            show,
            shard,
        })
    }
}
