//! One file for each subcommand: it reads its arguments, calls one job and prints.

mod bench;
mod candidates;
mod completions;
mod export;
mod find;
mod fit;
mod gate;
mod generate;
mod headers;
mod inspect;
mod merge;
mod outcome;
mod predict;
mod quantize;
mod reconstruct;
mod report;
mod run;
mod score;
mod simulate;
mod sweep;
mod train;
mod tune;
mod verify;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

pub use self::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  gainsmith run                                     the whole job, on generated tracks
  gainsmith run --data updates.csv.gz --out mine    the whole job, on the log of a real fit
  gainsmith run --data table.csv --inputs a,b,c --targets y
  gainsmith quantize net.pt --data table.csv
  gainsmith gate mine/model.safetensors --data states.csv.gz
  gainsmith find --data events --detector detectors.csv --field 2T --out found

Exit status: 0 passed, 1 a gate or check failed, 2 bad usage, bad input or no device.";

#[derive(Subcommand)]
pub enum Command {
    /// The whole job: generate or read data, train, export, verify, report and gate
    Run(Box<run::Run>),
    /// Simulate and filter tracks into a dataset file
    Generate(Box<generate::Generate>),
    /// Train a model on data
    Train(Box<train::Train>),
    /// Make your network or forest the cheapest header that follows it on a table
    Quantize(Box<quantize::Quantize>),
    /// Train a grid of models, and name the cheapest that passes the gate
    Sweep(Box<sweep::Sweep>),
    /// Show a model's shapes, scales and origin, and where in it accuracy is lost
    Inspect(inspect::Inspect),
    /// Write a model's C++ header or ONNX graph, or check that one is up to date
    Export(export::Export),
    /// Print the model's gain for each 2D update, or its outputs for each row, as CSV
    Predict(predict::Predict),
    /// Compile and run a header, and demand that it equals its model
    Verify(verify::Verify),
    /// Fail if a model, or the fits that use it, are not good enough
    Gate(gate::Gate),
    /// Write report.html and metrics.json for a model on some data
    Report(report::WriteReport),
    /// Simulate collisions into a folder of events
    Simulate(Box<simulate::Simulate>),
    /// Derive the finder's tables and the detector's material from events with truth
    Tune(Box<tune::Tune>),
    /// Write the labelled candidates of a selector's place as a table, to train your own model on
    Candidates(Box<candidates::Candidates>),
    /// Find and fit the tracks in the pixels of each event
    Find(Box<find::Find>),
    /// The whole chain: find, follow through the detector, resolve ambiguities and fit
    #[command(after_help = reconstruct::Reconstruct::EXAMPLES)]
    Reconstruct(Box<reconstruct::Reconstruct>),
    /// Join the shards of a find, a reconstruct or a sweep
    Merge(merge::Merge),
    /// Write the chain's C++ headers and a detector's tables, for your own program
    Headers(Box<headers::Headers>),
    /// Give the efficiency, fakes and duplicates of anybody's tracks
    Score(score::ScoreTracks),
    /// Fit recorded tracks with the exact gain or a model's, or candidates from their hits
    Fit(Box<fit::Fit>),
    /// Time a model's header, the fit, the finder or the whole chain
    Bench(bench::Bench),
    /// Print a completion script for a shell
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<Outcome> {
        match self {
            Self::Run(command) => command.run(),
            Self::Generate(command) => command.run(),
            Self::Train(command) => command.run(),
            Self::Quantize(command) => command.run(),
            Self::Sweep(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Predict(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Gate(command) => command.run(),
            Self::Report(command) => command.run(),
            Self::Simulate(command) => command.run(),
            Self::Tune(command) => command.run(),
            Self::Candidates(command) => command.run(),
            Self::Find(command) => command.run(),
            Self::Reconstruct(command) => command.run(),
            Self::Merge(command) => command.run(),
            Self::Headers(command) => command.run(),
            Self::Score(command) => command.run(),
            Self::Fit(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::Completions(command) => command.run(Arguments::command()),
        }
    }
}

/// Trains INT8 surrogates of the Kalman gain and other small functions, and exports them as
/// verified C++ and CUDA headers.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print no progress. Results, warnings and errors remain
    #[arg(long, short, global = true)]
    pub(crate) quiet: bool,
}
