use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::bench::{StrawOptions, StrawRates, StrawSpeed};
use gainsmith_pipeline::{Collisions, Device, bench};

use crate::commands::outcome::Outcome;
use crate::flags::{BeamFlags, GunFlags, SetupFlags};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith bench straws --detector forward --field dipole")]
pub struct BenchStraws {
    /// A folder of events [default: simulate them]
    #[arg(long, value_name = "DIR", conflicts_with_all = ["tracks", "momentum"])]
    data: Option<PathBuf>,
    /// The number of events in a batch
    #[arg(long, value_name = "N", default_value_t = 8192)]
    events: usize,
    /// The GPU to time beside one core: cuda, cuda:N, auto for one if there is one, or cpu for none
    #[arg(long, default_value = "auto")]
    device: Device,
    /// The number of batches that the GPU works on at once, each with a thread of the host
    #[arg(long, value_name = "N", default_value_t = 8)]
    in_flight: usize,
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
        let Self { data, events, device, in_flight, .. } = self;
        let (setup, gun) = (self.setup.read()?, self.gun.read().unwrap_or_default());
        let mut collisions = Collisions::default();
        self.beam.apply(&mut collisions.beam_spot);
        let options = StrawOptions { setup, data, collisions, gun, events, device, in_flight };
        terminal::print_either(&bench::straws(&options, &Terminal)?, self.json, text)?;
        Ok(Outcome::Passed)
    }
}

fn text(StrawSpeed { events, hits, tracks, cpu, cuda, .. }: &StrawSpeed) -> String {
    let row = |name: &str, StrawRates { find, reconstruct, .. }: &StrawRates| {
        let cells = [find, reconstruct]
            .map(|rate| format!("{:>14.0}{:>7.1}%", rate.events_per_second, 100.0 * rate.spread));
        format!("\n{name:<24}{}", cells.concat())
    };
    let mut text = format!(
        "a batch: {events} events, each with {hits:.0} hits and {tracks:.1} tracks\n{:<24}{:>14}{:>8}{:>14}{:>8}",
        "events/s", "finding", "spread", "with the fit", "spread"
    );
    text += &row("one core", cpu);
    if let Some(gpu) = cuda {
        text += &row(&gpu.device_name, &gpu.rates);
        text += &format!(
            "\nWith {} batches in flight, from host memory to host memory, the card is {:.0} times as fast, and {:.0} times \
             with the fit.\nIt agrees with the CPU on {:.3}% of the tracks.",
            gpu.in_flight,
            gpu.rates.find.events_per_second / cpu.find.events_per_second,
            gpu.rates.reconstruct.events_per_second / cpu.reconstruct.events_per_second,
            100.0 * gpu.agreement
        );
    }
    text
}
