//! The `gainsmith` command. Each subcommand has a file under `commands/`, and its work is a job of
//! `gainsmith_pipeline`.

mod advice;
mod allocator;
mod commands;
mod csv;
mod flags;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::{Command, Outcome};

const EXAMPLES: &str = "\
Examples:
  gainsmith run                                     the whole job, on generated tracks
  gainsmith run --data updates.csv.gz --out mine    the whole job, on the log of a real fit
  gainsmith run --data table.csv --inputs a,b,c --targets y
  gainsmith quantize net.pt --data table.csv
  gainsmith gate mine/model.safetensors --data states.csv.gz
  gainsmith find --data events --detector detectors.csv --field 2T --out found

Exit status: 0 passed, 1 a gate or check failed, 2 bad usage, bad input or no device.";

/// Trains INT8 surrogates of the Kalman gain and other small functions, and exports them as
/// verified C++ and CUDA headers.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print no progress. Results, warnings and errors remain
    #[arg(long, short, global = true)]
    quiet: bool,
}

fn main() -> ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        terminal::error(&format!("a fault in gainsmith itself; please report it: {panic}"));
        std::process::exit(2);
    }));
    let arguments = Arguments::parse();
    terminal::set_quiet(arguments.quiet);
    match arguments.command.run() {
        Ok(Outcome::Passed) => ExitCode::SUCCESS,
        Ok(Outcome::Failed) => ExitCode::from(1),
        Err(error) => {
            terminal::error(&format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
