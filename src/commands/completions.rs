use anyhow::Result;
use clap::Args;
use clap_complete::Shell;

use super::outcome::Outcome;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith completions bash > ~/.local/share/bash-completion/completions/gainsmith")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut arguments: clap::Command) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut arguments, "gainsmith", &mut script);
        terminal::print_lines(String::from_utf8_lossy(&script).lines())?;
        Ok(Outcome::Passed)
    }
}
