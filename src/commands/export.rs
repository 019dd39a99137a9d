use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::export::Format;
use gainsmith_pipeline::{Name, export};

use super::outcome::Outcome;
use crate::flags::named;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith export model.safetensors --out include/kalman_gain.cuh --check
  gainsmith export model.safetensors --format onnx --out network.onnx
  gainsmith export old.safetensors --format model --out new.safetensors")]
pub struct Export {
    /// A model.safetensors
    model: PathBuf,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The whole function in C++, the integer network alone, or the model without any rows that an older file holds
    #[arg(long, value_name = "header|onnx|model", value_parser = named::<Format>, default_value = "header")]
    format: Format,
    /// The namespace [default: that of the header that is there, or kalman_gain, or surrogate for a table]
    #[arg(long)]
    name: Option<Name>,
    /// Write nothing, and exit 1 if the file is not what would be written
    #[arg(long)]
    check: bool,
}

impl Export {
    pub fn run(self) -> Result<Outcome> {
        let (mut options, out) = (export::Options::new(self.model, &self.out), self.out.display());
        (options.format, options.name) = (self.format, self.name);
        if !self.check {
            export::export(&options)?;
            terminal::print(format!("wrote {out}"))?;
            return Ok(Outcome::Passed);
        }
        let Some(line) = export::stale_from(&options)? else {
            terminal::print(format!("{out} is up to date"))?;
            return Ok(Outcome::Passed);
        };
        let place = match self.format {
            Format::Header => format!(" from line {line}"),
            _ => String::new(),
        };
        terminal::print(format!("{out} is stale{place}: export it again"))?;
        Ok(Outcome::Failed)
    }
}
