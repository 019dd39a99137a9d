//! The `gainsmith` command. Each subcommand has a file under `commands/`, and its work is a job of
//! `gainsmith_pipeline`. It is a library so that the Python package can offer it too.

mod commands;
mod csv;
mod flags;
mod hints;
mod terminal;

use std::ffi::OsString;

use clap::Parser;

use commands::{Arguments, Outcome};

/// Runs a command line, whose first word is the program's name, and returns the exit status. It takes over the
/// process's handling of panics, and exits by itself after help or bad usage.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = Arguments::parse_from(words);
    terminal::set_quiet(arguments.quiet);
    match gainsmith_pipeline::without_panics(|| arguments.command.run()) {
        Ok(Ok(Outcome::Passed)) => return 0,
        Ok(Ok(Outcome::Failed)) => return 1,
        Ok(Err(error)) => match error.downcast_ref::<gainsmith_pipeline::Error>() {
            Some(error) => terminal::error(&error.message().worded(hints::with_flag)),
            None => terminal::error(&format!("{error:#}")),
        },
        Err(fault) => terminal::error(&fault),
    }
    2
}
