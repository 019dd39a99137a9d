//! Results go to stdout and all else to stderr. A closed pipe is no error on either.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use gainsmith_pipeline::{Hint, Progress};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::hints::with_flag;

static QUIET: AtomicBool = AtomicBool::new(false);
static STDOUT_CLOSED: AtomicBool = AtomicBool::new(false);
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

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

/// Prints a result as JSON, or else as text.
pub fn print_either<T: Serialize>(
    result: &T,
    as_json: bool,
    text: impl FnOnce(&T) -> String,
) -> Result<()> {
    print(if as_json { serde_json::to_string_pretty(result)? } else { text(result) })
}

pub fn error(text: &str) {
    to_stderr(format_args!("error: {text}"));
}

/// Where a job's progress goes. A bar with the time left is drawn on a terminal only.
pub struct Terminal;

impl Progress for Terminal {
    fn note(&self, text: &str) {
        if !QUIET.load(Ordering::Relaxed) {
            to_stderr(text);
        }
    }

    fn warn(&self, text: &str) {
        to_stderr(format_args!("warning: {text}"));
    }

    fn words(&self, hint: Hint) -> &'static str {
        with_flag(hint)
    }

    fn begin(&self, steps: u64) {
        let style = ProgressStyle::with_template("{bar:32} {percent:>3}%  {eta} left  {msg}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(steps).with_style(style).with_finish(ProgressFinish::AndClear);
        set_bar((!QUIET.load(Ordering::Relaxed)).then_some(bar));
    }

    fn reach(&self, steps: u64, status: &str) {
        if let Some(bar) = bar() {
            // Work that is resumed begins with a leap, which says nothing of its pace.
            let is_first = bar.position() == 0;
            bar.set_position(steps);
            if is_first {
                bar.reset_eta();
            }
            if !status.is_empty() {
                bar.set_message(status.to_owned());
            }
        }
    }

    fn end(&self) {
        set_bar(None);
    }
}

fn bar() -> Option<ProgressBar> {
    BAR.lock().ok()?.clone()
}

fn set_bar(bar: Option<ProgressBar>) {
    if let Ok(mut current) = BAR.lock() {
        *current = bar;
    }
}

fn to_stderr(text: impl Display) {
    // There is nowhere left to report that stderr is closed.
    let write = || drop(writeln!(io::stderr(), "{}", printable(&text)));
    bar().map_or_else(write, |bar| bar.suspend(write));
}

/// Replaces control characters, so that a name from a file cannot send the terminal commands.
fn printable(text: impl Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}
