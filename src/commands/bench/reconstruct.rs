use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gainsmith_pipeline::bench;
use gainsmith_pipeline::bench::{ChainSpeed, ChainVariant, Latency};
use gainsmith_pipeline::fit::Kernel;

use super::find::TimingFlags;
use crate::commands::outcome::Outcome;
use crate::flags::unless_exact;
use crate::terminal::{self, Terminal};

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
    /// Also time all of the CPU's threads: together on one event, and each on a separate event
    #[arg(long)]
    all_cores: bool,
    /// Also find the primary vertices
    #[arg(long)]
    vertices: bool,
    #[command(flatten)]
    timing: TimingFlags,
}

impl BenchReconstruct {
    pub fn run(self) -> Result<Outcome> {
        let (json, mut find) = (self.timing.json, self.timing.read()?);
        find.finder.wanted.vertices = self.vertices;
        let (gain, kernels) = (unless_exact(self.gain), self.kernel);
        let options = bench::ChainOptions { find, gain, kernels, all_cores: self.all_cores };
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
    let stages = cpu.stage_ms.iter().map(|&(name, _)| name);
    text.extend(stages.chain(["all", "events/s", "spread"]).map(|name| format!("{name:>11}")));
    let mut row = |name: &str, network: bool, alone: &Latency, [rate, spread]: [f64; 2]| {
        let label = format!("{name}, {}", if network { "network" } else { "closed form" });
        let times = alone.stage_ms.iter().map(|(_, ms)| ms).chain([&alone.ms_per_event]);
        let times = String::from_iter(times.map(|ms| format!("{ms:>11.2}")));
        text += &format!("\n{label:<24}{times}{rate:>11.1}{:>10.1}%", 100.0 * spread);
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
    let speeds = cuda.iter().map(|variant| &variant.speed);
    if let Some(gpu) = speeds.min_by(|a, b| a.agreement.total_cmp(&b.agreement)) {
        text += &format!(
            "\nThe named fits ran on the {}, from host memory to host memory. Binning includes the copies, and events/s \
             is with {} in flight.\nThe GPU and the CPU agree on {:.3}% of the tracks.",
            gpu.device_name,
            gpu.in_flight,
            100.0 * gpu.agreement
        );
    }
    text += &match speed.network_share {
        Some(share) => {
            format!("\nThe network made {:.1}% of the last fit's updates.", 100.0 * share)
        }
        None => "\nGive `--gain` to time a network too.".into(),
    };
    if let Some(ratio) = speed.ratio {
        text += &format!(
            "\nWith the phased fit and the network the chain is {ratio:.2} times as fast as with the covariance fit and the closed \
             form.\nLiang, Chou and Lai found {published_ratio} for traccc on an RTX 2080 Ti."
        );
    }
    text
}
