use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use gainsmith_export::onnx;
use gainsmith_files::{Outputs, Source};
use gainsmith_surrogate::AnyModel;

use super::Outcome;
use crate::header::NameFlag;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith export model.safetensors --out include/kalman_gain.cuh --check
  gainsmith export model.safetensors --format onnx --out network.onnx")]
pub struct Export {
    /// A model.safetensors
    model: PathBuf,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value_t = Format::Header)]
    format: Format,
    #[command(flatten)]
    name: NameFlag,
    /// Write nothing, and exit 1 if the file is not what would be written
    #[arg(long)]
    check: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The whole function, in C++
    Header,
    /// The integer network alone
    Onnx,
}

impl Export {
    pub fn run(self) -> Result<Outcome> {
        let (model, out) = (AnyModel::read(&self.model)?, self.out.display());
        let bytes = match self.format {
            Format::Header => self.name.header(&model).text().into(),
            Format::Onnx => onnx(&model),
        };
        if !self.check {
            Outputs::new([self.out.clone()], [&self.model])?.write([&bytes])?;
            terminal::print(format!("wrote {out}"))?;
            return Ok(Outcome::Passed);
        }
        let stale = match self.format {
            Format::Header => {
                let found = Source::open(&self.out)?.read_text()?;
                first_difference(&found, &String::from_utf8_lossy(&bytes))
                    .map(|line| format!(" from line {line}"))
            }
            Format::Onnx => {
                let found =
                    std::fs::read(&self.out).with_context(|| format!("{out}: cannot open"))?;
                (found != bytes).then(String::new)
            }
        };
        terminal::print(match &stale {
            Some(place) => format!("{out} is stale{place}: export it again"),
            None => format!("{out} is up to date"),
        })?;
        Ok(Outcome::of(stale.is_none()))
    }
}

/// By lines, so that a checkout with CRLF endings is not stale.
fn first_difference(found: &str, wanted: &str) -> Option<usize> {
    let same = found.lines().zip(wanted.lines()).take_while(|(found, wanted)| found == wanted);
    found.lines().ne(wanted.lines()).then(|| 1 + same.count())
}
