use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_export::{Name, header};
use gainsmith_files::{Outputs, Source};
use gainsmith_surrogate::ModelFile;

use super::Outcome;
use crate::terminal;

#[derive(Args)]
pub struct Export {
    /// A model.safetensors
    model: PathBuf,
    /// The header to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The header's namespace
    #[arg(long, default_value_t)]
    name: Name,
    /// Write nothing, and exit 1 if the header is not what would be written
    #[arg(long)]
    check: bool,
}

impl Export {
    pub fn run(self) -> Result<Outcome> {
        let (text, out) = (header(&ModelFile::read(&self.model)?, &self.name), self.out.display());
        if !self.check {
            Outputs::new([self.out.clone()], [&self.model])?.write([text.as_bytes()])?;
            terminal::print(format!("wrote {out}"))?;
            return Ok(Outcome::Passed);
        }
        let found = Source::open(&self.out)?.read_text()?;
        // By lines, so that a checkout with CRLF endings is not stale.
        let fresh = found.lines().eq(text.lines());
        let line = 1 + found
            .lines()
            .zip(text.lines())
            .take_while(|(found, wanted)| found == wanted)
            .count();
        terminal::print(if fresh {
            format!("{out} is up to date")
        } else {
            format!("{out} is stale from line {line}: export it again")
        })?;
        Ok(Outcome::of(fresh))
    }
}
