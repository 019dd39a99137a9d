use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use gainsmith_files::Outputs;

use super::Outcome;
use crate::judgement::Judgement;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  gainsmith gate model.safetensors --data states.csv.gz --max-mse 1e-5
  gainsmith gate new.safetensors --baseline old.safetensors --data table.csv --config gate.toml \\
      --junit gate.xml --markdown gate.md")]
pub struct Gate {
    /// Print every figure as JSON, as in metrics.json
    #[arg(long)]
    json: bool,
    /// Also write the checks as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write them as a Markdown summary
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    #[command(flatten)]
    judgement: Judgement,
}

impl Gate {
    pub fn run(self) -> Result<Outcome> {
        let inputs = self.judgement.inputs();
        ensure!(
            self.junit.is_none() || self.junit != self.markdown,
            "`--junit` and `--markdown` name the same file"
        );
        let claim = |path: PathBuf| Outputs::new([path], &inputs);
        let junit = self.junit.map(claim).transpose()?;
        let markdown = self.markdown.map(claim).transpose()?;
        let report = self.judgement.report()?;
        junit.map_or(Ok(()), |output| output.write([report.junit().as_bytes()]))?;
        markdown.map_or(Ok(()), |output| output.write([report.markdown().as_bytes()]))?;
        terminal::print(if self.json {
            report.json().trim_end().to_owned()
        } else {
            report.summary()
        })?;
        Ok(Outcome::of(report.passed()))
    }
}
