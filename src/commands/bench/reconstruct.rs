use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::bench;
use gainsmith_pipeline::bench::{ChainSpeed, ChainVariant, Latency};
use gainsmith_pipeline::fit::Kernel;

use super::find::TimingFlags;
use crate::commands::outcome::Outcome;
use crate::flags::unless_exact;
use crate::terminal;
use crate::terminal::Terminal;

#[derive(Args)]
#[command(after_help = "Example:
  gainsmith bench reconstruct --data events --detector detectors.csv --field 2T --tuning tuning --gain model.safetensors")]
pub struct BenchReconstruct {
    /// A model whose network is timed beside the closed form
    #[arg(long, value_name = "exact|MODEL", default_value = "exact")]
    gain: PathBuf,
    /// The fits to time on the GPU, of covariance, baseline, phased and tuned [default: all]
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    kernel: Vec<Kernel>,
    /// Also time all of the CPU's threads: together on one event, and each on its own
    #[arg(long)]
    all_cores: bool,
    #[command(flatten)]
    timing: TimingFlags,
}

impl BenchReconstruct {
    pub fn run(self) -> Result<Outcome> {
        let (json, mut options) = (self.timing.json, bench::ChainOptions::new(self.timing.read()?));
        (options.gain, options.all_cores) = (unless_exact(self.gain), self.all_cores);
        if !self.kernel.is_empty() {
            options.kernels = self.kernel;
        }
        terminal::print_either(&bench::reconstruct(&options, &Terminal)?, json, text)?;
        Ok(Outcome::Passed)
    }
}

fn text(speed: &ChainSpeed) -> String {
    let ChainSpeed { events, hits, tracks, cpu, cpu_network, cuda, published_ratio, .. } = speed;
    let mut text = format!(
        "events: {events}, each with {hits:.0} hits and {tracks:.0} tracks. Times are ms for a lone event.\n{:<24}",
        ""
    );
    cpu.stage_ms.iter().for_each(|(name, _)| _ = write!(text, "{name:>11}"));
    let _ = write!(text, "{:>11}{:>11}{:>11}", "all", "events/s", "spread");
    let mut row = |name: &str, network: bool, alone: &Latency, [rate, spread]: [f64; 2]| {
        let _ = write!(
            text,
            "\n{:<24}",
            format!("{name}, {}", if network { "network" } else { "closed form" })
        );
        let times = alone.stage_ms.iter().map(|(_, ms)| ms).chain([&alone.ms_per_event]);
        times.for_each(|ms| _ = write!(text, "{ms:>11.2}"));
        let _ = write!(text, "{rate:>11.1}{:>10.1}%", 100.0 * spread);
    };
    for (core, network) in [cpu].into_iter().chain(cpu_network).zip([false, true]) {
        row("one core", network, core, [1e3 / core.ms_per_event, core.spread]);
    }
    if let Some(all) = &speed.all_cores {
        row("all cores", false, &all.alone, [all.events_per_second, all.spread]);
    }
    for ChainVariant { kernel, network, speed, .. } in cuda {
        row(&kernel.to_string(), *network, &speed.alone, [speed.events_per_second, speed.spread]);
    }
    if let Some(card) =
        cuda.iter().map(|own| &own.speed).min_by(|a, b| a.agreement.total_cmp(&b.agreement))
    {
        let _ = write!(
            text,
            "\nThe named fits ran on the {}, from host memory to host memory. Binning includes the copies, and events/s \
             is with {} in flight.\nThe card and the CPU agree on {:.3}% of the tracks.",
            card.device_name,
            card.in_flight,
            100.0 * card.agreement
        );
    }
    let _ = match speed.network_share {
        Some(share) => {
            write!(text, "\nThe network made {:.1}% of the last fit's updates.", 100.0 * share)
        }
        None => write!(text, "\nGive `--gain` to time a network too."),
    };
    if let Some(ratio) = speed.ratio {
        let _ = write!(
            text,
            "\nWith the phased fit and the network the chain is {ratio:.2} times as fast as with the covariance fit and the closed \
             form.\nLiang, Chou and Lai found {published_ratio} for traccc on an RTX 2080 Ti."
        );
    }
    text
}
