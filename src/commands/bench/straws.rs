use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::bench::{StrawOptions, StrawRates, StrawSpeed};
use gainsmith_pipeline::{Device, bench};

use crate::commands::outcome::Outcome;
use crate::flags::{BeamFlags, GunFlags, SetupFlags, set};
use crate::terminal;
use crate::terminal::Terminal;

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith bench straws --detector forward --field dipole")]
pub struct BenchStraws {
    /// A folder of events [default: simulate them]
    #[arg(long, value_name = "DIR", conflicts_with_all = ["tracks", "momentum"])]
    data: Option<PathBuf>,
    /// The events of a batch [default: 8192]
    #[arg(long, value_name = "N")]
    events: Option<usize>,
    /// The GPU to time beside one core: cuda, cuda:N, auto for one if there is one, or cpu for none
    #[arg(long, default_value = "auto")]
    device: Device,
    /// The batches that the GPU works on at once, each with a thread of the host [default: 8]
    #[arg(long, value_name = "N")]
    in_flight: Option<usize>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    setup: SetupFlags,
    #[command(flatten)]
    gun: GunFlags,
    #[command(flatten)]
    beam: BeamFlags,
}

impl BenchStraws {
    pub fn run(self) -> Result<Outcome> {
        let mut options = StrawOptions::new(self.setup.read()?);
        (options.data, options.device) = (self.data, self.device);
        set(&mut options.events, self.events);
        set(&mut options.in_flight, self.in_flight);
        set(&mut options.gun, self.gun.read());
        self.beam.apply(&mut options.collisions.beam_spot);
        terminal::print_either(&bench::straws(&options, &Terminal)?, self.json, text)?;
        Ok(Outcome::Passed)
    }
}

fn text(StrawSpeed { events, hits, tracks, cpu, cuda, .. }: &StrawSpeed) -> String {
    let row = |name: &str, StrawRates { find, reconstruct, .. }: &StrawRates| {
        let cells = [find, reconstruct]
            .map(|own| format!("{:>14.0}{:>7.1}%", own.events_per_second, 100.0 * own.spread));
        format!("\n{name:<24}{}", cells.concat())
    };
    let mut text = format!(
        "a batch: {events} events, each with {hits:.0} hits and {tracks:.1} tracks\n{:<24}{:>14}{:>8}{:>14}{:>8}",
        "events/s", "finding", "spread", "with the fit", "spread"
    );
    text += &row("one core", cpu);
    if let Some(card) = cuda {
        text += &row(&card.device_name, &card.rates);
        text += &format!(
            "\nWith {} batches in flight, from host memory to host memory, the card is {:.0} times as fast, and {:.0} times \
             with the fit.\nIt agrees with the CPU on {:.3}% of the tracks.",
            card.in_flight,
            card.rates.find.events_per_second / cpu.find.events_per_second,
            card.rates.reconstruct.events_per_second / cpu.reconstruct.events_per_second,
            100.0 * card.agreement
        );
    }
    text
}
