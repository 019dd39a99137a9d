//! Results go to stdout and all else to stderr. A closed pipe is no error on either.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

static QUIET: AtomicBool = AtomicBool::new(false);
static STDOUT_CLOSED: AtomicBool = AtomicBool::new(false);

pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

/// Prints a result.
pub fn print(text: impl Display) -> Result<()> {
    print_lines([printable(text)])
}

/// Prints results, a line each, until they end or the reader goes away.
pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match lines.into_iter().try_for_each(|line| writeln!(out, "{line}")).and_then(|()| out.flush())
    {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            STDOUT_CLOSED.store(true, Ordering::Relaxed);
            Ok(())
        }
        written => written.context("cannot write to standard output"),
    }
}

/// Whether the reader of the results has gone away.
pub fn is_stdout_closed() -> bool {
    STDOUT_CLOSED.load(Ordering::Relaxed)
}

/// Says what is going on.
pub fn note(text: impl Display) {
    if !QUIET.load(Ordering::Relaxed) {
        to_stderr(text);
    }
}

pub fn warn(text: impl Display) {
    to_stderr(format_args!("warning: {text}"));
}

pub fn error(text: impl Display) {
    to_stderr(format_args!("error: {text}"));
}

/// A bar with the time left. It is drawn on a terminal only, and goes when it is dropped.
pub fn progress_bar(length: u64) -> ProgressBar {
    if QUIET.load(Ordering::Relaxed) {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{bar:32} {percent:>3}%  {eta} left  {msg}");
    ProgressBar::new(length)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear)
}

fn to_stderr(text: impl Display) {
    // There is nowhere left to report that stderr is closed.
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

/// A name from a file cannot send the terminal commands.
fn printable(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}
