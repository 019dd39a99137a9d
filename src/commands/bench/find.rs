use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::bench::{FindOptions, FindSpeed, Latency};
use gainsmith_pipeline::{Device, FinderOptions, bench};

use super::{Count, up_to};
use crate::commands::outcome::Outcome;
use crate::flags::{FindFlags, WantedFlags};
use crate::terminal::{self, Terminal};

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith bench find --data events --detector detectors.csv --field 2T --tuning tuning")]
pub struct BenchFind {
    #[command(flatten)]
    timing: TimingFlags,
}

/// What the benchmarks on whole events take alike.
#[derive(Args)]
pub struct TimingFlags {
    #[command(flatten)]
    find: FindFlags,
    /// The number of events to time, from the first
    #[arg(long, value_name = "N", default_value_t = Count::EVENTS.usual, value_parser = up_to(Count::EVENTS))]
    events: usize,
    /// The GPU to time beside one core: cuda, cuda:N, auto for one if there is one, or cpu for none
    #[arg(long, default_value = "auto")]
    device: Device,
    /// The number of events that the GPU works on at once, in up to 16 batches
    #[arg(long, value_name = "N", default_value_t = Count::IN_FLIGHT.usual, value_parser = up_to(Count::IN_FLIGHT))]
    in_flight: usize,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    wanted: WantedFlags,
}

impl TimingFlags {
    pub fn read(self) -> Result<FindOptions> {
        let FindFlags { data, setup, cells, tuning, selector } = self.find;
        let setup = cells.apply(setup.read()?)?;
        let finder =
            FinderOptions { tuning, selector: selector.read(), wanted: self.wanted.read() };
        let (events, in_flight) = (self.events, self.in_flight);
        Ok(FindOptions { data, setup, finder, events, device: self.device, in_flight })
    }
}

impl BenchFind {
    pub fn run(self) -> Result<Outcome> {
        let json = self.timing.json;
        terminal::print_either(&bench::find(&self.timing.read()?, &Terminal)?, json, text)?;
        Ok(Outcome::Passed)
    }
}

fn text(FindSpeed { events, pixel_hits, ntuplets, cpu, cuda, .. }: &FindSpeed) -> String {
    let latency = |Latency { ms_per_event, spread, stage_ms, .. }: &Latency| {
        let stages = stage_ms.iter().map(|(name, ms)| format!("\n  {name:<12}{ms:>9.3} ms"));
        let stages = String::from_iter(stages);
        let spread = 100.0 * spread;
        format!("{ms_per_event:.2} ms for a lone event, with a spread of {spread:.1}%{stages}")
    };
    let mut text = format!(
        "events: {events}, each with {pixel_hits:.0} pixel hits and {ntuplets:.0} n-tuplets\none core: {}",
        latency(cpu)
    );
    if let Some(gpu) = cuda {
        text += &format!(
            "\n{}, from host memory to host memory, without the fit: {}\n\
             {:.0} events/s with {} in flight, with a spread of {:.1}%\n\
             The GPU and the CPU agree on {:.3}% of the n-tuplets.",
            gpu.device_name,
            latency(&gpu.alone),
            gpu.events_per_second,
            gpu.in_flight,
            100.0 * gpu.spread,
            100.0 * gpu.agreement
        );
    }
    text
}
