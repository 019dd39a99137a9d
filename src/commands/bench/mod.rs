//! `bench MODEL` times a header by itself, and each subcommand times one part of the tracking.

mod find;
mod fit;
mod header;
mod propagate;
mod reconstruct;
mod straws;

use anyhow::{Context, Result};
use clap::builder::RangedU64ValueParser;
use clap::{Args, Subcommand};
use gainsmith_pipeline::bench::Count;

use super::outcome::Outcome;

const NO_SUBJECT: &str =
    "give a model to time, `fit`, `find`, `reconstruct`, `propagate` or `straws`";

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(after_help = "Examples:
  gainsmith bench model.safetensors
  gainsmith bench model.safetensors --device cpu
  gainsmith bench fit model.safetensors --out speed
  gainsmith bench find --data events --detector silicon --field 2T
  gainsmith bench propagate --detector silicon --field solenoid
  gainsmith bench straws --detector forward --field dipole")]
pub struct Bench {
    #[command(subcommand)]
    subject: Option<Subject>,
    #[command(flatten)]
    header: Option<header::BenchHeader>,
}

#[derive(Subcommand)]
enum Subject {
    /// Time the four fit kernels on the GPU, with the closed form and with a network
    Fit(fit::BenchFit),
    /// Time the finder on one core, and on the GPU if there is one
    Find(Box<find::BenchFind>),
    /// Time the whole chain on one core, and on the GPU with each fit and gain
    Reconstruct(Box<reconstruct::BenchReconstruct>),
    /// Time the navigator on one core, and on the GPU if there is one, and compare the two
    Propagate(Box<propagate::BenchPropagate>),
    /// Time a forward spectrometer's straw finder on one core, and on the GPU if there is one
    Straws(Box<straws::BenchStraws>),
}

impl Bench {
    pub fn run(self) -> Result<Outcome> {
        match self.subject {
            Some(Subject::Fit(command)) => command.run(),
            Some(Subject::Find(command)) => command.run(),
            Some(Subject::Reconstruct(command)) => command.run(),
            Some(Subject::Propagate(command)) => command.run(),
            Some(Subject::Straws(command)) => command.run(),
            None => self.header.context(NO_SUBJECT)?.run(),
        }
    }
}

fn up_to(count: Count) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=count.most as u64)
}
