//! `bench MODEL` times a header by itself, and `bench fit` inside a whole fit.

mod fit;
mod header;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};

use super::Outcome;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
#[command(after_help = "Examples:
  gainsmith bench model.safetensors
  gainsmith bench model.safetensors --device cpu
  gainsmith bench fit model.safetensors --out speed")]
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
}

impl Bench {
    pub fn run(self) -> Result<Outcome> {
        match self.subject {
            Some(Subject::Fit(command)) => command.run(),
            None => self.header.context("give a model to time, or `fit`")?.run(),
        }
    }
}
